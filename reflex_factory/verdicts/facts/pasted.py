"""The records that a tool result holds, and the parts of an answer that only repeat them."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from reflex_factory.verdicts.facts.folding import TextRange

_DEEPEST = 40
# Python's parser needs far more memory than JSON's.
_LONGEST_REPR = 200_000
_BRACKET = re.compile(r"""[][{}]|"(?:[^"\\\n]|\\.){0,2000}+"|'(?:[^'\\\n]|\\.){0,2000}+'""")
_OPENING = re.compile(r"""[\[{]\s*+["'\[{(\d-]""")
_FENCE = re.compile(r"(?:```|~~~)(?:[\w+-]{1,20}(?=[ \t]*[\n\[{]))?")


@dataclass(frozen=True)
class Paste:
    span: TextRange
    # A list or a dict, or else the text of the result.
    value: Any
    # Whether it is a result as it came, and not a part that the agent chose.
    raw: bool


def _children(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return list(value) if isinstance(value, list | tuple) else []


def _shallow(value: Any) -> bool:
    level = [value]
    for _ in range(_DEEPEST):
        if not (level := [child for each in level for child in _children(each)]):
            return True
    return False


def parsed(text: str) -> Any:
    """The list or dict that `text` writes as JSON or as a Python repr, or None."""
    text = text.strip()
    if not text.startswith(("[", "{")):
        return None
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        if len(text) > _LONGEST_REPR:
            return None
        try:
            with warnings.catch_warnings(action="ignore"):
                value = ast.literal_eval(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return None
    return value if isinstance(value, list | dict) and _shallow(value) else None


def records(value: Any, field: str = "") -> Iterator[dict[str, str]]:
    """Each record's plain values by field. An item of a plain list is a record of its own."""
    if isinstance(value, dict | tuple):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        record = {}
        for key, each in items:
            if isinstance(each, dict | list | tuple):
                yield from records(each, str(key))
            elif each is not None:
                record[str(key)] = str(each)
        yield record
    elif isinstance(value, list):
        for each in value:
            row = isinstance(each, list) and not any(map(_children, each))
            yield from records(tuple(each) if row else each, field)
    elif value is not None:
        yield {field: str(value)}


def _structures(answer: str) -> Iterator[tuple[TextRange, Any]]:
    place = 0
    while opening := _OPENING.search(answer, place):
        opened: list[int] = []
        closed: list[TextRange] = []
        place = len(answer)
        for mark in _BRACKET.finditer(answer, opening.start()):
            if mark[0] in ("[", "{"):
                opened.append(mark.start())
            elif mark[0] in ("]", "}"):
                start = opened.pop()
                # Only the outermost are kept. A list that was cut short leaves its whole records.
                while closed and closed[-1][0] > start:
                    closed.pop()
                closed.append((start, mark.end()))
                if not opened:
                    place = mark.end()
                    break
        found = [(span, value) for span in closed if (value := parsed(answer[slice(*span)]))]
        if opened and len(found) > 1:
            found = [((found[0][0][0], found[-1][0][1]), [value for _, value in found])]
        yield from found


def _same(value: Any) -> Any:
    """`value` without what re-serialising changes."""
    if isinstance(value, dict):
        return frozenset((str(key), _same(each)) for key, each in value.items())
    return tuple(map(_same, value)) if isinstance(value, list | tuple) else str(value)


def _is_raw(value: Any, results: set[Any]) -> bool:
    children = _children(value)
    return _same(value) in results or (
        bool(children) and all(_is_raw(child, results) for child in children)
    )


def _occurrences(answer: str, result: str, token: str) -> Iterator[TextRange]:
    """Where the answer repeats the result's tokens, whatever stands between them."""
    wanted = re.findall(token, result)
    if not wanted or wanted[0] not in answer or wanted[-1] not in answer:
        return
    tokens = list(re.finditer(token, answer))
    needle, text = f" {' '.join(wanted)} ", f" {' '.join(each[0] for each in tokens)} "
    place = index = 0
    while (found := text.find(needle, place)) >= 0:
        index += text.count(" ", place, found)
        yield tokens[index].start(), tokens[index + len(wanted) - 1].end()
        index, place = index + len(wanted), found + len(needle) - 1


def pastes(answer: str, results: list[str]) -> list[Paste]:
    """Every list or dict in the answer, and every result that it repeats in another layout."""
    values = {result: parsed(result) for result in results}
    structures = list(_structures(answer))
    wholes = set()
    for result, value in values.items() if structures else ():
        inner = [child for child in _children(value) if isinstance(child, list) and child]
        wholes |= {_same(result if value is None else value), *map(_same, inner)}
    found = [Paste(span, value, _is_raw(value, wholes)) for span, value in structures]
    for result, value in values.items():
        if value is None:
            spans = _occurrences(answer, result, r"\w+|[^\w\s]")
            found += [Paste(span, result.strip(), True) for span in spans]
        # Unfenced, one record as "dock: D4" is how anybody might answer.
        elif not structures and (_FENCE.search(answer) or sum(map(bool, records(value))) > 1):
            found += [Paste(span, value, True) for span in _occurrences(answer, result, r"\w+")]
    return found


def has_own_words(answer: str, found: list[Paste]) -> bool:
    own, place = [], 0
    for start, end in sorted(each.span for each in found if each.raw):
        own.append(answer[place:start])
        place = max(place, end)
    rest = _FENCE.sub("", "\n".join([*own, answer[place:]]))
    return any(character.isalnum() for character in rest)
