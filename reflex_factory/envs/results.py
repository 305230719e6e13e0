"""Reads a tool's result as a tree of values, for the code that corrupts or checks results."""

import ast
import json
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from reflex_factory.store.hashing import unit

# This matches a number in text that is no part of an id, a date, a time or a version.
QUANTITY = re.compile(r"(?<![\w.:/,-])\d{1,18}(?:\.\d+)?(?![\w:/-]|[.,]\d)")
# These match flat records side by side, as JSON or as Python prints them.
_RECORD = r"""\{(?:[^{}"']|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')*+\}"""
RECORDS = re.compile(rf"(?<=\[)\s*{_RECORD}(?:,\s*{_RECORD})+")
# A route is the keys and indexes that lead to a value.
Route = tuple[str | int, ...]
# This many characters are more than most models can be shown, and take long to grade.
LONGEST_RESULT = 200_000


def shortened(text: str, whole: int = 0) -> str:
    """Return the text cut to the longest allowed, with a note.

    `whole` is its length before any cut.
    """
    if len(text) <= LONGEST_RESULT:
        return text
    return (
        f"{text[:LONGEST_RESULT]}\n[Cut off: it has {whole or len(text)} characters. Ask for less.]"
    )


def structured(text: str) -> Any:
    """Return the JSON object or list in `text`, or None."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict | list) else None


def literal(text: str) -> Any:
    """Return the object or list in `text`, written as JSON or as Python prints it, or None."""
    if (value := structured(text)) is not None or not text.startswith(("[", "{")):
        return value
    try:
        return json.loads(json.dumps(ast.literal_eval(text), default=str))
    except (ValueError, SyntaxError, TypeError, RecursionError):
        return None


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def nodes(value: Any, route: Route = ()) -> Iterator[tuple[Route, Any]]:
    """Yield every value in the tree, containers included, after the keys that lead to it."""
    yield route, value
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from nodes(value[key], (*route, key))


def scalars(value: Any) -> list[Any]:
    """Return the leaves of the tree."""
    return [node for _, node in nodes(value) if not isinstance(node, dict | list)]


def written_like(value: Any, original: str) -> str:
    """Return `value` as JSON in the layout of `original`, so that the layout gives nothing away."""
    before = json.loads(original)
    layouts: list[dict[str, Any]] = [{}, {"separators": (",", ":")}, {"indent": 2}, {"indent": 4}]
    styles: list[dict[str, Any]] = [
        layout | {"ensure_ascii": escaped} for layout in layouts for escaped in (False, True)
    ]
    style = next(
        (option for option in styles if json.dumps(before, **option) == original), styles[0]
    )
    return json.dumps(value, **style)


def in_mixed_order(text: str, key: object) -> str:
    """Return the text with each list of records shuffled, seeded by `key`, and its layout kept."""

    def mixed(run: re.Match[str]) -> str:
        records = iter(sorted(re.findall(_RECORD, run[0]), key=lambda record: unit(key, record)))
        return re.sub(_RECORD, lambda _: next(records), run[0])

    return RECORDS.sub(mixed, text)


def _character_class(letter: str) -> str:
    if letter.isdigit():
        return "9"
    return "A" if letter.isupper() else "a" if letter.isalpha() else letter


def form_of(text: str) -> str:
    """Return the pattern of a text's characters: AB-12 and X-7 are both "A-9".

    Prose and long patterns give only their first character's class, as in "A...".
    """
    form = "".join(mark for mark, _ in groupby(text, _character_class))
    return f"{form[0]}..." if " " in form.strip() or len(form) > 12 else form
