"""A recipe makes calls to one tool: it says where each value of the arguments comes from."""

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
        return next(each for each in reversed(self.route) if isinstance(each, str))

    @property
    def type(self) -> str:
        declared = self.schema.get("type", "string")
        types = declared if isinstance(declared, list) else [declared]
        return next((each for each in types if each != "null"), "string")

    def fitted(self, value: Any) -> Any:
        """`value` in this slot's type, or None."""
        if self.type == "string":
            return str(value)
        if self.type == "integer":
            return int(value) if re.fullmatch(r"-?\d{1,18}", str(value)) else None
        return value if self.type == "number" and type(value) in (int, float) else None


def _slots(schema: Any, route: Route, optional: bool) -> Iterator[Slot]:
    schema = schema if isinstance(schema, dict) else {}
    branches = [each for key in ("allOf", "anyOf", "oneOf") for each in schema.get(key, [])]
    schema = schema | next(
        (each for each in branches if isinstance(each, dict) and each.get("type") != "null"), {}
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
    required, properties = tool.parameters.get("required", []), tool.parameters["properties"]
    optional = [name for name in properties if name not in required][:MOST_OPTIONAL]
    return [
        slot
        for name in (*required, *optional)
        for slot in _slots(properties.get(name), (name,), name in optional)
    ]


@dataclass(frozen=True)
class Seen:
    table: str
    key: str


@dataclass(frozen=True)
class Choice:
    values: tuple[Any, ...]


@dataclass(frozen=True)
class MadeUp:
    # Of a text, "file" or "folder".
    path: str | None = None
    # A seen value, whose digits are drawn anew.
    like: str | None = None


Filler = Seen | Choice | MadeUp


def _number(schema: dict[str, Any], random: Random) -> int:
    low = int(schema.get("minimum", schema.get("exclusiveMinimum", 0) + 1))
    high = int(schema.get("maximum", schema.get("exclusiveMaximum", low + 12) - 1))
    return random.randint(low, max(low, min(high, low + 11)))


def _made_up(filler: MadeUp, slot: Slot, pool: Pool, random: Random) -> Any:
    if filler.like:
        return re.sub(r"\d", lambda _: str(random.randint(1, 9)), filler.like)
    if filler.path:
        suffixes = Counter(PurePosixPath(each).suffix for each in pool.values(FILES, PATH))
        suffix = max(suffixes, key=suffixes.__getitem__, default="") or ".txt"
        return f"{ROOT}/{made_up_text('', random)}{suffix * (filler.path == 'file')}"
    if slot.type in ("integer", "number"):
        return _number(slot.schema, random) + 2020 * ("year" in words(slot.key))
    if slot.type in ("object", "array"):
        return {"note": made_up_text("note", random)} if slot.type == "object" else []
    return made_up_text(slot.schema.get("format", "").replace("-", "") or slot.key, random)


@dataclass(frozen=True)
class Draw:
    values: dict[Slot, Any]
    # The rows that they came from, by table.
    rows: dict[str, Row]


@dataclass(frozen=True)
class Recipe:
    tool: str
    fillers: tuple[tuple[Slot, Filler], ...]

    @property
    def makes_up(self) -> bool:
        return any(isinstance(filler, MadeUp) for _, filler in self.fillers)

    def with_filler(self, slot: Slot, filler: Filler) -> "Recipe":
        return replace(self, fillers=tuple((dict(self.fillers) | {slot: filler}).items()))

    def draw(self, pool: Pool, random: Random, given: dict[Slot, Any] | None = None) -> Draw | None:
        """Columns of one table share a row. Two slots that take one column get different values."""
        draw = Draw(dict(given or {}), {})
        for slot, filler in self.fillers:
            if slot in draw.values:
                continue
            if isinstance(filler, Choice):
                draw.values[slot] = random.choice(filler.values)
            elif isinstance(filler, MadeUp):
                draw.values[slot] = _made_up(filler, slot, pool, random)
            else:
                taken = [draw.values.get(other) for other, each in self.fillers if each == filler]
                rows = pool.rows(filler.table, filler.key)
                rows = [row for row in rows if slot.fitted(row[filler.key]) not in (None, *taken)]
                if not rows:
                    return None
                row = draw.rows.get(filler.table)
                row = draw.rows[filler.table] = row if row in rows and row else random.choice(rows)
                draw.values[slot] = slot.fitted(row[filler.key])
        return Draw({slot: draw.values[slot] for slot, _ in self.fillers}, draw.rows)

    def call(self, values: dict[Slot, Any]) -> ToolCall:
        arguments: dict[str, Any] = {}
        for slot, value in values.items():
            node: Any = arguments
            for step, following in zip(slot.route, (*slot.route[1:], None), strict=True):
                child = value if following is None else [] if following == 0 else {}
                if isinstance(node, list):
                    node += [] if node else [child]
                    node = node[0]
                else:
                    node = node.setdefault(step, child)
        return ToolCall(name=self.tool, arguments=arguments)
