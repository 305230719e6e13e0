"""Reads a SQLite file in a server's folder as rows, since its bytes differ from run to run."""

import hashlib
import json
import math
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from reflex_factory.envs.database import Rows, Table, read_table, row_changes
from reflex_factory.schemas.records import Change

HEADER = b"SQLite format 3\0"
LOGS = ("-wal", "-journal")
COMPANIONS = (*LOGS, "-shm")
# This has a row for each table, index, view and trigger. No user's table can have its name.
SCHEMA = "sqlite_schema"
SAMPLE_ROWS = 8
OBJECTS = "SELECT type, name, sql FROM sqlite_master WHERE substr(name, 1, 7) != 'sqlite_'"
COLUMNS = "SELECT name, dflt_value, pk FROM pragma_table_info(?) ORDER BY pk"
# The tables in which FTS and R*Tree keep their indexes end in these.
SHADOWS = re.compile(
    r"(.+)_(config|content|data|docsize|idx|node|parent|rowid|segdir|segments|stat)"
)
SQL_WORD = re.compile(
    r"""--[^\n]*|/\*.*?\*/|('(?:[^']|'')*')|["`\[]([^"`\]]*)["`\]]|(\w+|\S)""", re.DOTALL
)
LITERAL = re.compile(r"[+-]?\d+(\.\d+)?|'([^']|'')*'|true|false", re.IGNORECASE)
CLOCK_OR_RANDOM = re.compile(
    r"""^[^']*\bcurrent_(date|time|timestamp)\b|\(.*['"]now['"]|\b(random|randomblob)\s*\("""
    r"|\b(date|time|datetime|julianday|unixepoch)\s*\(\s*(\)|'subsec)|\bstrftime\s*\(\s*'[^']*'\s*\)",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class Database:
    """The rows and the schema of a SQLite file."""

    # This is the hash of the file and its journals.
    digest: bytes = b""
    tables: Rows = field(default_factory=dict)
    statements: dict[str, str] = field(default_factory=dict)
    # This holds each DEFAULT that is a plain value, by table and column.
    defaults: dict[tuple[str, str], Any] = field(default_factory=dict)
    # The DEFAULT of these tables' columns is a clock or a random value.
    volatile: set[tuple[str, str]] = field(default_factory=set)


NO_DATABASE = Database()


def _normalized_sql(sql: str) -> str:
    """Return SQL without the case, spacing, comments and quoting that SQLite keeps as typed."""
    words = (text or (name or word).lower() for text, name, word in SQL_WORD.findall(sql))
    return " ".join(filter(None, words))


def _read(db: sqlite3.Connection, digest: bytes) -> Database:
    """Return the tables and schema of an open database, without virtual tables' indexes."""
    db.text_factory = partial(str, encoding="utf-8", errors="backslashreplace")
    found, objects = Database(digest), db.execute(OBJECTS).fetchall()
    for _, name, sql in objects:
        if sql.upper().startswith("CREATE VIRTUAL"):
            # Without its extension it cannot be read, and its shadow tables stand for it.
            with suppress(sqlite3.OperationalError):
                found.tables[name] = read_table(db, name)
    virtual, schema = set(found.tables), Table(["name", "sql"], {})
    for kind, name, sql in objects:
        if (shadow := SHADOWS.fullmatch(name)) and shadow[1] in virtual and kind == "table":
            continue
        found.statements[name] = sql
        schema.rows[kind, name.lower()] = (name, _normalized_sql(sql))
        if kind == "table" and not sql.upper().startswith("CREATE VIRTUAL"):
            columns = db.execute(COLUMNS, (name,)).fetchall()
            # A REPLACE or a VACUUM gives a row another rowid, and leaves its key.
            found.tables[name] = read_table(db, name, [column for column, _, pk in columns if pk])
            for column, default, _ in columns:
                if LITERAL.fullmatch(default or ""):
                    found.defaults[name, column] = db.execute(f"SELECT {default}").fetchone()[0]
                elif CLOCK_OR_RANDOM.search(default or ""):
                    found.volatile.add((name, column))
    if version := db.execute("PRAGMA user_version").fetchone()[0]:
        schema.rows["user_version"] = ("user_version", f"pragma user_version = {version}")
    found.tables[SCHEMA] = schema
    return found


def read_database(path: Path, earlier: object = None) -> Database | None:
    """Return a SQLite file's contents, `earlier` if its bytes are the same, or None if damaged.

    A copy is read, which no lock holds and which SQLite may alter.
    """
    with tempfile.TemporaryDirectory(prefix="reflex-factory-") as scratch:
        copy, digest = Path(scratch) / "copy", b""
        for ending in ("", *LOGS):
            with suppress(FileNotFoundError):
                copied = Path(shutil.copyfile(f"{path}{ending}", f"{copy}{ending}"))
                digest += hashlib.sha256(copied.read_bytes()).digest()
        if isinstance(earlier, Database) and earlier.digest == digest:
            return earlier
        try:
            with closing(sqlite3.connect(copy)) as db:
                return _read(db, digest)
        except (sqlite3.Error, UnicodeDecodeError):
            return None


def _storable(value: Any) -> Any:
    """Return a value that JSON can hold: a blob's hash, or an infinity as text."""
    if isinstance(value, bytes):
        return f"blob {hashlib.sha256(value).hexdigest()}"
    return str(value) if isinstance(value, float) and math.isinf(value) else value


def _altered(name: str, old: Table, after: Database) -> Table:
    """Return the old rows as an ALTER TABLE alone would leave them, so that it is one change."""
    columns = after.tables[name].columns
    if len(columns) == len(old.columns) and set(columns) != set(old.columns):
        return Table(columns, old.rows)
    if columns == old.columns:
        return old
    added = {column: after.defaults.get((name, column)) for column in columns}
    rows = ((key, added | old.values(key)) for key in old.rows)
    return Table(columns, {key: tuple(row[column] for column in columns) for key, row in rows})


def database_changes(
    file: str, before: Database, after: Database, steady: Callable[[str], str]
) -> list[Change]:
    """Return the rows that differ, in tables named FILE:TABLE, with `steady` applied to values."""

    def comparable(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(comparable, value))
        if isinstance(value, int):
            return value if (text := steady(str(value))) == str(value) else text
        return steady(value) if isinstance(value, str) else _storable(value)

    if before is after:
        return []
    # A dropped table is one change, to the schema.
    old = {
        f"{file}:{name}": _altered(name, table, after)
        for name, table in before.tables.items()
        if name in after.tables
    }
    return row_changes(
        old, {f"{file}:{name}": table for name, table in after.tables.items()}, comparable
    )


def samples(file: str, database: Database) -> dict[str, str]:
    """Return each table's definition and first rows as text, by FILE:TABLE."""
    found = {}
    for name, table in database.tables.items():
        if name != SCHEMA:
            rows = [table.values(key) for key in islice(table.rows, SAMPLE_ROWS)]
            lines = [json.dumps(row, ensure_ascii=False, default=_storable) for row in rows]
            found[f"{file}:{name}"] = "\n".join([database.statements[name], *lines])
    return found
