"""An in-memory SQLite database that can say, and restore, how it differs from its start."""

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
    columns: list[str]
    # By primary key, or else by rowid, which then follows the row's columns.
    rows: dict[Any, tuple[Any, ...]]

    def values(self, key: Any) -> dict[str, Any]:
        return dict(zip(self.columns, self.rows.get(key, ()), strict=False))


Rows = dict[str, Table]
EMPTY = Table([], {})


def _as_dict(cursor: sqlite3.Cursor, row: tuple[Any, ...]) -> dict[str, Any]:
    return {column[0]: value for column, value in zip(cursor.description, row, strict=True)}


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _connect() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.row_factory = _as_dict
    db.execute("PRAGMA foreign_keys = ON")
    return db


def read_table(db: sqlite3.Connection, table: str, key: Sequence[str] = ()) -> Table:
    """As tuples, since every verdict reads them all. Without a `key`, rows go by rowid."""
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


def _rows(db: sqlite3.Connection) -> Rows:
    return {each["name"]: read_table(db, each["name"]) for each in db.execute(TABLES).fetchall()}


def _number(key: Any) -> int:
    """A change names its row by a whole number, which JSON must hold exactly."""
    if isinstance(key, int):
        return key
    return int.from_bytes(hashlib.sha256(repr(key).encode()).digest()[:6])


def row_changes(
    before: Rows, after: Rows, steady: Callable[[Any], Any] = lambda value: value
) -> list[Change]:
    """Values count as `steady` gives them. It sees only those that differ, as it may be slow."""
    changes = [
        Change(table=table, operation="delete", row=row)
        for table, then in before.items()
        for row in sorted(map(_number, then.rows.keys() - after.get(table, EMPTY).rows.keys()))
    ]
    for table, now in after.items():
        then = before.get(table, EMPTY)
        for key in (key for key, held in now.rows.items() if then.rows.get(key) != held):
            old = then.values(key)
            changed = {
                column: steady(value)
                for column, value in now.values(key).items()
                if column not in old
                or (old[column] != value and steady(old[column]) != steady(value))
            }
            if changed:
                operation: Any = "update" if old else "insert"
                row = _number(key if old else steady(key))
                changes.append(Change(table=table, operation=operation, row=row, values=changed))
    return changes


class InitialState:
    def __init__(self, script: Path) -> None:
        self._known_changes: dict[bytes, list[Change]] = {}
        db = _connect()
        statement, start = "", 1
        lines = read_text(script).splitlines(keepends=True)
        try:
            # A statement at a time, so that an error has a line.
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
            self._rows = _rows(db)
            self._image = db.serialize()
        except sqlite3.Error as error:
            raise FactoryError(
                f"{shown(script)} must create at least one table, and none WITHOUT ROWID ({error})."
            ) from error

    def connect(self) -> sqlite3.Connection:
        db = _connect()
        db.deserialize(self._image)
        return db

    def changes(self, db: sqlite3.Connection) -> list[Change]:
        """Many episodes leave the very same bytes, which are quicker to read than the rows."""
        image = hashlib.sha1(db.serialize(), usedforsecurity=False).digest()
        if image not in self._known_changes:
            if len(self._known_changes) == MOST_KNOWN_STATES:
                self._known_changes.clear()
            self._known_changes[image] = row_changes(self._rows, _rows(db))
        return list(self._known_changes[image])

    def connect_with(self, changes: list[Change]) -> sqlite3.Connection:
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
        row = self._rows.get(change.table, EMPTY).values(change.row) | change.values
        # This pragma leaves out generated columns, which cannot be written.
        stored = db.execute("SELECT name FROM pragma_table_info(?)", (change.table,)).fetchall()
        names = [column["name"] for column in stored]
        db.execute(
            f"INSERT INTO {quoted(change.table)} (rowid, {', '.join(map(quoted, names))}) "
            f"VALUES (?{', ?' * len(names)})",
            (change.row, *(row[name] for name in names)),
        )
