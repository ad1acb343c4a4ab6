"""The `base-ppl` module for `evaluate`."""

from cfdata.scoring import modules  # From: path/to/cfdata


class BasePpl(modules.PerplexityMetric):
    description = """How fluent texts are to a general language model.

A text's perplexity is the exponential of its mean loss per token, with a start token in front. A text longer than the
model's window, or than 1,024 tokens, is read whole in windows that overlap by half. Lower is more fluent."""

    usage = """
Args:
    predictions: Texts, or chains of texts with the original first. None and blank texts get no value.
    base_model: The Hub id or folder of a causal language model. Default: openai-community/gpt2.
    device, precision: "auto" by default. precision="fp32" turns off bf16 where the hardware has it.
Returns:
    base_ppl: The mean over all texts.
    base_ppl@0, base_ppl@1, ...: For chains, the mean at each step.
    base_ppls: A value for each text, or a list for each chain.
    Each mean has a 95% bootstrap interval under its name plus "_ci".
"""

    example = """
result = metric.compute(predictions=["What a script, what a mess!", "mess what, a What script! a"])
assert result["base_ppls"][0] < result["base_ppls"][1]
"""

    limits = """
The published values near 4 come from code that put two line breaks between all characters of a text, so they can't be
compared with these. Short texts have high perplexities and can rule a mean, and repetition lowers it.
"""

    def measure(self, chains: list[list], options: modules.Options) -> modules.Result:
        return self.perplexity("base_ppl", options["base_model"], chains, options)
