"""The `inconsistency` module for `evaluate`."""

from cfdata.scoring import intervals, modules  # From: path/to/cfdata
from cfdata.scoring.chains import growths  # From: path/to/cfdata


class Inconsistency(modules.ChainMetric):
    description = """How far an editor's edits are from the smallest that would do.

A chain feeds an editor its own output: x, f(x), f(f(x)), and so on. The previous text is always a valid answer, so an
edit that is larger than the one before shows that the editor missed a smaller one. `inc@n` is the mean of
max(0, d(k+1) - d(k)) for k from 1 to n, pooled over the chains that have those steps. It takes n + 1 edits. Lower is
better."""

    usage = """
Args:
    predictions: Chains of any lengths, each a list of texts with the original first. None ends a chain.
    distance: "words" (default), "characters", "embedding" (1 - cosine), or a function of two texts.
    embedder: The model for "embedding".
Returns:
    inc@1, inc@2, ...: The pooled mean up to each step.
    inconsistency: The last of them; None if no chain has two edits.
    growths: Each chain's values.
    Each mean has a 95% bootstrap interval under its name plus "_ci".
"""

    example = """
chain = ["The movie was great.", "The movie was awful.", "The film was really good.", "The film was really bad."]
result = metric.compute(predictions=[chain])
assert (result["inc@1"], result["inc@2"]) == (2, 1)
"""

    limits = """
It is a lower bound on what the editor missed, and an editor that always makes equally large edits scores 0. Read it
beside `minimality`. It means something only if the editor sees the last text and not the chain's history.
"""

    def measure(self, chains: list[list], options: modules.Options) -> modules.Result:
        values = [growths(distances) for distances in self.distances(chains, options)[0]]
        pooled = intervals.by_step(values, pooled=True)
        return (
            modules.entry("inconsistency", intervals.last(pooled))
            | modules.entries("inc", pooled)
            | {"growths": values}
        )
