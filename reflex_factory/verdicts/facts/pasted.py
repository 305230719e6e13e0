"""Parses the records in a tool's result, and finds the parts of an answer that repeat them."""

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
    """A part of an answer that is raw data or a repeated result."""

    span: TextRange
    # This is a list or a dict, or else the text of the result.
    value: Any
    # Whether it is a result as it came, and not a part that the agent chose.
    raw: bool


def _children(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return list(value) if isinstance(value, list | tuple) else []


def _is_shallow(value: Any) -> bool:
    level = [value]
    for _ in range(_DEEPEST):
        if not (level := [child for node in level for child in _children(node)]):
            return True
    return False


def parsed(text: str) -> Any:
    """Return the list or dict that `text` writes as JSON or as a Python repr, or None."""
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
    return value if isinstance(value, list | dict) and _is_shallow(value) else None


def records(value: Any, field: str = "") -> Iterator[dict[str, str]]:
    """Yield each record's plain values by field. An item of a plain list is its own record."""
    if isinstance(value, dict | tuple):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        record = {}
        for key, item in items:
            if isinstance(item, dict | list | tuple):
                yield from records(item, str(key))
            elif item is not None:
                record[str(key)] = str(item)
        yield record
    elif isinstance(value, list):
        for item in value:
            row = isinstance(item, list) and not any(map(_children, item))
            yield from records(tuple(item) if row else item, field)
    elif value is not None:
        yield {field: str(value)}


def _structures(answer: str) -> Iterator[tuple[TextRange, Any]]:
    """Yield the span and value of each outermost list or dict in the answer."""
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


def _comparable(value: Any) -> Any:
    """Return a hashable form of `value` that stays equal when it is serialised again."""
    if isinstance(value, dict):
        return frozenset((str(key), _comparable(item)) for key, item in value.items())
    return tuple(map(_comparable, value)) if isinstance(value, list | tuple) else str(value)


def _is_raw(value: Any, results: set[Any]) -> bool:
    """Return whether a value is one of the results, or is made up only of them."""
    children = _children(value)
    return _comparable(value) in results or (
        bool(children) and all(_is_raw(child, results) for child in children)
    )


def _occurrences(answer: str, result: str, token: str) -> Iterator[TextRange]:
    """Yield the spans where the answer repeats the result's tokens, whatever is between them."""
    wanted = re.findall(token, result)
    if not wanted or wanted[0] not in answer or wanted[-1] not in answer:
        return
    tokens = list(re.finditer(token, answer))
    needle, text = f" {' '.join(wanted)} ", f" {' '.join(match[0] for match in tokens)} "
    place = index = 0
    while (found := text.find(needle, place)) >= 0:
        index += text.count(" ", place, found)
        yield tokens[index].start(), tokens[index + len(wanted) - 1].end()
        index, place = index + len(wanted), found + len(needle) - 1


def pastes(answer: str, results: list[str]) -> list[Paste]:
    """Return every list or dict in the answer, and every result repeated in another layout."""
    values = {result: parsed(result) for result in results}
    structures = list(_structures(answer))
    wholes = set()
    for result, value in values.items() if structures else ():
        inner = [child for child in _children(value) if isinstance(child, list) and child]
        wholes |= {_comparable(result if value is None else value), *map(_comparable, inner)}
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
    """Return whether the answer has any letter or digit outside the raw results it pastes."""
    own, place = [], 0
    for start, end in sorted(paste.span for paste in found if paste.raw):
        own.append(answer[place:start])
        place = max(place, end)
    rest = _FENCE.sub("", "\n".join([*own, answer[place:]]))
    return any(character.isalnum() for character in rest)
