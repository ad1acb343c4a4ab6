"""Polyjuice (Wu et al. 2021): a GPT-2 fills blanks in a sentence, steered by a control code."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import Field, PositiveFloat, PositiveInt, field_validator

from cfdata.editors.base import Editor, EditorSettings
from cfdata.editors.maskers import Masker, default_masker
from cfdata.editors.polyjuice.codes import CODES, Code
from cfdata.errors import CfdataError, InputError
from cfdata.models.locate import Model, has_gpu

if TYPE_CHECKING:
    from cfdata.context import Context

PUBLISHED = "uw-hai/polyjuice"
_HOW_TO_TRAIN = (
    "Train one with `cfdata train polyjuice --train-data PAIRS --out DIR`, where PAIRS has the columns `text` and "
    "`edited`, and use it with `--set editor.model=DIR`."
)


class PolyjuiceSettings(EditorSettings):
    """See docs/editors/polyjuice.md."""

    model: str | None = None
    pairs: str | None = None
    base: str | None = None
    train_examples: PositiveInt | None = None
    masker: Masker | None = None
    codes: Annotated[tuple[Code, ...], Field(min_length=1, max_length=len(CODES))] = CODES
    templates: Annotated[int, Field(ge=1, le=100)] = 3
    blanks: PositiveInt = 1
    samples: Annotated[int, Field(ge=1, le=50)] = 3
    temperature: PositiveFloat = 1.0
    fluency_model: str = "openai-community/gpt2"
    max_fluency_loss: PositiveFloat | None = 10.0
    shortlist: PositiveInt = 4
    max_sentences: PositiveInt = 12

    @field_validator("codes", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    def resolved(self, context: "Context") -> "PolyjuiceSettings":
        defaults: dict[str, object] = {"masker": default_masker(context)}
        rows = context.recipe.source.train_data
        if not self.model and (self.pairs or (rows and _holds_pairs(rows))):
            gpu = has_gpu(context.device)
            base, examples = ("openai-community/gpt2", 50_000) if gpu else ("distilbert/distilgpt2", 2000)
            defaults |= {"pairs": rows, "base": base, "train_examples": examples}
        else:
            defaults["model"] = PUBLISHED
        return self.model_copy(update={key: value for key, value in defaults.items() if getattr(self, key) is None})

    def trained(self, context: "Context") -> Model:
        if self.model or not self.pairs:
            raise InputError(
                "Polyjuice learns from pairs. Give --train-data a file with the columns `text` and `edited`, and "
                "leave editor.model unset."
            )
        from cfdata.sources.pairs import read_pairs

        base, pairs = context.model(str(self.base)), read_pairs(self.pairs)

        def train(out: Path) -> None:
            from cfdata.editors.polyjuice.train import train_generator

            count, seed = int(self.train_examples or 0), context.recipe.seed
            train_generator(out, base=base.folder(), pairs=pairs, count=count, runtime=context.runtime, seed=seed)

        return context.trained("polyjuice", [1, base.revision, self.train_examples, pairs], train)

    def models(self, context: "Context") -> dict[str, Model]:
        with self._naming_the_way_out():
            models = {"generator": context.model(self.model) if self.model else self.trained(context)}
        return models | ({"fluency": context.model(self.fluency_model)} if self.max_fluency_loss else {})

    def load(self, context: "Context") -> Editor:
        from cfdata.editors.polyjuice.sampler import Sampler
        from cfdata.editors.polyjuice.search import Polyjuice
        from cfdata.models.causal import CausalLM

        models = self.models(context)
        with self._naming_the_way_out():
            sampler = Sampler(models["generator"].folder(), context.runtime, self.samples, self.temperature)
        judge = CausalLM(models["fluency"].folder(), context.runtime).log_likelihoods if "fluency" in models else None
        return Polyjuice(self, context.predictor, sampler, judge)

    @contextmanager
    def _naming_the_way_out(self) -> Iterator[None]:
        try:
            yield
        except CfdataError as error:
            if self.model != PUBLISHED:
                raise
            raise CfdataError(f"Polyjuice has no generator. {error}\n{_HOW_TO_TRAIN}") from error


def _holds_pairs(name: str) -> bool:
    from cfdata.sources.pairs import read_pairs

    try:
        return bool(read_pairs(name))
    except InputError:
        return False
