"""One call and its result, as the named fields that rules speak of.

`$` is the whole result, `a.b` a nested field, `a[]` each item of a list, and `a.*` each value under
keys that are ids. A result that is not JSON has `lines`, and the numbers in it: `#1`, `#2`...
"""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from reflex_factory.envs.results import QUANTITY, Route, is_number, nodes, structured
from reflex_factory.schemas.guard_rules import JsonType

ROOT = "$"
NUMBERS_NAMED = 4
ID_KEY = re.compile(r"\d\d|^\d")


def type_of(value: Any) -> JsonType:
    types: dict[type, JsonType] = {dict: "object", list: "list", str: "text", bool: "boolean"}
    return "number" if is_number(value) else types.get(type(value), "null")


def size_of(value: Any) -> float | None:
    """Return the number or list length that `min` and `max` bound, or None."""
    return len(value) if isinstance(value, list) else value if is_number(value) else None


def same(first: Any, second: Any) -> bool:
    """Return whether two values are equal, ignoring case, order and 7 against "7"."""
    if isinstance(first, list) and isinstance(second, list):
        return sorted(map(_plain, first)) == sorted(map(_plain, second))
    return _plain(first) == _plain(second)


def _plain(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).casefold()


def holds(value: Any, given: Any) -> bool:
    """Return whether a field equals the given value, or is a list that contains it."""
    wanted = given if isinstance(given, list) else [given]
    if isinstance(value, list):
        return {*map(_plain, wanted)} <= {*map(_plain, value)}
    return same(value, given)


def _path(route: Route) -> str:
    """Return the name by which rules refer to the field at this route."""
    steps = (
        "[]"
        if isinstance(key, int)
        else ".*"
        if ID_KEY.search(key) and "(" not in key
        else f".{key}"
        for key in route
    )
    return "".join(steps).removeprefix(".") or ROOT


@dataclass(frozen=True)
class Place:
    value: Any
    # The object that holds it, or an empty one.
    beside: dict[str, Any]


@dataclass(frozen=True)
class Reading:
    """One call and its result, with the result parsed into named fields."""

    tool: str
    arguments: dict[str, Any]
    text: str

    @cached_property
    def request(self) -> str:
        return json.dumps(self.arguments, sort_keys=True, ensure_ascii=False)

    @cached_property
    def fields(self) -> dict[str, list[Place]]:
        """Return every value in the result, by the path that rules use for it."""
        found: dict[str, list[Place]] = defaultdict(list)
        if (tree := structured(self.text)) is None:
            numbers = QUANTITY.findall(self.text)[:NUMBERS_NAMED]
            parts: dict[str, Any] = {f"#{n}": float(number) for n, number in enumerate(numbers, 1)}
            parts |= {ROOT: self.text, "lines": self.text.splitlines()}
            return {path: [Place(value, parts)] for path, value in parts.items()}
        by_route = dict(nodes(tree))
        for route, value in by_route.items():
            holder = by_route[route[:-1]] if route else None
            found[_path(route)].append(Place(value, holder if isinstance(holder, dict) else {}))
        return dict(found)

    @cached_property
    def single(self) -> dict[str, Any]:
        """Return the values of the fields that occur once and hold no object."""
        return {
            path: places[0].value
            for path, places in self.fields.items()
            if len(places) == 1 and not isinstance(places[0].value, dict)
        }

    def facts(self) -> dict[str, Any]:
        """Return the arguments and fields that later results may have to agree with."""
        given = {f"{self.tool}({name})": value for name, value in self.arguments.items()}
        return given | {f"{self.tool}.{path}": value for path, value in self.single.items()}

    def lacks(self, path: str) -> bool:
        """Return whether an object that should hold the field is there without it."""
        parent, _, name = path.rpartition(".")
        holders = (place.value for place in self.fields.get(parent or ROOT, []))
        return any(isinstance(holder, dict) and name not in holder for holder in holders)
