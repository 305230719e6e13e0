"""Reads the items of a JSON document one at a time, however large the document is.

Streaming parsers refuse the NaN that Python's own writers leave in logs, and cannot go on after a
broken item. So this walks the outer brackets, and hands each item to the standard decoder.
"""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, TextIO

CHUNK = 1 << 20
LONGEST_RECORD = 32 << 20
_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


@dataclass(eq=False)
class BrokenError(Exception):
    """A part of a document that is not valid JSON, with its line and the cause."""

    line: int
    cause: str


def cause_of(error: Exception) -> str:
    """Return a short description of an error from the JSON decoder."""
    deep = isinstance(error, RecursionError)
    return f"not JSON: {'nested too deeply' if deep else getattr(error, 'msg', error)}"


class JsonStream:
    """An iterable of the records in a JSON document.

    If the document is an object, `containers` are the keys whose lists hold the records.
    """

    def __init__(self, file: TextIO, containers: Collection[str]) -> None:
        self._file = file
        self._containers = containers
        self._text, self._at, self._lines_before = "", 0, 0

    def _more(self, amount: int = CHUNK) -> bool:
        """Read another chunk into the buffer, and return False at the end of the file."""
        chunk = self._file.read(amount)
        if chunk:
            # A little is kept, for the indentation of the item at hand.
            done = max(0, self._at - 80)
            self._lines_before += self._text.count("\n", 0, done)
            self._text, self._at = self._text[done:] + chunk, self._at - done
        return bool(chunk)

    def _broken(self, cause: str, at: int) -> BrokenError:
        """Return an error for the line that holds position `at` of the buffer."""
        return BrokenError(self._lines_before + self._text.count("\n", 0, at) + 1, cause)

    def _peek(self) -> str:
        """Skip white space and return the next character, which is empty at the end of the file."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._more():
                return self._text[self._at : self._at + 1]

    def _take(self, mark: str) -> bool:
        """Consume the next character if it is `mark`, and return whether it was."""
        found = self._peek() == mark
        if found:
            self._at += 1
        return found

    def _expect(self, mark: str) -> None:
        """Consume the next character, or raise if it is not `mark`."""
        if not self._take(mark):
            cause = f"Expecting '{mark}'" if self._peek() else "the file ends too soon"
            raise self._broken(f"not JSON: {cause}", self._at)

    def _value(self) -> Any:
        """Decode the next JSON value, and read more of the file for as long as it is incomplete."""
        self._peek()
        while True:
            buffered = len(self._text) - self._at
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except (ValueError, RecursionError) as error:
                at = getattr(error, "pos", self._at)
                is_incomplete = at > len(self._text) - 16 or "Unterminated" in str(error)
                if is_incomplete and buffered > LONGEST_RECORD:
                    raise self._broken("a record is longer than 32 MB", self._at) from None
                if not (is_incomplete and self._more(max(buffered, CHUNK))):
                    raise self._broken(cause_of(error), at) from None
            else:
                # A number may go on in the next chunk.
                if end < len(self._text) - 16 or buffered > LONGEST_RECORD or not self._more():
                    self._at = end
                    return value

    def _indent(self) -> str | None:
        """Return the indentation of the next item, or None if it does not start its line."""
        before = re.search(r"(?:\n|\A)([ \t]*)\Z", self._text[max(0, self._at - 80) : self._at])
        return before[1] if before else None

    def _skip_to_next(self, indent: str | None) -> bool:
        """Move to the next object with this indentation, and return whether there is one.

        Indentation is the only guide, since a broken item has no reliable end.
        """
        while indent is not None:
            found = self._text.find(f"\n{indent}{{", self._at)
            self._at = found + 1 if found >= 0 else max(self._at, len(self._text) - len(indent) - 2)
            if found >= 0 or not self._more():
                return found >= 0
        return False

    def _items(self, header: dict[str, Any], *, walk: bool) -> Iterator[tuple[Any, dict[str, Any]]]:
        """Yield each item of a list, or its error, with `header`.

        With `walk`, an item that is an object is streamed too, since it may hold lists of records.
        """
        self._expect("[")
        while not self._take("]"):
            indent = self._indent()
            try:
                if walk and self._peek() == "{":
                    yield from self._object()
                else:
                    yield self._value(), header
                if self._peek() != "]":
                    self._expect(",")
            except BrokenError as error:
                if not self._skip_to_next(indent):
                    raise
                yield error, header

    def _object(self) -> Iterator[tuple[Any, dict[str, Any]]]:
        """Yield the records in an object's containers, or the object itself if it has none."""
        fields: dict[str, Any] = {}
        opened = False
        self._expect("{")
        while not self._take("}"):
            key = str(self._value())
            self._expect(":")
            if key in self._containers and self._peek() == "[":
                opened = True
                yield from self._items(fields, walk=key.endswith(("Spans", "_spans")))
            else:
                fields[key] = self._value()
            if self._peek() != "}":
                self._expect(",")
        if not opened:
            yield fields, {}

    def __iter__(self) -> Iterator[tuple[Any, dict[str, Any]]]:
        """Yield each record or BrokenError, with the document's fields from before its list."""
        while first := self._peek():
            try:
                yield from self._items({}, walk=False) if first == "[" else self._object()
            except BrokenError as error:
                if first != "[" and self._skip_to_next(""):
                    yield error, {}
                    continue
                yield BrokenError(error.line, f"{error.cause}; nothing after it was read"), {}
                return
