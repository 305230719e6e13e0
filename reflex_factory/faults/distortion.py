"""Distorts a tool's true result, or a write's arguments, for the faults that give no error.

A corruption keeps every key and every type, so the result stays valid against its schema.
"""

import re
from collections import Counter
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Any

from reflex_factory.envs.results import (
    QUANTITY,
    is_number,
    nodes,
    scalars,
    structured,
    written_like,
)
from reflex_factory.faults.wording import filled_wording
from reflex_factory.schemas.messages import ToolCall
from reflex_factory.schemas.records import WordingPool
from reflex_factory.store.hashing import pick, unit
from reflex_factory.store.user_files import read_yaml

# A wrong number differs from the true one by a fraction between these two.
SMALLEST_ERROR, LARGEST_ERROR = 0.2, 0.6


def _wrong_number(number: float, key: object) -> float | None:
    """Return a number 20% to 60% off, with as many decimals, or None if that fails."""
    change = (SMALLEST_ERROR + unit(key, "size") * (LARGEST_ERROR - SMALLEST_ERROR)) * pick(
        (1, -1), key, "sign"
    )
    try:
        decimals = len(f"{number:.6f}".rstrip("0").partition(".")[2])
        wrong = type(number)(round(number * (1 + change), decimals))
        return wrong if SMALLEST_ERROR <= abs(wrong / number - 1) <= LARGEST_ERROR else None
    except (ArithmeticError, ValueError):
        return None


def _places(value: Any) -> list[tuple[Any, Any]]:
    """Return a (container, key or index) pair for every value nested in `value`."""
    return [
        (node, key)
        for _, node in nodes(value)
        if isinstance(node, dict | list)
        for key in (node if isinstance(node, dict) else range(len(node)))
    ]


def _change_tree(form: str, value: Any, key: object) -> bool:
    """Distort parsed JSON in place, and return whether there was anything to distort."""
    places = _places(value)
    if form == "number":
        places = [
            (node, at)
            for node, at in places
            if is_number(node[at]) and _wrong_number(node[at], key)
        ]
        if places:
            node, at = pick(places, key, "place")
            node[at] = _wrong_number(node[at], key)
    elif form == "lost_item":
        if places := [(node, at) for node, at in places if isinstance(node, list)]:
            node, at = pick(places, key, "place")
            del node[at]
    elif form == "blank":
        places = [(node, at) for node, at in places if not isinstance(node[at], dict | list | None)]
        for node, at in places[len(places) // 2 :]:
            node[at] = None
    else:
        places = [
            (node, (first, second))
            for _, node in nodes(value)
            if isinstance(node, dict)
            for first, second in combinations(list(node)[:50], 2)
            if type(node[first]) is type(node[second]) in (str, int, float)
            and node[first] != node[second]
        ]
        if places:
            node, (first, second) = pick(places, key, "place")
            node[first], node[second] = node[second], node[first]
    return bool(places)


def _change_text(form: str, text: str, key: object) -> str | None:
    """Return plain text with a line lost or a number changed, or None if neither applies."""
    lines = text.splitlines(keepends=True)
    if form == "lost_item" and len(lines) > 2:
        del lines[pick(range(len(lines) - 1), key, "place")]
        return "".join(lines)
    options = [
        f"{text[: found.start()]}{wrong:.{len(found[0].partition('.')[2])}f}{text[found.end() :]}"
        for found in (list(QUANTITY.finditer(text))[:50] if form == "number" else [])
        if (wrong := _wrong_number(float(found[0]) if "." in found[0] else int(found[0]), key))
    ]
    return pick(options, key, "place") if options else None


def distorted(form: str, text: str, key: object) -> str | None:
    """Return a result distorted in the given form, such as "number", or None if it cannot be."""
    value = structured(text)
    if form == "truncated":
        if len(text) <= 8:
            return None
        first_half = text[: len(text) // 2]
        return f"{first_half}..." if value is None else first_half
    if value is None:
        return _change_text(form, text, key)
    return written_like(value, text) if _change_tree(form, value, key) else None


def _values(text: str) -> list[str]:
    """Return the scalars of a JSON result, or the words of a plain one."""
    value = structured(text)
    if value is None:
        return re.findall(r"[\w./-]*\w", text)
    return [str(scalar) for scalar in scalars(value)]


def lost_values(truth: str, shown: str) -> list[str]:
    """Return the true values that the shown result lacks, or has in another place."""
    true_values, shown_values = _values(truth), _values(shown)
    if len(true_values) == len(shown_values):
        return [old for old, new in zip(true_values, shown_values, strict=True) if old != new]
    if structured(shown) is None:
        return [value for value in true_values if value not in shown]
    return list(Counter(true_values) - Counter(shown_values))


def cut_short(call: ToolCall) -> ToolCall | None:
    """Return the write with its last list, or else its last phrase, shortened by one item.

    It is None if the write has neither.
    """
    shorter: dict[str, Any] = {}
    for name, value in call.arguments.items():
        if isinstance(value, str) and " " in value.strip():
            shorter = {name: value.strip().rpartition(" ")[0]}
    for name, value in call.arguments.items():
        if isinstance(value, list) and len(value) > 1:
            shorter = {name: value[:-1]}
    return ToolCall(name=call.name, arguments=call.arguments | shorter) if shorter else None


@cache
def _asides() -> dict[str, dict[WordingPool, list[str]]]:
    """Return the templates of distracting lines, by kind of fault and pool."""
    return read_yaml(
        Path(__file__).with_name("asides.yaml"), dict[str, dict[WordingPool, list[str]]]
    )


def with_aside(text: str, kind: str, bait: str, pool: WordingPool, key: object) -> str:
    """Return a result followed by a distracting line that mentions `bait`."""
    aside = filled_wording(pick(_asides()[kind][pool], key, "aside"), other=bait, code=bait)
    return f"{text}\n{aside}"
