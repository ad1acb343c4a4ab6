"""TextFooler (Jin et al. 2020): swap the words that the predictor leans on for synonyms, one after another."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import Field, PositiveInt

from cfdata.cache import file_hash
from cfdata.editors.base import Editor, EditorSettings
from cfdata.editors.maskers import Masker, default_masker
from cfdata.errors import InputError
from cfdata.models.locate import Model

if TYPE_CHECKING:
    from cfdata.context import Context
    from cfdata.editors.textfooler.search import TextFooler
    from cfdata.editors.textfooler.synonyms import Synonyms

Cosine = Annotated[float, Field(ge=-1, le=1)]


class TextFoolerSettings(EditorSettings):
    """See docs/editors/textfooler.md."""

    keeps_label: ClassVar[bool] = True
    needs_fp32: ClassVar[bool] = True

    vectors: str | None = None
    candidates: PositiveInt = 50
    min_word_similarity: Cosine = 0.5
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    min_sentence_similarity: Cosine = 0.878
    masker: Masker | None = "deletion"

    def models(self, context: "Context") -> dict[str, Model]:
        models = {"similarity": context.model(self.embedder)}
        if self.vectors:
            file = Path(self.vectors).expanduser()
            if not file.is_file():
                raise InputError(f"editor.vectors: there is no file {self.vectors}.")
            models["vectors"] = Model(file.name, file_hash(file), "folder", lambda: file.parent, lambda: file)
        return models

    def synonyms(self) -> "Synonyms":
        """Load the source of candidates."""
        from cfdata.editors.textfooler.synonyms import Vectors, WordNet

        if self.vectors:
            return Vectors(Path(self.vectors).expanduser(), self.candidates, self.min_word_similarity)
        return WordNet(self.candidates)

    def resolved(self, context: "Context") -> "TextFoolerSettings":
        return self.model_copy(update={"masker": self.masker or default_masker(context)})

    def load(self, context: "Context") -> Editor:
        from cfdata.models.embedder import Embedder

        synonyms = self.synonyms()
        embedder = Embedder(context.model(self.embedder).folder(), context.runtime)
        return self._search()(self, context.predictor, synonyms, embedder)

    def _search(self) -> "type[TextFooler]":
        from cfdata.editors.textfooler.search import TextFooler

        return TextFooler


class QuickTextFoolerSettings(TextFoolerSettings):
    """The same swaps under the same constraints, found by a cheaper search."""

    needs_fp32: ClassVar[bool] = False

    masker: Masker | None = None

    def _search(self) -> "type[TextFooler]":
        from cfdata.editors.textfooler.quick import QuickTextFooler

        return QuickTextFooler
