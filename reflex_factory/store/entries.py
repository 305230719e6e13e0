"""Streams the records of other people's data files: JSON, JSON Lines, Parquet or CSV."""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any

from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.json_stream import LONGEST_RECORD, BrokenError, JsonStream, cause_of
from reflex_factory.store.text import NOT_UTF8, encoding_of, shown

LINES_SNIFFED = 4
SNIFFED_LENGTH = 4 << 20
# Bytes that cannot be decoded are read as surrogates, and no text file holds a NUL.
UNDECODED = re.compile("[\0\udc80-\udcff]")
CSV_NAME = re.compile(r"\.[ct]sv([._-][\d-]+)?(\.gz)?$", re.IGNORECASE)
CSV_HEADER = re.compile(r'[^\s,;][,;\t]"?\w')


@dataclass(frozen=True)
class Entry:
    """One record of a data file, or the reason why it cannot be read.

    `where` is FILE:LINE, or FILE#NUMBER. A line that is not JSON has a `problem`, and its text as
    the `value`.
    """

    where: str
    value: Any = None
    problem: str | None = None
    # These are the other fields of the document that holds the record.
    header: dict[str, Any] = field(default_factory=dict)


def _open_text(path: Path, errors: str) -> io.TextIOWrapper:
    """Open a file as text, whether or not it is compressed with gzip."""
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    raw: Any = gzip.open(path) if zipped else path.open("rb")  # noqa: SIM115
    return io.TextIOWrapper(raw, encoding=encoding_of(raw.peek(4)), errors=errors)


def _parse_line(where: str, text: str) -> Entry:
    """Return the record on one line of JSON Lines, or the reason why it is none."""
    if UNDECODED.search(text):
        return Entry(where, problem=NOT_UTF8)
    try:
        # Files that were joined together keep their byte order marks.
        return Entry(where, json.loads(text.lstrip("\ufeff")))
    except (ValueError, RecursionError) as error:
        return Entry(where, text, problem=cause_of(error))


def _has_a_record_per_line(file: io.TextIOWrapper) -> bool:
    """Return whether the file is JSON Lines rather than one document, going by its first lines."""
    lines: list[str] = []
    while len(lines) < LINES_SNIFFED and (line := file.readline(SNIFFED_LENGTH)):
        if len(line) == SNIFFED_LENGTH:
            return bool(lines) and _parse_line("", lines[0]).problem is None
        if line.strip():
            lines.append(line.rstrip())
    if lines and not lines[0].lstrip().startswith(("[", "{")):
        # A console exporter's indented records may follow the program's own output.
        following = [*lines, *file.read(SNIFFED_LENGTH).splitlines()]
        return "{" not in following or any(line.startswith('{"') for line in following)
    whole = [line for line in lines if line[0] in "[{" and _parse_line("", line).problem is None]
    if len(whole) != 1:
        return len(whole) > 1
    if len(lines) == 1:
        return lines[0].startswith("{")
    # The last item of a list has no comma, and so can look like a record's line.
    return lines[0] in whole or not (lines[0].startswith("[") or lines[0].endswith("["))


def _unwrapped(entry: Entry, containers: Collection[str]) -> Iterator[Entry]:
    """Yield the records in the entry's lists named by `containers`, or else the entry itself."""
    record = entry.value if isinstance(entry.value, dict) else {}
    lists = [record[key] for key in containers if isinstance(record.get(key), list)]
    if not lists:
        yield entry
    for item in (item for items in lists for item in items):
        yield from _unwrapped(Entry(entry.where, item, header=record), containers)


def _json_lines(file: io.TextIOWrapper, name: str) -> Iterator[Entry]:
    """Yield an entry for each line that is not blank. A line that is too long is a problem."""
    number = 0
    while line := file.readline(LONGEST_RECORD):
        number += 1
        if len(line) == LONGEST_RECORD:
            while line and not line.endswith("\n"):
                line = file.readline(LONGEST_RECORD)
            yield Entry(f"{name}:{number}", problem="a record is longer than 32 MB")
        elif line.strip():
            yield _parse_line(f"{name}:{number}", line)


def _json_entries(path: Path, containers: Collection[str], errors: str) -> Iterator[Entry]:
    """Yield the records of a JSON or JSON Lines file."""
    name = shown(path)
    with _open_text(path, "replace") as file:
        by_line = _has_a_record_per_line(file)
    with _open_text(path, errors if by_line else "strict") as file:
        if by_line:
            for entry in _json_lines(file, name):
                yield from _unwrapped(entry, containers)
            return
        for number, (value, header) in enumerate(JsonStream(file, containers), start=1):
            if isinstance(value, BrokenError):
                yield Entry(f"{name}:{value.line}", problem=value.cause)
            else:
                yield from _unwrapped(Entry(f"{name}#{number}", value, header=header), containers)


def _csv_entries(path: Path, errors: str) -> Iterator[Entry]:
    """Yield each row by the names in the header, with None for an empty cell."""
    csv.field_size_limit(LONGEST_RECORD)
    with _open_text(path, errors) as file:
        # A title above the header has no delimiter, or nothing but delimiters after it.
        header = next((line for line in file if CSV_HEADER.search(line)), "")
    with _open_text(path, errors) as file:
        rows = csv.reader(file, delimiter=max(",;\t", key=header.count), strict=True)
        names: list[str] = []
        while True:
            where = f"{shown(path)}:{rows.line_num + 1}"
            try:
                cells = [cell.strip() for cell in next(rows)]
            except StopIteration:
                return
            except csv.Error as error:
                yield Entry(where, problem=f"not CSV: {error}")
                continue
            if not names:
                names = cells if sum(map(bool, cells)) > 1 or not header else []
            elif UNDECODED.search("".join(cells)):
                yield Entry(where, problem=NOT_UTF8)
            elif any(cells[len(names) :]):
                yield Entry(where, problem="a row has more cells than the header")
            elif any(cells) and cells != names:
                yield Entry(
                    where, {name: cell or None for name, cell in zip_longest(names, cells) if name}
                )


def _parquet_entries(path: Path) -> Iterator[Entry]:
    """Yield each row of a Parquet file. A damaged file raises OSError."""
    # The proxy reads skills with this module, and the base install has no pyarrow.
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        batches = pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False).iter_batches(64)
        rows = (row for batch in batches for row in batch.to_pylist())
        for number, row in enumerate(rows, start=1):
            yield Entry(f"{shown(path)}#{number}", row)
    except pa.ArrowException as error:
        raise OSError(str(error)) from error


def read_entries(
    path: Path, containers: Collection[str] = (), *, any_bytes: bool = False, with_csv: bool = False
) -> Iterator[Entry]:
    """Yield the records of a file, without holding all of it in memory.

    `containers` are the keys under which a document may list its records. With `any_bytes`, a line
    that is not UTF-8 is yielded as a problem, where it would otherwise fail the whole file.
    """
    errors = "surrogateescape" if any_bytes else "strict"
    try:
        if with_csv and CSV_NAME.search(path.name):
            yield from _csv_entries(path, errors)
        elif path.suffix.lower() == ".parquet":
            yield from _parquet_entries(path)
        else:
            yield from _json_entries(path, containers, errors)
    except UnicodeError as error:
        raise FactoryError(f"{shown(path)} is {NOT_UTF8}.") from error
    except (OSError, EOFError, RecursionError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise FactoryError(f"{shown(path)} cannot be read: {cause}. Check the file.") from error
