"""Streams the records of other people's data files: JSON, JSON Lines or Parquet."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.json_stream import LONGEST_RECORD, BrokenError, JsonStream, cause_of
from reflex_factory.store.user_files import shown

LINES_SNIFFED = 4
SNIFFED_LENGTH = 4 << 20
UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class Entry:
    """`where` is FILE:LINE, or FILE#NUMBER. What is not JSON has a `problem`, and its text."""

    where: str
    value: Any = None
    problem: str | None = None
    # The other fields of the document that holds it.
    header: dict[str, Any] = field(default_factory=dict)


def _text(path: Path, errors: str) -> io.TextIOWrapper:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    raw: Any = gzip.open(path) if zipped else path.open("rb")  # noqa: SIM115
    wide = raw.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return io.TextIOWrapper(raw, encoding="utf-16" if wide else "utf-8-sig", errors=errors)


def _line(where: str, text: str) -> Entry:
    if UNDECODED.search(text):
        return Entry(where, problem="not UTF-8. Save the file as UTF-8")
    try:
        # Files that were joined together keep their byte-order marks.
        return Entry(where, json.loads(text.lstrip("\ufeff")))
    except (ValueError, RecursionError) as error:
        return Entry(where, text, problem=cause_of(error))


def _has_a_record_per_line(file: io.TextIOWrapper) -> bool:
    lines: list[str] = []
    while len(lines) < LINES_SNIFFED and (line := file.readline(SNIFFED_LENGTH)):
        if len(line) == SNIFFED_LENGTH:
            return bool(lines) and _line("", lines[0]).problem is None
        lines += [line.rstrip()] * bool(line.strip())
    if lines and not lines[0].lstrip().startswith(("[", "{")):
        return True
    whole = [line for line in lines if line[0] in "[{" and _line("", line).problem is None]
    if len(whole) != 1:
        return len(whole) > 1
    if len(lines) == 1:
        return lines[0].startswith("{")
    # The last item of a list has no comma, and so can look like a record's line.
    return lines[0] in whole or not (lines[0].startswith("[") or lines[0].endswith("["))


def _unwrapped(entry: Entry, containers: Collection[str]) -> Iterator[Entry]:
    record = entry.value if isinstance(entry.value, dict) else {}
    lists = [record[key] for key in containers if isinstance(record.get(key), list)]
    if not lists:
        yield entry
    for item in (item for items in lists for item in items):
        yield from _unwrapped(Entry(entry.where, item, header=record), containers)


def _json_lines(file: io.TextIOWrapper, name: str) -> Iterator[Entry]:
    number = 0
    while line := file.readline(LONGEST_RECORD):
        number += 1
        if len(line) == LONGEST_RECORD:
            while line and not line.endswith("\n"):
                line = file.readline(LONGEST_RECORD)
            yield Entry(f"{name}:{number}", problem="a record is longer than 32 MB")
        elif line.strip():
            yield _line(f"{name}:{number}", line)


def _json_entries(path: Path, containers: Collection[str], errors: str) -> Iterator[Entry]:
    name = shown(path)
    with _text(path, "replace") as file:
        by_line = _has_a_record_per_line(file)
    with _text(path, errors if by_line else "strict") as file:
        if by_line:
            for entry in _json_lines(file, name):
                yield from _unwrapped(entry, containers)
            return
        for number, (value, header) in enumerate(JsonStream(file, containers), start=1):
            if isinstance(value, BrokenError):
                yield Entry(f"{name}:{value.line}", problem=value.cause)
            else:
                yield from _unwrapped(Entry(f"{name}#{number}", value, header=header), containers)


def read_entries(
    path: Path, containers: Collection[str] = (), *, any_bytes: bool = False
) -> Iterator[Entry]:
    """`containers` are the keys of lists of records. `any_bytes` skips lines that are not UTF-8."""
    try:
        if path.suffix.lower() == ".parquet":
            batches = pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False).iter_batches(64)
            values = (value for batch in batches for value in batch.to_pylist())
            yield from (Entry(f"{shown(path)}#{n}", each) for n, each in enumerate(values, start=1))
        else:
            yield from _json_entries(path, containers, "surrogateescape" if any_bytes else "strict")
    except UnicodeError as error:
        raise FactoryError(f"{shown(path)} is not UTF-8. Save the file as UTF-8.") from error
    except (OSError, EOFError, RecursionError, zlib.error, pa.ArrowException) as error:
        cause = getattr(error, "strerror", None) or error
        raise FactoryError(f"{shown(path)} cannot be read: {cause}. Check the file.") from error
