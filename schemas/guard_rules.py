"""Defines the rules file of the guard, which checks tool results for values that look wrong."""

from typing import Any, Literal

from pydantic import Field

from reflex_factory.schemas.messages import Record
from reflex_factory.schemas.records import FORMAT_VERSION, FormatVersion

JsonType = Literal["object", "list", "text", "number", "boolean", "null"]
BUDGET = 4


class FieldRule(Record):
    """What one field of a tool's result is expected to hold."""

    type: list[JsonType] = []
    required: bool = False
    # The bounds of a number, or of a list's length.
    min: float | None = None
    max: float | None = None
    one_of: list[Any] = []
    # The patterns that a text may have, such as A-9 for AB-12.
    forms: list[str] = []
    # The argument that it must equal, or that a list must hold.
    echoes: str | None = None
    # Fields beside it that it cannot exceed, and those that it stays within a tenth of.
    at_most: list[str] = []
    near: list[str] = []
    # TOOL.FIELD or TOOL(ARGUMENT): it must equal the latest value of each in this episode.
    agrees_with: list[str] = []
    # Its value for given arguments, as JSON, where that never changes.
    known: dict[str, Any] = {}
    # It may differ between two reads with no write between them.
    volatile: bool = False


class ToolRules(Record):
    """The guard's rules for one tool."""

    read_only: bool = False
    budget: int | None = Field(default=None, ge=1)
    # Read twice and compare. It costs a call, and misses a fault that repeats.
    read_twice: bool = False
    fields: dict[str, FieldRule] = {}


class Rules(Record):
    """A whole rules file."""

    format_version: FormatVersion = FORMAT_VERSION
    # Calls to one tool that may bring nothing new, before the next is refused.
    budget: int = Field(default=BUDGET, ge=1)
    tools: dict[str, ToolRules] = {}
