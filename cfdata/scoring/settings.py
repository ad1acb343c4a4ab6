"""The `metrics` section of a recipe."""

from typing import TYPE_CHECKING, Any

from pydantic import PositiveInt, model_validator

from cfdata.models.locate import has_gpu
from cfdata.settings import Settings

if TYPE_CHECKING:
    from cfdata.context import Context

BASE_MODEL = "openai-community/gpt2"
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
COLUMNS = ("base_ppl", "fine_ppl", "similarity")


class MetricSettings(Settings):
    """Which further columns a build gets, and from which models. Without a `fine_model`, one is trained."""

    base_ppl: bool = False
    fine_ppl: bool = False
    similarity: bool = False
    base_model: str = BASE_MODEL
    fine_model: str | None = None
    embedder: str = EMBEDDER
    train_examples: PositiveInt | None = None

    def examples(self, device: str) -> int:
        """How many texts the language model is trained on."""
        return self.train_examples or (25_000 if has_gpu(device) else 400)

    def resolved(self, context: "Context") -> "MetricSettings":
        """These settings with nothing left to the machine."""
        trains = self.fine_ppl and not self.fine_model
        return self.model_copy(update={"train_examples": self.examples(context.device)}) if trains else self

    @model_validator(mode="before")
    @classmethod
    def _model_asks_for_column(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {"fine_ppl": bool(data.get("fine_model")), "similarity": "embedder" in data, **data}
