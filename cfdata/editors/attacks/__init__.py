"""The real TextAttack as an editor: `textattack:<recipe>`."""

from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from pydantic import Field, field_validator

from cfdata.editors.base import Editor, EditorSettings
from cfdata.errors import InputError
from cfdata.models.locate import Model

if TYPE_CHECKING:
    from cfdata.context import Context


class _Registered(NamedTuple):
    attack: Any
    version: str


_REGISTERED: dict[str, _Registered] = {}


def register(name: str, attack: Any, *, version: str) -> str:
    """Offer an attack of your own in this process, and return the editor name to build with.

    :param attack: A `textattack.Attack`, or a function from a model wrapper to one.
    :param version: Stands for the attack in cache keys. Change it whenever you change the attack.
    """
    _REGISTERED[name] = _Registered(attack, version)
    return f"textattack:{name}"


class TextAttackSettings(EditorSettings):
    """See docs/editors/textattack.md."""

    keeps_label: ClassVar[bool] = True
    needs_fp32: ClassVar[bool] = True

    options: dict[str, bool | int | float | str] = Field(default_factory=dict)
    stop_words: Literal["spacy", "nltk"] = "spacy"

    @property
    def recipe(self) -> str:
        """The name after the colon."""
        return self.name.partition(":")[2]

    @field_validator("name")
    @classmethod
    def _names_a_recipe(cls, name: str) -> str:
        if not name.partition(":")[2]:
            raise ValueError("name one of TextAttack's recipes, as in textattack:deepwordbug.")
        return name

    def models(self, context: "Context") -> dict[str, Model]:
        try:
            revision = version("textattack")
        except PackageNotFoundError as error:
            raise InputError(f"The editor {self.name} needs an extra: pip install 'cfdata[textattack]'") from error
        if own := _REGISTERED.get(self.recipe):
            revision += f"+{own.version}"
        return {"attack": Model(self.name, revision, "folder", Path, Path)}

    def load(self, context: "Context") -> Editor:
        from cfdata.editors.attacks.offline import no_downloads

        with no_downloads():
            from cfdata.editors.attacks.adapter import AttackEditor

        own = _REGISTERED.get(self.recipe)
        return AttackEditor(self, context.predictor, own and own.attack)
