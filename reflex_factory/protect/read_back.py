"""Whether a read shows a write."""

import re
from dataclasses import dataclass
from typing import Any, Literal, Self

from reflex_factory.envs.mentions import states
from reflex_factory.envs.results import scalars
from reflex_factory.schemas.messages import ToolCall
from reflex_factory.store.hashing import digest

STATEMENT = re.compile(r"\s*(insert\s+(or\s+\w+\s+)?into|update\s+\S+\s+set)\b", re.IGNORECASE)
LITERAL = re.compile(r"'((?:[^']|'')*)'|(?<!\w)(-?\d+(?:\.\d+)?)\b")
Shown = Literal["found", "missing", "unclear"]


def _stored(value: Any) -> list[str]:
    """What a read can show of an argument. Of a statement, that is its literals."""
    if isinstance(value, dict | list):
        return [str(each) for each in scalars(value)]
    literals = LITERAL.findall(str(value)) if STATEMENT.match(str(value)) else []
    return [text.replace("''", "'") or number for text, number in literals] or [str(value)]


def entries_of(write: ToolCall, read: ToolCall, result: str) -> list[str]:
    """The parts of a read's result that show the write's values."""
    # The read was asked about some of the write's values; it must show the others.
    others = [value for value in write.arguments.values() if value not in read.arguments.values()]
    values = [each for value in others or write.arguments.values() for each in _stored(value)]
    records = re.split(r"[{};]", result)
    # Among several records, values that are spread over them belong to other writes.
    parts = records if sum(map(bool, map(str.strip, records))) > 1 else [result]
    return [
        part.strip() for part in parts if all(states(part, value, loosely=True) for value in values)
    ]


def _in_any_order(result: str) -> str:
    return digest(sorted(part.strip(" ,[]") for part in re.split(r"[{};\n]", result)))


@dataclass(frozen=True)
class Baseline:
    """What a read gave before a write. An equal record may have been there already."""

    read: ToolCall
    # None if that read failed.
    whole: str | None
    entries: tuple[str, ...]

    @classmethod
    def of(cls, write: ToolCall, read: ToolCall, result: str | None) -> Self:
        if result is None:
            return cls(read, None, ())
        return cls(read, _in_any_order(result), tuple(map(digest, entries_of(write, read, result))))

    def shows(self, write: ToolCall, result: str, earlier: list[ToolCall]) -> tuple[Shown, str]:
        """With the new entry. `earlier` are calls to the same tool that are known to have run."""
        if _in_any_order(result) == self.whole:
            return "missing", ""
        entries = entries_of(write, self.read, result)
        if self.whole and len(entries) > len(self.entries):
            new = [each for each in entries if digest(each) not in self.entries]
            return "found", min(new or entries, key=len)
        # The change may be another's. Absent values prove something only if this read shows values.
        lists_them = any(entries_of(each, self.read, result) for each in earlier if each != write)
        lists_them |= self.whole is None and result.strip() == "[]"
        return "missing" if lists_them and not entries and not self.entries else "unclear", ""
