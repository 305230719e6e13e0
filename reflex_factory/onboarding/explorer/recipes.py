"""Defines a recipe, which says where each value in a call to one tool comes from.

For example, a recipe for rent(bike_id, customer) takes `bike_id` from the known bikes and makes up
`customer`. Each place for a value is a slot, and its source is a filler.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from random import Random
from typing import Any

from reflex_factory.envs.results import Route
from reflex_factory.onboarding.explorer.pool import FILES, PATH, Pool
from reflex_factory.onboarding.explorer.tables import Row
from reflex_factory.onboarding.explorer.vocabulary import made_up_text, words
from reflex_factory.schemas.messages import ROOT, ToolCall, ToolSpec

DEEPEST = 5
MOST_OPTIONAL = 8


@dataclass(frozen=True)
class Slot:
    """The place of one plain value in a call's arguments. A list gets one item."""

    route: Route
    optional: bool
    schema: dict[str, Any] = field(compare=False)

    @property
    def key(self) -> str:
        """Return the name of the innermost field that holds the value."""
        return next(step for step in reversed(self.route) if isinstance(step, str))

    @property
    def type(self) -> str:
        """Return the slot's JSON type, ignoring null. It is "string" if none is declared."""
        declared = self.schema.get("type", "string")
        types = declared if isinstance(declared, list) else [declared]
        return next((name for name in types if name != "null"), "string")

    def fitted(self, value: Any) -> Any:
        """Return `value` converted to this slot's type, or None if it does not fit."""
        if self.type == "string":
            return str(value)
        if self.type == "integer":
            return int(value) if re.fullmatch(r"-?\d{1,18}", str(value)) else None
        return value if self.type == "number" and type(value) in (int, float) else None


def _slots(schema: Any, route: Route, optional: bool) -> Iterator[Slot]:
    """Yield the slots of a schema, going into its lists and its objects' required fields."""
    schema = schema if isinstance(schema, dict) else {}
    branches = [branch for key in ("allOf", "anyOf", "oneOf") for branch in schema.get(key, [])]
    schema = schema | next(
        (
            branch
            for branch in branches
            if isinstance(branch, dict) and branch.get("type") != "null"
        ),
        {},
    )
    slot, properties = Slot(route, optional, schema), schema.get("properties")
    if slot.type == "array" and len(route) < DEEPEST:
        item = schema["items"] if isinstance(schema.get("items"), dict) else {}
        described = {"description": schema.get("description", "")} | item
        yield from _slots(described, (*route, 0), optional)
    elif properties and len(route) < DEEPEST:
        for name in schema.get("required") or list(properties)[:1]:
            yield from _slots(properties.get(name), (*route, name), optional)
    else:
        yield slot


def slots_of(tool: ToolSpec) -> list[Slot]:
    """Return the slots of a tool's required arguments, and of its first few optional ones."""
    required, properties = tool.parameters.get("required", []), tool.parameters["properties"]
    optional = [name for name in properties if name not in required][:MOST_OPTIONAL]
    return [
        slot
        for name in (*required, *optional)
        for slot in _slots(properties.get(name), (name,), name in optional)
    ]


@dataclass(frozen=True)
class FromPool:
    """A filler that takes a value from a column of the pool."""

    table: str
    key: str


@dataclass(frozen=True)
class Choice:
    """A filler that picks one of some fixed values."""

    values: tuple[Any, ...]


@dataclass(frozen=True)
class MadeUp:
    """A filler that invents a new value."""

    # This is "file" or "folder" if the value should be a new path.
    path: str | None = None
    # If this is set, the value is a copy of it with new digits, such as B-72 for B-14.
    like: str | None = None


Filler = FromPool | Choice | MadeUp


def _number(schema: dict[str, Any], random: Random) -> int:
    """Return a small random integer within a schema's bounds."""
    low = int(schema.get("minimum", schema.get("exclusiveMinimum", 0) + 1))
    high = int(schema.get("maximum", schema.get("exclusiveMaximum", low + 12) - 1))
    return random.randint(low, max(low, min(high, low + 11)))


def _made_up(filler: MadeUp, slot: Slot, pool: Pool, random: Random) -> Any:
    """Return an invented value that suits a slot's type and name."""
    if filler.like:
        return re.sub(r"\d", lambda _: str(random.randint(1, 9)), filler.like)
    if filler.path:
        suffixes = Counter(PurePosixPath(path).suffix for path in pool.values(FILES, PATH))
        suffix = max(suffixes, key=suffixes.__getitem__, default="") or ".txt"
        path = f"{ROOT}/{made_up_text('', random)}"
        return path + suffix if filler.path == "file" else path
    if slot.type in ("integer", "number"):
        number = _number(slot.schema, random)
        return 2020 + number if "year" in words(slot.key) else number
    if slot.type in ("object", "array"):
        return {"note": made_up_text("note", random)} if slot.type == "object" else []
    return made_up_text(slot.schema.get("format", "").replace("-", "") or slot.key, random)


@dataclass(frozen=True)
class Draw:
    """The values that were drawn for one call."""

    values: dict[Slot, Any]
    # The pool's rows that the values came from, by table.
    rows: dict[str, Row]


@dataclass(frozen=True)
class Recipe:
    """Says how to call one tool, by giving a filler for each slot that is used."""

    tool: str
    fillers: tuple[tuple[Slot, Filler], ...]

    @property
    def makes_up(self) -> bool:
        """Return whether any of the recipe's values is invented."""
        return any(isinstance(filler, MadeUp) for _, filler in self.fillers)

    def with_filler(self, slot: Slot, filler: Filler) -> "Recipe":
        return replace(self, fillers=tuple((dict(self.fillers) | {slot: filler}).items()))

    def draw(self, pool: Pool, random: Random, given: dict[Slot, Any] | None = None) -> Draw | None:
        """Draw a value for each slot that is not `given`, or return None if the pool has none.

        Columns of one table are read from the same row. Two slots that take the same column get
        different values.
        """
        draw = Draw(dict(given or {}), {})
        for slot, filler in self.fillers:
            if slot in draw.values:
                continue
            if isinstance(filler, Choice):
                draw.values[slot] = random.choice(filler.values)
            elif isinstance(filler, MadeUp):
                draw.values[slot] = _made_up(filler, slot, pool, random)
            else:
                taken = [
                    draw.values.get(other) for other, source in self.fillers if source == filler
                ]
                rows = pool.rows(filler.table, filler.key)
                rows = [row for row in rows if slot.fitted(row[filler.key]) not in (None, *taken)]
                if not rows:
                    return None
                row = draw.rows.get(filler.table)
                row = draw.rows[filler.table] = row if row in rows and row else random.choice(rows)
                draw.values[slot] = slot.fitted(row[filler.key])
        return Draw({slot: draw.values[slot] for slot, _ in self.fillers}, draw.rows)

    def call(self, values: dict[Slot, Any]) -> ToolCall:
        """Return the call that has each value at its slot's place in the arguments."""
        arguments: dict[str, Any] = {}
        for slot, value in values.items():
            node: Any = arguments
            for step, following in zip(slot.route, (*slot.route[1:], None), strict=True):
                container: Any = [] if following == 0 else {}
                child = value if following is None else container
                if isinstance(node, list):
                    if not node:
                        node.append(child)
                    node = node[0]
                else:
                    node = node.setdefault(step, child)
        return ToolCall(name=self.tool, arguments=arguments)
