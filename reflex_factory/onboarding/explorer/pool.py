"""Keeps the values that an environment is known to hold, from which arguments are drawn."""

import json
from pathlib import PurePosixPath
from random import Random
from typing import Any

from reflex_factory.envs.mcp.folder import BINARY
from reflex_factory.onboarding.explorer.sql import statement_tables
from reflex_factory.onboarding.explorer.tables import LINE, Row, Tables, parse_structure, tables_of
from reflex_factory.onboarding.explorer.vocabulary import stems
from reflex_factory.schemas.messages import ROOT

FILES, FOLDERS = "working file", "working folder"
PATH, RELATIVE = "path", "relative path"
MOST_ROWS = 200
LONGEST_VALUE = 200


class Pool:
    """Holds tables of short values that came from an environment's data or from tool results."""

    def __init__(self, tables: Tables | None = None) -> None:
        self.tables: Tables = {name: list(rows) for name, rows in (tables or {}).items()}

    def add(self, tables: Tables) -> None:
        """Add the new rows, without their long values. Each table keeps its newest rows."""
        for name, rows in tables.items():
            known = self.tables.setdefault(name, [])
            for row in rows[:MOST_ROWS]:
                short = {
                    key: value for key, value in row.items() if len(str(value)) <= LONGEST_VALUE
                }
                if short and short not in known:
                    known.append(short)
            # The newest are those that a write has just made.
            del known[:-MOST_ROWS]

    def rows(self, table: str, key: str) -> list[Row]:
        """Return the rows of a table that have a value for `key`."""
        return [row for row in self.tables.get(table, []) if key in row]

    def values(self, table: str, key: str) -> list[Any]:
        return [row[key] for row in self.rows(table, key)]

    def columns(self) -> list[tuple[str, str]]:
        """Return the table and the key of every column."""
        pairs = ((name, key) for name, rows in self.tables.items() for row in rows for key in row)
        return list(dict.fromkeys(pairs))


def _file_row(path: str, text: str) -> Row:
    """Return a row with a file's paths and, if it is a text file, its first line."""
    row = {PATH: path, RELATIVE: path.removeprefix(f"{ROOT}/")}
    first = text.strip().partition("\n")[0].strip()
    return row | ({LINE: first} if first and not text.startswith((BINARY, "(")) else {})


def pool_of(contents: dict[str, str], random: Random) -> Pool:
    """Return a pool of the tables, files and folders in the result of `Source.contents`."""
    pool = Pool()
    for place, text in contents.items():
        if not place.startswith(ROOT):
            pool.add(tables_of(text, " ".join(stems(place.removeprefix("table ")))))
        elif ":" in place and text.upper().startswith("CREATE"):
            table = place.rpartition(":")[2]
            rows = [json.loads(line) for line in text.splitlines() if line.startswith('{"')]
            pool.add(tables_of(json.dumps(rows), " ".join(stems(table))))
            pool.add({"database table": [{"table name": table}]})
            pool.add(statement_tables(table, rows, random))
        elif not any(part.startswith(".") for part in PurePosixPath(place).parts):
            pool.add({FOLDERS if text == "(folder)" else FILES: [_file_row(place, text)]})
            if parse_structure(text):
                pool.add(tables_of(text, " ".join(stems(PurePosixPath(place).stem))))
    return pool
