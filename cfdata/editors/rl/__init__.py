"""An agent that walks over a text and learns which words to substitute (Garcia-Olano 2020)."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from cfdata.editors.base import Editor, EditorSettings
from cfdata.editors.maskers import Masker
from cfdata.errors import InputError
from cfdata.models.locate import Model

if TYPE_CHECKING:
    from cfdata.context import Context
    from cfdata.editors.rl.episode import Environment

Learner = Literal["reinforce", "baseline", "actor-critic"]

# The settings that play no part in training.
_EDITING_ONLY = {"name", "model", "max_queries"}


class RlSettings(EditorSettings):
    """See docs/editors/rl.md."""

    version: ClassVar[int] = 2

    model: str | None = None
    learner: Learner = "actor-critic"
    episodes: NonNegativeInt = 600
    learning_rate: PositiveFloat = 0.01
    filler: str = "distilbert/distilroberta-base"
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    masker: Masker | None = None
    top_k: PositiveInt = 5
    passes: Annotated[int, Field(ge=1, le=100)] = 10
    max_substitutions: PositiveInt = 8
    max_share: Annotated[float, Field(ge=0, le=1)] = 0.3
    distance_weight: NonNegativeFloat = 50.0

    def trained(self, context: "Context") -> Model:
        if self.model:
            return context.model(self.model)
        if self.episodes and not context.training_key:
            raise InputError("The rl editor trains its policy first. Name rows with --train-data, or editor.model.")

        def train(out: Path) -> None:
            from cfdata.editors.rl.train import train_policy

            texts = [text for text, _ in context.training_rows] if self.episodes else []
            train_policy(out, environment=self.environment(context), texts=texts, seed=context.recipe.seed)

        parts = [context.model(name).revision for name in (self.filler, self.embedder)]
        data = [context.training_key, context.predictor_key] if self.episodes else None
        return context.trained("rl", [1, self.model_dump(exclude=_EDITING_ONLY), parts, data], train)

    def models(self, context: "Context") -> dict[str, Model]:
        parts = {"filler": context.model(self.filler), "embedder": context.model(self.embedder)}
        return {"policy": self.trained(context), **parts}

    def environment(self, context: "Context") -> "Environment":
        """Load what the agent acts on."""
        from cfdata.editors.rl.episode import Environment
        from cfdata.models.embedder import Embedder

        embedder = Embedder(context.model(self.embedder).folder(), context.runtime)
        return Environment(self, context.predictor, context.masked_lm(self.filler), embedder)

    def load(self, context: "Context") -> Editor:
        from cfdata.editors.rl.episode import Agent
        from cfdata.editors.rl.policy import Policy

        folder, environment = self.trained(context).folder(), self.environment(context)
        return Agent(environment, Policy.load(folder, environment.embedding_size))
