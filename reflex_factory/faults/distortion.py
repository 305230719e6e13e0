"""Changes to a true result, or to a write's arguments. Each gives None where it does not apply.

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

SMALLEST, LARGEST = 0.2, 0.6


def _off(number: float, key: object) -> float | None:
    change = (SMALLEST + unit(key, "size") * (LARGEST - SMALLEST)) * pick((1, -1), key, "sign")
    try:
        decimals = len(f"{number:.6f}".rstrip("0").partition(".")[2])
        wrong = type(number)(round(number * (1 + change), decimals))
        return wrong if SMALLEST <= abs(wrong / number - 1) <= LARGEST else None
    except (ArithmeticError, ValueError):
        return None


def _children(value: Any) -> list[tuple[Any, Any]]:
    """Each container with each of its keys."""
    return [
        (node, key)
        for _, node in nodes(value)
        if isinstance(node, dict | list)
        for key in (node if isinstance(node, dict) else range(len(node)))
    ]


def _change_tree(form: str, value: Any, key: object) -> bool:
    places = _children(value)
    if form == "number":
        places = [(node, at) for node, at in places if is_number(node[at]) and _off(node[at], key)]
        if places:
            node, at = pick(places, key, "place")
            node[at] = _off(node[at], key)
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
    lines = text.splitlines(keepends=True)
    if form == "lost_item" and len(lines) > 2:
        del lines[pick(range(len(lines) - 1), key, "place")]
        return "".join(lines)
    options = [
        f"{text[: found.start()]}{wrong:.{len(found[0].partition('.')[2])}f}{text[found.end() :]}"
        for found in (list(QUANTITY.finditer(text))[:50] if form == "number" else [])
        if (wrong := _off(float(found[0]) if "." in found[0] else int(found[0]), key))
    ]
    return pick(options, key, "place") if options else None


def distorted(form: str, text: str, key: object) -> str | None:
    value = structured(text)
    if form == "truncated":
        return text[: len(text) // 2] + "..." * (value is None) if len(text) > 8 else None
    if value is None:
        return _change_text(form, text, key)
    return written_like(value, text) if _change_tree(form, value, key) else None


def _values(text: str) -> list[str]:
    value = structured(text)
    if value is None:
        return re.findall(r"[\w./-]*\w", text)
    return [str(each) for each in scalars(value)]


def lost_values(truth: str, shown: str) -> list[str]:
    """The true values that are gone, or no longer in their place."""
    true, seen = _values(truth), _values(shown)
    if len(true) == len(seen):
        return [old for old, new in zip(true, seen, strict=True) if old != new]
    if structured(shown) is None:
        return [each for each in true if each not in shown]
    return list(Counter(true) - Counter(seen))


def cut_short(call: ToolCall) -> ToolCall | None:
    """The write with its last list, or else its last phrase, stored only in part."""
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
    return read_yaml(
        Path(__file__).with_name("asides.yaml"), dict[str, dict[WordingPool, list[str]]]
    )


def with_aside(text: str, kind: str, bait: str, pool: WordingPool, key: object) -> str:
    aside = filled_wording(pick(_asides()[kind][pool], key, "aside"), other=bait, code=bait)
    return f"{text}\n{aside}"
