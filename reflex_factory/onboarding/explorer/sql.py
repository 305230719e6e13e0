"""Writes simple SQL statements about a database's tables, for trying tools that take SQL."""

import json
from random import Random
from typing import Any

from reflex_factory.onboarding.explorer.tables import Row, Tables
from reflex_factory.onboarding.explorer.vocabulary import is_reference, made_up_text

STATEMENT, REQUEST = "statement", "request"
SELECT, WHOLE = "sql select", "sql whole table"
WRITES = ("sql insert", "sql update", "sql delete", "sql create")
STATEMENTS_PER_TABLE = 24


def _name(name: str) -> str:
    """Return a table's or a column's name, quoted for SQL if it needs to be."""
    return name if name.isidentifier() else '"' + name.replace('"', '""') + '"'


def _literal(value: Any) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)


def _spoken(value: Any) -> str:
    """Return a value as an instruction writes it."""
    return json.dumps(value, ensure_ascii=False)


def _value_to_write(column: str, rows: list[Row], random: Random) -> Any:
    """Return a value to write in a column: an existing one for a reference, or else a new one."""
    seen = random.choice([row[column] for row in rows])
    if is_reference(column):
        return seen
    return made_up_text(column, random) if isinstance(seen, str) else random.randint(2, 90)


def _statements(table: str, rows: list[Row], random: Random) -> dict[str, tuple[str, str]]:
    """Return a random statement of each kind for a table, with the request that it answers."""
    columns = [name for name in rows[0] if all(row.get(name) is not None for row in rows)]
    # The database numbers its own rows.
    columns = [name for name in columns if name.lower() != "id"] or columns
    target, (insert, update, delete, create) = _name(table), WRITES
    new = {name: _value_to_write(name, rows, random) for name in columns}
    fresh = made_up_text("", random)
    found = {
        WHOLE: (f"SELECT * FROM {target}", ""),
        insert: (
            f"INSERT INTO {target} ({', '.join(map(_name, new))}) "
            f"VALUES ({', '.join(map(_literal, new.values()))})",
            f"Add a row to the table {table}, with "
            + ", ".join(f"{name} {_spoken(value)}" for name, value in new.items()),
        ),
        create: (
            f"CREATE TABLE {fresh} (name TEXT)",
            f"Create the table {fresh}, with only a column name of the type TEXT",
        ),
    }
    keys = [name for name in columns if len({row[name] for row in rows}) == len(rows)]
    if not keys or len(columns) < 2:
        return found
    key, value = keys[0], random.choice(rows)[keys[0]]
    other = random.choice([name for name in columns if name != key])
    where = f"WHERE {_name(key)} = {_literal(value)}"
    which = f"the row of the table {table} whose {key} is {_spoken(value)}"
    return found | {
        SELECT: (
            f"SELECT {_name(other)} FROM {target} {where}",
            f"Look up the column {other} of {which}",
        ),
        update: (
            f"UPDATE {target} SET {_name(other)} = {_literal(new[other])} {where}",
            f"Set {other} to {_spoken(new[other])} in {which}",
        ),
        delete: (f"DELETE FROM {target} {where}", f"Delete {which}"),
    }


def statement_tables(table: str, rows: list[Row], random: Random) -> Tables:
    """Return a pool table for each kind of statement, of statements with their requests."""
    found: Tables = {}
    for _ in range(STATEMENTS_PER_TABLE if rows else 0):
        for kind, (statement, request) in _statements(table, rows, random).items():
            found.setdefault(kind, []).append({STATEMENT: statement, REQUEST: request})
    return found
