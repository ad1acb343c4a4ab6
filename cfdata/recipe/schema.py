"""Every setting of a build, with its default."""

from typing import Annotated, Any, Literal

import yaml
from pydantic import Field, NonNegativeInt, PositiveInt, SerializeAsAny, field_validator

from cfdata.editors import EditorSettings, settings_class
from cfdata.scoring.settings import MetricSettings
from cfdata.settings import Settings
from cfdata.text.tags import universal_tag

FORMAT = 1
MAX_STEPS = 1000

# These names become folders, files and configs.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=80)]
SplitName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_]+$", max_length=40)]


class SourceSettings(Settings):
    """Where the rows come from. `data` takes the place of `hub`."""

    name: Name
    hub: str | None = None
    config: str | None = None
    revision: str | None = None
    data: str | None = None
    train_data: str | None = None
    split: SplitName = "train"
    text_column: str | None = None
    label_column: str | list[str] | None = None
    labels: list[str] | None = None
    strip_breaks: bool = False
    license: str | None = None
    citation: str | None = None


class ClassifierSettings(Settings):
    """A classifier that is named, given as a Python function, or else trained from `base`."""

    model: str | None = None
    labels: list[str] | None = None
    version: str | None = None
    base: str = "sentence-transformers/all-MiniLM-L6-v2"
    train_examples: PositiveInt = 8000


class VerifierSettings(ClassifierSettings):
    """The second model, which decides whether an edit gets a label."""

    enabled: bool = True
    train: bool = False
    base: str = "intfloat/e5-small-v2"
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.8
    hypothesis: Annotated[str, Field(pattern=r"\{\}")] = "This text is {}."
    exclusive: bool = False
    descriptions: dict[str, str] = Field(default_factory=dict)


class Recipe(Settings):
    """One build: a source, an editor, and what is measured."""

    format: int = FORMAT
    name: Name | None = None
    source: SourceSettings
    limit: PositiveInt | None = None
    steps: Annotated[int, Field(ge=1, le=MAX_STEPS)] = 1
    seed: NonNegativeInt = 0
    pos: list[str] = Field(default_factory=list)
    keep_entities: bool = False
    precision: Literal["auto", "fp32", "bf16", "int8"] = "auto"
    predictor: ClassifierSettings = ClassifierSettings()
    editor: SerializeAsAny[EditorSettings] = Field(default="pivot")  # type: ignore[assignment]
    verifier: VerifierSettings = VerifierSettings()
    metrics: MetricSettings = MetricSettings()
    revisions: dict[str, Annotated[str, Field(pattern=r"^[\w.-]+$")]] = Field(default_factory=dict)

    def to_yaml(self) -> str:
        """The recipe with every default spelt out."""
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False, allow_unicode=True, width=120)

    @field_validator("format")
    @classmethod
    def _known_format(cls, value: int) -> int:
        if value != FORMAT:
            raise ValueError(f"this cfdata reads recipes of format {FORMAT}, not {value}. Upgrade cfdata.")
        return value

    @field_validator("limit", mode="before")
    @classmethod
    def _all_rows(cls, value: Any) -> Any:
        return None if value == "all" else value

    @field_validator("pos", mode="before")
    @classmethod
    def _universal_tags(cls, value: Any) -> list[str]:
        given = value if isinstance(value, list | tuple) else [] if value is None else [value]
        return sorted({universal_tag(tag) for item in given for tag in str(item).replace(",", " ").split()})

    @field_validator("editor", mode="before")
    @classmethod
    def _settings_of_named_editor(cls, value: Any) -> Any:
        if isinstance(value, str | dict):
            given = {"name": value} if isinstance(value, str) else {"name": "pivot", **value}
            return settings_class(str(given["name"])).model_validate(given)
        return value
