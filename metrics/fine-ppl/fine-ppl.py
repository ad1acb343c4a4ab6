"""The `fine-ppl` module for `evaluate`."""

from cfdata.errors import InputError  # From: path/to/cfdata
from cfdata.scoring import modules  # From: path/to/cfdata


class FinePpl(modules.PerplexityMetric):
    description = """How well texts fit a domain, to a language model tuned on it.

It is computed as `base-ppl` is, with any causal language model. `cfdata train lm SOURCE --out my-lm` tunes one on a
source's training split. There is no default model."""

    usage = """
Args:
    predictions: Texts, or chains of texts with the original first. None and blank texts get no value.
    fine_model: The Hub id or folder of the tuned model. Required.
    device, precision: "auto" by default. precision="fp32" turns off bf16 where the hardware has it.
Returns:
    fine_ppl: The mean over all texts.
    fine_ppl@0, fine_ppl@1, ...: For chains, the mean at each step.
    fine_ppls: A value for each text, or a list for each chain.
    Each mean has a 95% bootstrap interval under its name plus "_ci".
"""

    example = """
result = metric.compute(predictions=["The film was good."], fine_model="my-lm")
assert result["fine_ppl"] > 1
"""

    limits = """
The published values near 4 come from code that put two line breaks between all characters of a text, so they can't be
compared with these. Texts that the model was tuned on score too low. Values from different models don't compare.
"""

    def measure(self, chains: list[list], options: modules.Options) -> modules.Result:
        if not options["fine_model"]:
            raise InputError("fine-ppl needs fine_model=, a model tuned on your domain. `cfdata train lm` makes one.")
        return self.perplexity("fine_ppl", options["fine_model"], chains, options)
