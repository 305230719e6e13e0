"""Streams the records of other people's data files: JSON, JSON Lines or Parquet."""

import codecs
import gzip
import io
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.user_files import shown


@dataclass(frozen=True)
class Entry:
    """`where` is FILE:LINE, or FILE#NUMBER. A line that is not JSON has a `problem`."""

    where: str
    value: Any = None
    problem: str | None = None


def _text(path: Path) -> io.TextIOWrapper:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    raw: Any = gzip.open(path) if zipped else path.open("rb")  # noqa: SIM115
    wide = raw.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return io.TextIOWrapper(raw, encoding="utf-16" if wide else "utf-8-sig")


def _line(where: str, text: str) -> Entry:
    try:
        return Entry(where, json.loads(text))
    except (ValueError, RecursionError) as error:
        return Entry(where, problem=f"not JSON: {getattr(error, 'msg', 'nested too deeply')}")


def _json_entries(path: Path) -> Iterator[Entry]:
    name = shown(path)
    with _text(path) as file:
        lines = ((number, line) for number, line in enumerate(file, start=1) if line.strip())
        number, first = next(lines, (0, ""))
        if first.lstrip().startswith("[") or first.strip() == "{":
            try:
                document = json.loads("\n" * (number - 1) + first + file.read())
            except json.JSONDecodeError as error:
                raise FactoryError(
                    f"{name}:{error.lineno}: not JSON: {error.msg}. Give one JSON list, or one "
                    "record on each line."
                ) from error
            values = document if isinstance(document, list) else [document]
            yield from (Entry(f"{name}#{n}", value) for n, value in enumerate(values, start=1))
        elif first:
            yield from (_line(f"{name}:{n}", line) for n, line in chain([(number, first)], lines))


def read_entries(path: Path) -> Iterator[Entry]:
    try:
        if path.suffix.lower() == ".parquet":
            batches = pq.ParquetFile(path).iter_batches(256)
            values = (value for batch in batches for value in batch.to_pylist())
            yield from (Entry(f"{shown(path)}#{n}", each) for n, each in enumerate(values, start=1))
        else:
            yield from _json_entries(path)
    except UnicodeError as error:
        raise FactoryError(f"{shown(path)} is not UTF-8. Save the file as UTF-8.") from error
    except (OSError, EOFError, RecursionError, zlib.error, pa.ArrowException) as error:
        cause = getattr(error, "strerror", None) or error
        raise FactoryError(f"{shown(path)} cannot be read: {cause}. Check the file.") from error
