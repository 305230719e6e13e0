"""Finds the part of a read's result that shows a write, for a skill to quote."""

import re
from typing import Any

from reflex_factory.envs.results import scalars
from reflex_factory.schemas.messages import ToolCall
from reflex_factory.verdicts.facts.mentions import states

STATEMENT = re.compile(r"\s*(insert\s+(or\s+\w+\s+)?into|update\s+\S+\s+set)\b", re.IGNORECASE)
LITERAL = re.compile(r"'((?:[^']|'')*)'|(?<!\w)(-?\d+(?:\.\d+)?)\b")


def _visible_values(value: Any) -> list[str]:
    """Return the values that a read could show of an argument. For SQL, those are its literals."""
    if isinstance(value, dict | list):
        return [str(scalar) for scalar in scalars(value)]
    literals = LITERAL.findall(str(value)) if STATEMENT.match(str(value)) else []
    return [text.replace("''", "'") or number for text, number in literals] or [str(value)]


def entries_of(write: ToolCall, read: ToolCall, result: str) -> list[str]:
    """Return the parts of a read's result that show the write's values."""
    # The read was asked about some of the write's values; it must show the others.
    others = [value for value in write.arguments.values() if value not in read.arguments.values()]
    values = [
        text for value in others or write.arguments.values() for text in _visible_values(value)
    ]
    records = re.split(r"[{};]", result)
    # Among several records, values that are spread over them belong to other writes.
    parts = records if len([record for record in records if record.strip()]) > 1 else [result]
    return [
        part.strip() for part in parts if all(states(part, value, loosely=True) for value in values)
    ]
