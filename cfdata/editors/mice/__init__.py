"""MiCE (Ross et al. 2021): mask the words that the predictor leans on, and have T5 fill them for the target label."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import Field, PositiveInt

from cfdata.editors.base import Editor, EditorSettings
from cfdata.editors.maskers import Masker, default_masker
from cfdata.errors import InputError
from cfdata.models.locate import Model, has_gpu

if TYPE_CHECKING:
    from cfdata.context import Context

Share = Annotated[float, Field(gt=0, le=1)]


class MiceSettings(EditorSettings):
    """See docs/editors/mice.md."""

    version: ClassVar[int] = 3

    model: str | None = None
    base: str | None = None
    train_examples: PositiveInt | None = None
    masker: Masker | None = None
    max_mask_rate: Share = 0.55
    probes: PositiveInt = 4
    samples: PositiveInt = 15
    num_beams: PositiveInt | None = None
    top_k: PositiveInt = 30
    top_p: Share = 0.95
    beam_width: PositiveInt = 3
    rounds: PositiveInt = 3
    give_up_early: bool = True

    def resolved(self, context: "Context") -> "MiceSettings":
        base, examples = ("google-t5/t5-base", 100_000) if has_gpu(context.device) else ("google-t5/t5-small", 3600)
        defaults = {"masker": default_masker(context)} | (
            {} if self.model else {"base": base, "train_examples": examples}
        )
        return self.model_copy(update={key: value for key, value in defaults.items() if getattr(self, key) is None})

    def trained(self, context: "Context") -> Model:
        if self.model:
            return context.model(self.model)
        if not context.training_key:
            raise InputError(
                "MiCE trains its infiller first. Name rows with --train-data, or a model with editor.model."
            )
        base, by_gradient = context.model(str(self.base)), default_masker(context) == "gradient"

        def train(out: Path) -> None:
            from cfdata.editors.mice.train import train_infiller

            train_infiller(
                out,
                base=base.folder(),
                rows=context.training_rows,
                predictor=context.predictor,
                by_gradient=by_gradient,
                examples=int(self.train_examples or 0),
                runtime=context.runtime,
                seed=context.recipe.seed,
            )

        return context.trained(
            "mice", [1, base.revision, self.train_examples, context.training_key, context.predictor_key], train
        )

    def models(self, context: "Context") -> dict[str, Model]:
        return {"infiller": self.trained(context)}

    def load(self, context: "Context") -> Editor:
        from cfdata.editors.mice.infiller import Infiller
        from cfdata.editors.mice.search import Mice

        return Mice(self, context.predictor, Infiller(self.trained(context).folder(), context.runtime, self))


class RandomMiceSettings(MiceSettings):
    """MiCE with random masks. It shares `mice`'s infiller."""

    masker: Masker | None = "random"
