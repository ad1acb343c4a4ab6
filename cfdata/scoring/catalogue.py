"""What each figure is called, how it is printed, and what it means."""

from typing import NamedTuple

from cfdata.scoring.intervals import Estimate


class Measure(NamedTuple):
    """`short` heads a column, and `form` is a format specification."""

    title: str
    short: str
    form: str
    meaning: str

    def show(self, estimate: Estimate | float | None) -> str:
        """The value alone, or a dash."""
        value = estimate.value if isinstance(estimate, Estimate) else estimate
        return "–" if value is None else format(value, self.form)

    def interval(self, estimate: Estimate | float | None) -> str:
        """The ends of the interval with a dash between them, or nothing."""
        if not isinstance(estimate, Estimate) or estimate.low is None:
            return ""
        return f"{self.show(estimate.low).removesuffix('%')}–{self.show(estimate.high).removesuffix('%')}"


BY_STEP = {
    "flip_rate": Measure("Flip rate", "flip", ".1%", "Edits that reach the target class, over the chains still alive."),
    "verified": Measure("Verified labels", "verified", ".1%", "Edits that the verifier gave a label, over all edits."),
    "flip_rate_all": Measure("Flip rate over all inputs", "flip all", ".1%", "Flips to the target, over all inputs."),
    "verified_flip_rate": Measure(
        "Verified flips", "verified flip", ".1%", "Edits whose verified label is the target class, over all inputs."
    ),
    "any_flip_rate": Measure(
        "Flip rate to any class", "any flip", ".1%", "Edits that change the prediction, over the chains still alive."
    ),
    "any_flip_rate_all": Measure(
        "Flip rate to any class over all inputs", "any flip all", ".1%", "Changed predictions, over all inputs."
    ),
    "minimality": Measure("Minimality", "min", ".2f", "Word-level Levenshtein distance, pooled over steps 1 to n."),
    "normalised_minimality": Measure(
        "Normalised minimality", "norm. min", ".3f", "Distance over the edited text's words, pooled over steps 1 to n."
    ),
    "inconsistency": Measure(
        "Inconsistency", "inc", ".2f", "Growth in distance from one edit to the next, pooled; inc@n takes n + 1 edits."
    ),
    "target_probability": Measure("Target probability", "p(target)", ".3f", "The predictor's, for the edited text."),
    "length": Measure("Text length", "words", ".1f", "Words in the text at step n."),
    "base_ppl": Measure("Base perplexity", "base ppl", ".1f", "Under a general language model, at step n."),
    "fine_ppl": Measure("Fine-tuned perplexity", "fine ppl", ".1f", "Under a model tuned on the domain, at step n."),
    "similarity": Measure("Semantic similarity", "sim", ".3f", "Cosine of the text's embedding and its parent's."),
    "queries": Measure("Predictor queries", "queries", ".0f", "Texts that the editor had scored for one step."),
}
DIVERSITY = {
    "distinct_1": Measure("Distinct words", "distinct-1", ".3f", "Distinct words over all words put in."),
    "distinct_2": Measure("Distinct word pairs", "distinct-2", ".3f", "The same for pairs of adjacent words."),
    "distinct_edits": Measure("Distinct replacements", "distinct edits", ".3f", "The same for whole replacements."),
}
HUMAN = {
    "position_precision": Measure("Position precision", "pos. P", ".3f", "Changed words that the person changed too."),
    "position_chance": Measure("Precision by chance", "chance P", ".3f", "That of changing words at random."),
    "position_recall": Measure("Position recall", "pos. R", ".3f", "The person's changed words that were changed."),
    "position_f1": Measure("Position F1", "pos. F1", ".3f", "Their harmonic mean."),
    "word_precision": Measure("Word precision", "word P", ".3f", "New words that the person put in too."),
    "word_recall": Measure("Word recall", "word R", ".3f", "The person's new words that were put in."),
    "word_f1": Measure("Word F1", "word F1", ".3f", "Their harmonic mean."),
}
