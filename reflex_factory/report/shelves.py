"""Records as script files, which a page that is opened from disk may load and may not fetch.

A record is known by its number. The list of a shelf needs only its index, and one record only
its chunk, so a page stays quick however many there are.
"""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

PER_CHUNK = 250
LONGEST_CELL = 160


class Shelf:
    def __init__(self, folder: Path, name: str) -> None:
        self.count = 0
        self._folder = folder
        self._name = name
        self._chunk: list[Any] = []
        # Each column's distinct texts, and which of them each record has.
        self._texts: dict[str, dict[str, int]] = defaultdict(dict)
        self._cells: dict[str, list[int]] = defaultdict(list)

    def numbered(self, ids: list[str]) -> dict[str, int]:
        """The numbers that these will get, if they are added next."""
        return {name: number for number, name in enumerate(ids, start=self.count)}

    def add(self, record: dict[str, Any], **cells: str) -> None:
        for column, text in cells.items():
            texts = self._texts[column]
            cell = text[:LONGEST_CELL] + "…" * (len(text) > LONGEST_CELL)
            self._cells[column].append(texts.setdefault(cell, len(texts)))
        self._chunk.append(record)
        self.count += 1
        if len(self._chunk) == PER_CHUNK:
            self._flush()

    def _write(self, part: object, value: Any) -> None:
        name = f"{self._name}-{part}"
        text = json.dumps(value, separators=(",", ":"), default=to_jsonable_python)
        # As a string, so that the browser parses it as data and never as code.
        (self._folder / f"{name}.js").write_text(
            f"receive({json.dumps(name)},{json.dumps(text)})\n"
        )

    def _flush(self) -> None:
        if self._chunk:
            self._write((self.count - 1) // PER_CHUNK, self._chunk)
            self._chunk = []

    def close(self) -> None:
        self._flush()
        columns = {
            name: {"texts": list(self._texts[name]), "cells": cells}
            for name, cells in self._cells.items()
        }
        self._write("index", {"count": self.count, "columns": columns})
