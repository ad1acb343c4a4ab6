"""The `flip-rate` module for `evaluate`."""

from cfdata.scoring import modules  # From: path/to/cfdata


class FlipRate(modules.ChainMetric):
    description = """How often an edit changes a classifier's answer.

`flip_rate@n` is the number of flips at step n over the chains that were alive before it, as published. It rises as
hard texts drop out, so the same count is also given over all inputs. The target of an edit is the class that was second
most probable before it."""

    usage = """
Args:
    predictions: For each edit, its predicted label or row of probabilities; with a predictor, its text. Without
        references: chains of these, original first. A chain has failed at a None, or if it ends before the longest.
    references: The same for the originals.
    predictor: A classifier's Hub id or folder, or a function from a list of texts to rows of probabilities.
    targets: The target of each pair, or a list for each chain. Needed for labels of more than two classes.
    labels: All class names. Needed if they hold spaces, or if only two of several occur.
Returns:
    flip_rate@1, ...: Flips to the target, over living chains. Left out where the targets are unknown.
    flip_rate_all@1, ...: Over all inputs.
    any_flip_rate@1, ..., any_flip_rate_all@1, ...: The same for flips to any other class.
    flip_rate, any_flip_rate: Those of step 1.
    Each has a 95% bootstrap interval under its name plus "_ci".
"""

    example = """
result = metric.compute(predictions=[["neg", "pos", "neg"], ["pos", None]])
assert (result["flip_rate@1"], result["flip_rate@2"], result["flip_rate_all@2"]) == (0.5, 1, 0.5)
"""

    limits = """
A flip is not a new label: an edit can fool the classifier and leave the meaning as it was. `cfdata report` sets the
share of labels that a second model verified beside it.
"""

    def measure(self, chains: list[list], options: modules.Options) -> modules.Result:
        return modules.flip_result(chains, options)
