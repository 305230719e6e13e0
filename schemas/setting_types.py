"""Defines the value types that the sections of params.yaml share."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field

from reflex_factory.schemas.messages import Record
from reflex_factory.schemas.registry import FAULT_KINDS

DEFAULT_POLICY = "ibm-granite/granite-4.0-350m"
CORE_KINDS = ("transient", "committed", "fixable", "lasting")
QUIET_KINDS = ("corrupted", "incomplete", "stale", "partial", "lure", "padding")
Placement = Literal["system", "latest"]
ReaderChoice = Literal["auto", "encoder", "ngrams", "judge"]
# An environment's id names folders and files, so it can hold no dot and no slash.
ID_PATTERN = r"^[^\W_][\w-]*$"


def _checked_share(value: float) -> float:
    if not 0 <= value <= 1:
        cure = f" For {value:g}%, write {value / 100:g}." if 1 < value <= 100 else ""
        raise ValueError(f"must be between 0 and 1.{cure}")
    return value


def _checked_url(url: str) -> str:
    if not re.fullmatch(r"https?://([^/\s@]*\$\{\w+\}@)?[^/\s@]+(/\S*)?", url):
        raise ValueError(
            "must be a URL with no password, such as http://localhost:8000/v1. Keep a password "
            "in .env, and write ${NAME} in its place."
        )
    return url


Share = Annotated[float, AfterValidator(_checked_share)]
Kind = Annotated[str, AfterValidator(FAULT_KINDS.checked)]
Url = Annotated[str, AfterValidator(_checked_url)]
Count = Annotated[int, Field(ge=1)]
CountOrZero = Annotated[int, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
Amount = Annotated[float, Field(ge=0)]


class Section(Record):
    """The base of params.yaml's sections. A field's docstring becomes its comment there."""

    model_config = ConfigDict(use_attribute_docstrings=True, allow_inf_nan=False)
