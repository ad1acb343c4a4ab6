"""The base of every section of a recipe."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from cfdata.errors import suggest


class Settings(BaseModel):
    """Immutable settings that refuse an unknown key and name the nearest valid one."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, validate_default=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}. {suggest(str(key), cls.model_fields)}")
        return data
