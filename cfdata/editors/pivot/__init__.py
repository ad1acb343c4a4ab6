"""Pivot, cfdata's own editor: turn every clause that carries the label, and nothing else."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from cfdata.editors.base import Editor, EditorSettings
from cfdata.editors.maskers import Masker
from cfdata.models.locate import Model

if TYPE_CHECKING:
    from cfdata.context import Context


class PivotSettings(EditorSettings):
    """See docs/editors/pivot.md."""

    goal: Literal["label", "minimal"] = "label"
    model: str = "distilbert/distilroberta-base"
    lexicon: str | None = None
    pairs: str | None = None
    masker: Masker | None = None

    def trained(self, context: "Context") -> Model:
        if self.lexicon:
            return context.model(self.lexicon)
        from cfdata.sources.pairs import read_pairs

        pairs = read_pairs(self.pairs) if self.pairs else []

        def train(out: Path) -> None:
            from cfdata.editors.pivot.learn import learn_lexicon

            infiller = context.masked_lm(self.model)
            learn_lexicon(infiller, context.predictor, context.training_rows, pairs).save(out)

        learnt_from = [context.model(self.model).revision, context.predictor_key, context.training_key, pairs]
        return context.trained("pivot", [3, *learnt_from], train)

    def models(self, context: "Context") -> dict[str, Model]:
        return {"infiller": context.model(self.model), "lexicon": self.trained(context)}

    def load(self, context: "Context") -> Editor:
        from cfdata.editors.pivot.label import LabelSearch
        from cfdata.editors.pivot.lexicon import Lexicon
        from cfdata.editors.pivot.minimal import MinimalSearch
        from cfdata.editors.pivot.proposer import Proposer

        lexicon = Lexicon.load(self.trained(context).folder(), context.labels.names)
        proposer = Proposer(context.masked_lm(self.model), lexicon)
        masker = self.masker or (None if "predictor" in context.functions else "gradient")
        minimal = MinimalSearch(context.predictor, proposer, masker)
        return minimal if self.goal == "minimal" else LabelSearch(context.predictor, proposer, minimal)
