"""Defines the keys of blueprint.yaml, as users write them. docs/blueprints.md explains each."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from reflex_factory.schemas.messages import Record
from reflex_factory.schemas.records import FormatVersion

FILE = "blueprint.yaml"
MOST_KINDS, MOST_TOOLS, MOST_TASKS = 20, 200, 2000
Results = Literal["json", "text", "table", "csv", "xml"]


def _joined(separator: str) -> BeforeValidator:
    """Accept a list in the place of a text whose parts are separated by `separator`."""

    def join(value: Any) -> Any:
        return separator.join(map(str, value)) if isinstance(value, list) else value

    return BeforeValidator(join)


Words = Annotated[str, _joined(" ")]
Statements = Annotated[str, _joined("; ")]
Wordings = Annotated[
    list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]


class Style(Record):
    """How results and errors read. A tool's own values replace those at the top of the file."""

    model_config = ConfigDict(populate_by_name=True)

    results: Results = "json"
    wrap: str = ""
    error: str = "Error: {message}"
    missing: str = "there is no {record} {value}"


class ToolEntry(Style):
    """An entry under `tools`."""

    doc: str
    get: str | None = None
    list_: str | None = Field(default=None, alias="list")
    count: str | None = None
    create: str | None = None
    update: str | None = None
    delete: str | None = None
    like: str | None = None
    renew: bool = False
    reply: Any = None
    by: Words = ""
    with_: Words = Field(default="", alias="with")
    where: str = ""
    set: Statements = ""
    unique: Words = ""
    replace: bool = False
    refuse: dict[str, str] = {}
    show: Words = ""
    sort: str = ""
    sum: str = ""
    page_size: int | None = Field(default=None, ge=1)
    lag: bool = False
    notes: dict[str, str] = {}
    schema_: dict[str, Any] | None = Field(default=None, alias="schema")


class CaseEntry(Record):
    """An entry under a pattern's `cases`."""

    if_: str = Field(default="", alias="if")
    do: Statements = ""
    tell: Statements = ""
    reply: Wordings = []
    refuse: bool = False


class TurnEntry(Record):
    """A request, with the calls, the facts and the words that answer it."""

    say: Wordings = Field(min_length=1)
    do: Statements = ""
    tell: Statements = ""
    reply: Wordings = []
    then: "TurnEntry | None" = None


class PatternEntry(TurnEntry):
    """An entry under `tasks`."""

    pick: Statements = ""
    cases: list[CaseEntry] = Field(default=[], max_length=8)


class BlueprintFile(Style):
    """The whole file."""

    # People leave this out, so it must always default to 1.
    format_version: FormatVersion = 1
    builtin: bool = False
    about: str
    system: str = ""
    records: dict[str, dict[str, Any]] = Field(min_length=1, max_length=MOST_KINDS)
    tools: dict[str, ToolEntry] = Field(min_length=1, max_length=MOST_TOOLS)
    tasks: dict[str, PatternEntry] = Field(default={}, max_length=200)
    task_count: int = Field(default=60, ge=1, le=MOST_TASKS)
