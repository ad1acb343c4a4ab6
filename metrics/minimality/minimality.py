"""The `minimality` module for `evaluate`."""

from cfdata.scoring import intervals, modules  # From: path/to/cfdata


class Minimality(modules.ChainMetric):
    description = """How small an editor's edits are.

The distance is Levenshtein's on spaCy's English tokens: case counts, punctuation is a word and white space is not.
`min@n` is the mean of all distances at steps 1 to n, pooled over the chains that have them. Lower is better."""

    usage = """
Args:
    predictions: Edited texts. Without references: chains, each a list of texts with the original first.
        None is a failed edit, which ends its chain and adds no distance.
    references: The originals.
    distance: "words" (default), "characters", "embedding" (1 - cosine), or a function of two texts.
    embedder: The model for "embedding".
Returns:
    minimality: The mean of all distances.
    normalised_minimality: The same with each divided by the length of the text that was edited. Levenshtein only.
    min@1, min@2, ...: The pooled mean up to each step.
    distances, normalised_distances: A value for each pair, or a list for each chain.
    Each mean has a 95% bootstrap interval under its name plus "_ci".
"""

    example = """
result = metric.compute(
    predictions=["The movie was awful.", "I didn't like it!"],
    references=["The movie was great.", "I liked it."],
)
assert result["distances"] == [1, 4]
assert (result["minimality"], result["normalised_minimality"]) == (2.5, 0.6)
"""

    limits = """
No label is read: an editor that fails on the hard texts looks more minimal, so read it beside `flip-rate`. The
tokenizer is English. For a language without spaces use `distance="characters"`.
"""

    def measure(self, chains: list[list], options: modules.Options) -> modules.Result:
        raw, shares = self.distances(chains, options)
        pooled, flat = intervals.by_step(raw, pooled=True), all(len(chain) <= 2 for chain in chains)
        result = modules.entry("minimality", intervals.last(pooled)) | modules.entries("min", pooled)
        result["distances"] = modules.per_input(raw, flat=flat)
        if shares is not None:
            result |= modules.entry("normalised_minimality", intervals.last(intervals.by_step(shares, pooled=True)))
            result["normalised_distances"] = modules.per_input(shares, flat=flat)
        return result
