"""An in-memory SQLite database that can say, and restore, how it differs from its start."""

import sqlite3
from pathlib import Path
from typing import Any

from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import Change
from reflex_factory.store.user_files import read_text, shown

Rows = dict[tuple[str, int], dict[str, Any]]


def _as_dict(cursor: sqlite3.Cursor, row: tuple[Any, ...]) -> dict[str, Any]:
    return {column[0]: value for column, value in zip(cursor.description, row, strict=True)}


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _connect() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:")
    db.row_factory = _as_dict
    db.execute("PRAGMA foreign_keys = ON")
    return db


def _rows(db: sqlite3.Connection) -> Rows:
    tables = db.execute(
        "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
    )
    return {
        (table["name"], row.pop("_row")): row
        for table in tables.fetchall()
        for row in db.execute(f"SELECT rowid AS _row, * FROM {_quoted(table['name'])}")
    }


class InitialState:
    def __init__(self, script: Path) -> None:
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
        now = _rows(db)
        changes = [
            Change(table=table, operation="delete", row=row)
            for table, row in self._rows
            if (table, row) not in now
        ]
        for (table, row), values in now.items():
            before = self._rows.get((table, row))
            if before is None:
                changes.append(Change(table=table, operation="insert", row=row, values=values))
            elif before != values:
                changed = {name: value for name, value in values.items() if before[name] != value}
                changes.append(Change(table=table, operation="update", row=row, values=changed))
        return changes

    def connect_with(self, changes: list[Change]) -> sqlite3.Connection:
        db = self.connect()
        # The changes already hold whatever triggers and cascades did.
        db.execute("PRAGMA foreign_keys = OFF")
        triggers = db.execute(
            "SELECT name, sql FROM sqlite_master WHERE type = 'trigger'"
        ).fetchall()
        for trigger in triggers:
            db.execute(f"DROP TRIGGER {_quoted(trigger['name'])}")
        # All old rows go first, since rows may have swapped a unique value.
        for change in changes:
            db.execute(f"DELETE FROM {_quoted(change.table)} WHERE rowid = ?", (change.row,))
        for change in changes:
            if change.operation != "delete":
                self._insert(db, change)
        for trigger in triggers:
            db.execute(trigger["sql"])
        db.commit()
        db.execute("PRAGMA foreign_keys = ON")
        return db

    def _insert(self, db: sqlite3.Connection, change: Change) -> None:
        row = self._rows.get((change.table, change.row), {}) | change.values
        # This pragma leaves out generated columns, which cannot be written.
        stored = db.execute("SELECT name FROM pragma_table_info(?)", (change.table,)).fetchall()
        names = [column["name"] for column in stored]
        db.execute(
            f"INSERT INTO {_quoted(change.table)} (rowid, {', '.join(map(_quoted, names))}) "
            f"VALUES (?{', ?' * len(names)})",
            (change.row, *(row[name] for name in names)),
        )
