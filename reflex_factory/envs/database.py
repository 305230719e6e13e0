"""An in-memory SQLite database that can say, and restore, how it differs from its start."""

import hashlib
import sqlite3
from pathlib import Path
from typing import Any, NamedTuple

from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import Change
from reflex_factory.store.user_files import read_text, shown

MOST_KNOWN_STATES = 64
TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"


class _Table(NamedTuple):
    columns: list[str]
    # Each starts with its rowid.
    rows: dict[int, tuple[Any, ...]]

    def values(self, row: int) -> dict[str, Any]:
        return dict(zip(self.columns, self.rows.get(row, ())[1:], strict=False))


Rows = dict[str, _Table]
EMPTY = _Table([], {})


def _as_dict(cursor: sqlite3.Cursor, row: tuple[Any, ...]) -> dict[str, Any]:
    return {column[0]: value for column, value in zip(cursor.description, row, strict=True)}


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _connect() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.row_factory = _as_dict
    db.execute("PRAGMA foreign_keys = ON")
    return db


def _rows(db: sqlite3.Connection) -> Rows:
    """As tuples, since every verdict reads them all."""
    cursor, rows = db.cursor(), {}
    cursor.row_factory = None
    for (table,) in cursor.execute(TABLES).fetchall():
        found = cursor.execute(f"SELECT rowid, * FROM {quoted(table)}").fetchall()
        rows[table] = _Table(
            [column[0] for column in cursor.description[1:]], {row[0]: row for row in found}
        )
    return rows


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
            self._known_changes[image] = self._compared(db)
        return list(self._known_changes[image])

    def _compared(self, db: sqlite3.Connection) -> list[Change]:
        now = _rows(db)
        changes = [
            Change(table=table, operation="delete", row=row)
            for table, then in self._rows.items()
            for row in sorted(then.rows.keys() - now.get(table, EMPTY).rows.keys())
        ]
        for table, found in now.items():
            then = self._rows.get(table, EMPTY)
            for row in (row for row, held in found.rows.items() if then.rows.get(row) != held):
                before, values = then.values(row), found.values(row)
                changed = dict(item for item in values.items() if item not in before.items())
                operation: Any = "update" if before else "insert"
                changes.append(Change(table=table, operation=operation, row=row, values=changed))
        return changes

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
