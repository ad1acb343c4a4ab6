"""A chat model as an editor: told the predictor's verdict, and asked again until it flips."""

from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, PositiveFloat, PositiveInt, field_validator, model_validator

from cfdata.editors.base import Editor, EditorSettings
from cfdata.models.locate import Model, has_gpu

if TYPE_CHECKING:
    from cfdata.context import Context


class LlmSettings(EditorSettings):
    """See docs/editors/llm.md. No setting holds a key or says where to find one."""

    model_config = ConfigDict(hide_input_in_errors=True)

    model: str | None = None
    url: str | None = None
    instructions: str = ""
    rounds: Annotated[int, Field(ge=1, le=100)] = 3
    max_change: Annotated[float, Field(gt=0, le=1)] = 0.6
    temperature: Annotated[float, Field(ge=0, le=2)] | None = 0.0
    max_tokens: PositiveInt | None = None
    concurrency: Annotated[int, Field(ge=1, le=64)] = 4
    retries: Annotated[int, Field(ge=0, le=10)] = 3
    timeout: PositiveFloat = 120.0

    @field_validator("url")
    @classmethod
    def _plain_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or not url.isascii() or not url.isprintable():
            raise ValueError("give an http or https address, such as http://localhost:8000/v1.")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError("the URL is saved with the corpus, so it may hold no login or query. Use CFDATA_LLM_KEY.")
        return url.rstrip("/")

    @model_validator(mode="after")
    def _server_needs_a_model(self) -> "LlmSettings":
        if self.url and not self.model:
            raise ValueError("editor.url needs editor.model, the name that the server knows the model by.")
        return self

    def resolved(self, context: "Context") -> "LlmSettings":
        size = "1.7B" if has_gpu(context.device) else "360M"
        return self.model_copy(update={"model": self.model or f"HuggingFaceTB/SmolLM2-{size}-Instruct"})

    def models(self, context: "Context") -> dict[str, Model]:
        return {} if self.url else {"chat": context.model(str(self.model))}

    def load(self, context: "Context") -> Editor:
        from cfdata.editors.llm.search import Rewriter

        if self.url:
            from cfdata.editors.llm.remote import RemoteChat

            return Rewriter(self, context.predictor, RemoteChat(self))
        from cfdata.editors.llm.local import LocalChat

        chat = LocalChat(context.model(str(self.model)).folder(), context.runtime, self)
        return Rewriter(self, context.predictor, chat)
