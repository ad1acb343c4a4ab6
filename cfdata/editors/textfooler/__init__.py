"""TextFooler (Jin et al. 2020): swap the words that the predictor leans on for synonyms, one after another."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import Field, PositiveInt

from cfdata.cache import file_hash
from cfdata.editors.base import Editor, EditorSettings
from cfdata.editors.maskers import Masker
from cfdata.errors import InputError
from cfdata.models.locate import Model

if TYPE_CHECKING:
    from cfdata.context import Context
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
    masker: Masker = "deletion"
    shortlist: PositiveInt | None = None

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

    def load(self, context: "Context") -> Editor:
        from cfdata.editors.textfooler.search import TextFooler
        from cfdata.models.embedder import Embedder

        synonyms = self.synonyms()
        embedder = Embedder(context.model(self.embedder).folder(), context.runtime)
        return TextFooler(self, context.predictor, synonyms, embedder)
