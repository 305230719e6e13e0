"""Keeps an in-memory SQLite database, and reads and restores how it differs from its start."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import Change
from reflex_factory.store.text import read_text, shown

MOST_KNOWN_STATES = 64
TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"


class Table(NamedTuple):
    """The contents of one table."""

    columns: list[str]
    # The key is the primary key, or else the rowid, which then follows the row's columns.
    rows: dict[Any, tuple[Any, ...]]

    def values(self, key: Any) -> dict[str, Any]:
        """Return a row by column name, or an empty mapping if there is no such row."""
        return dict(zip(self.columns, self.rows.get(key, ()), strict=False))


Rows = dict[str, Table]
EMPTY = Table([], {})


def _as_dict(cursor: sqlite3.Cursor, row: tuple[Any, ...]) -> dict[str, Any]:
    return {column[0]: value for column, value in zip(cursor.description, row, strict=True)}


def quoted(name: str) -> str:
    """Return a name as an SQL identifier."""
    return '"' + name.replace('"', '""') + '"'


def _connect() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.row_factory = _as_dict
    db.execute("PRAGMA foreign_keys = ON")
    return db


def read_table(db: sqlite3.Connection, table: str, key: Sequence[str] = ()) -> Table:
    """Return a table's rows by their `key` columns, or by rowid if there is no usable key.

    Rows are tuples, which are quicker than mappings, since every verdict reads them all.
    """
    cursor = db.cursor()
    cursor.row_factory = None
    found = cursor.execute(f"SELECT *{'' if key else ', _rowid_'} FROM {quoted(table)}").fetchall()
    columns = [column[0] for column in cursor.description]
    key_of = itemgetter(*map(columns.index, key)) if key else itemgetter(-1)
    rows = {key_of(row): row for row in found}
    # A primary key may hold NULL many times over.
    if key and len(rows) < len(found):
        return read_table(db, table)
    return Table(columns if key else columns[:-1], rows)


def _all_tables(db: sqlite3.Connection) -> Rows:
    return {table["name"]: read_table(db, table["name"]) for table in db.execute(TABLES).fetchall()}


def _row_number(key: Any) -> int:
    """Return a whole number for a row's key, small enough that JSON holds it exactly."""
    if isinstance(key, int):
        return key
    return int.from_bytes(hashlib.sha256(repr(key).encode()).digest()[:6])


def row_changes(
    before: Rows, after: Rows, steady: Callable[[Any], Any] = lambda value: value
) -> list[Change]:
    """Return the deletions, inserts and updates that turn `before` into `after`.

    `steady` takes out of a value what belongs to one run alone, such as a fresh id. It may be slow,
    so it sees only the values that differ.
    """
    changes = [
        Change(table=table, operation="delete", row=row)
        for table, old_table in before.items()
        for row in sorted(
            map(_row_number, old_table.rows.keys() - after.get(table, EMPTY).rows.keys())
        )
    ]
    for table, new_table in after.items():
        old_table = before.get(table, EMPTY)
        for key in (
            key for key, cells in new_table.rows.items() if old_table.rows.get(key) != cells
        ):
            old = old_table.values(key)
            changed = {
                column: steady(value)
                for column, value in new_table.values(key).items()
                if column not in old
                or (old[column] != value and steady(old[column]) != steady(value))
            }
            if changed:
                operation: Any = "update" if old else "insert"
                row = _row_number(key if old else steady(key))
                changes.append(Change(table=table, operation=operation, row=row, values=changed))
    return changes


class InitialState:
    """The database that a database.sql creates, of which each episode gets a copy."""

    def __init__(self, script: Path) -> None:
        self._known_changes: dict[bytes, list[Change]] = {}
        db = _connect()
        statement, start = "", 1
        lines = read_text(script).splitlines(keepends=True)
        try:
            # Statements run one at a time, so that an error can name its line.
            for number, line in enumerate(lines, start=1):
                start = start if statement.strip() else number
                statement += line
                if number == len(lines) or (";" in line and sqlite3.complete_statement(statement)):
                    db.executescript(statement)
                    statement = ""
        except (sqlite3.Error, ValueError) as error:
            raise FactoryError(
                f"{shown(script)}:{start}: {error}. Correct that statement."
            ) from error
        try:
            self._rows = _all_tables(db)
            self._image = db.serialize()
        except sqlite3.Error as error:
            raise FactoryError(
                f"{shown(script)} must create at least one table, and none WITHOUT ROWID ({error})."
            ) from error

    def connect(self) -> sqlite3.Connection:
        """Return a fresh copy of the initial database."""
        db = _connect()
        db.deserialize(self._image)
        return db

    def changes(self, db: sqlite3.Connection) -> list[Change]:
        """Return how a database differs from the initial one.

        Many episodes leave the very same bytes, so the answer is cached by their hash.
        """
        image = hashlib.sha1(db.serialize(), usedforsecurity=False).digest()
        if image not in self._known_changes:
            if len(self._known_changes) == MOST_KNOWN_STATES:
                self._known_changes.clear()
            self._known_changes[image] = row_changes(self._rows, _all_tables(db))
        return list(self._known_changes[image])

    def connect_with(self, changes: list[Change]) -> sqlite3.Connection:
        """Return a fresh copy of the initial database with these changes applied."""
        db = self.connect()
        # The changes already hold whatever triggers and cascades did.
        db.execute("PRAGMA foreign_keys = OFF")
        triggers = db.execute(
            "SELECT name, sql FROM sqlite_master WHERE type = 'trigger'"
        ).fetchall()
        for trigger in triggers:
            db.execute(f"DROP TRIGGER {quoted(trigger['name'])}")
        # All old rows go first, since rows may have swapped a unique value.
        for change in changes:
            db.execute(f"DELETE FROM {quoted(change.table)} WHERE rowid = ?", (change.row,))
        for change in changes:
            if change.operation != "delete":
                self._insert(db, change)
        for trigger in triggers:
            db.execute(trigger["sql"])
        db.commit()
        db.execute("PRAGMA foreign_keys = ON")
        return db

    def _insert(self, db: sqlite3.Connection, change: Change) -> None:
        """Insert the row of a change. Columns that did not change get their initial values."""
        row = self._rows.get(change.table, EMPTY).values(change.row) | change.values
        # This pragma leaves out generated columns, which cannot be written.
        stored = db.execute("SELECT name FROM pragma_table_info(?)", (change.table,)).fetchall()
        names = [column["name"] for column in stored]
        db.execute(
            f"INSERT INTO {quoted(change.table)} (rowid, {', '.join(map(quoted, names))}) "
            f"VALUES (?{', ?' * len(names)})",
            (change.row, *(row[name] for name in names)),
        )
