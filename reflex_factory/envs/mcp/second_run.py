"""Finds the columns that no agent could get right, by running a reference plan a second time."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import PurePosixPath

from reflex_factory.envs.mcp.changes import CONTENT, FILE
from reflex_factory.envs.mcp.folder import BINARY
from reflex_factory.envs.mcp.replay import TICK_SECONDS, Replayer, Trail
from reflex_factory.envs.mcp.sqlite_file import Database
from reflex_factory.schemas.records import Change

# A zip file counts time in steps of two seconds.
ARCHIVE_TICK_SECONDS = 2.05


@dataclass(frozen=True)
class Volatility:
    """What differs between two runs of one reference plan."""

    # Each is TABLE.COLUMN.
    columns: set[str]
    # This is true if a file's whole content is among the columns, and so cannot be compared.
    hides_a_file: bool
    # This names a table or file that still differs without those columns.
    unexplained: str | None


@dataclass
class _TemplateFindings:
    """The columns that a template's earlier tasks compared, and those found to vary."""

    compared: set[str] = field(default_factory=set)
    varying: set[str] = field(default_factory=set)
    # Tasks name their own files, so a new one is taken to be like the others of its type.
    varying_suffixes: set[str] = field(default_factory=set)


def _by_column(changes: list[Change]) -> dict[str, list[str]]:
    """Return the sorted values that the changes wrote, by TABLE.COLUMN."""
    found = defaultdict(list)
    for change in changes:
        for column, value in change.values.items():
            found[f"{change.table}.{column}"].append(str(value))
    return {column: sorted(values) for column, values in found.items()}


def without_columns(changes: list[Change], columns: set[str]) -> list[Change]:
    """Return the changes without these columns, and without updates that have no other."""
    if not columns:
        return changes
    kept = []
    for change in changes:
        values = {
            name: value
            for name, value in change.values.items()
            if f"{change.table}.{name}" not in columns
        }
        if values or change.operation != "update":
            # A new row's number, and its place, may come from a random key.
            row = 0 if change.operation == "insert" else change.row
            kept.append(change.model_copy(update={"values": values, "row": row}))
    return sorted(kept, key=Change.model_dump_json)


def _unexplained(first: list[Change], second: list[Change], columns: set[str]) -> str | None:
    """Return a table or file in which two runs differ even without these columns, or None."""
    in_first, in_second = (
        Counter(
            (
                change.table,
                0 if change.operation == "insert" else change.row,
                repr(change.values),
            )
            for change in without_columns(changes, columns)
        )
        for changes in (first, second)
    )
    differing = (in_first - in_second) + (in_second - in_first)
    return min((table for table, _, _ in differing), default=None)


class SecondRuns:
    """Runs plans a second time, but only if they write a column that is new to their template."""

    def __init__(self, replayer: Replayer) -> None:
        self._replayer = replayer
        self._templates: dict[str, _TemplateFindings] = defaultdict(_TemplateFindings)

    async def _likely_to_vary(self, trail: Trail, changes: list[Change]) -> set[str]:
        """Return the columns that may vary too seldom for a second run to show it.

        They have a clock or a random value as their DEFAULT, or were given today's date.
        """
        written, tables = _by_column(changes), {change.table for change in changes}
        columns = {
            f"{file}:{table}.{column}"
            for file, content in (await self._replayer.initial_files()).items()
            if isinstance(content, Database)
            for table, column in content.volatile
            if f"{file}:{table}" in tables
        }
        today = {str(now.date()) for now in (datetime.now(UTC), datetime.now().astimezone())}
        columns |= {
            column
            for column, values in written.items()
            if today & set(values) and not column.startswith(FILE)
        }
        # A value that the plan itself gives is part of the task.
        given = " ".join(arguments for _, arguments in trail)
        return {
            column
            for column in columns
            if column not in written
            or any(
                json.dumps(value, ensure_ascii=False)[1:-1] not in given
                for value in written[column]
            )
        }

    async def volatility(self, template: str, trail: Trail) -> Volatility:
        """Return what differs from run to run in the changes that a trail makes."""
        known, first = self._templates[template], await self._replayer.file_changes(trail)
        written, second = _by_column(first), first
        suffixes = {
            f"{change.table}.{CONTENT}": PurePosixPath(change.table).suffix
            for change in first
            if change.table.startswith(FILE)
        }
        if new := written.keys() - known.compared:
            binary = any(written[column][0].startswith(BINARY) for column in suffixes)
            tick = ARCHIVE_TICK_SECONDS if binary else TICK_SECONDS
            second = await self._replayer.file_changes_again(trail, 0 if known.compared else tick)
            again = _by_column(second)
            known.varying |= {
                column for column in new if suffixes.get(column) in known.varying_suffixes
            }
            known.varying |= {
                column for column in written | again if written.get(column) != again.get(column)
            }
            known.varying_suffixes |= {
                suffixes[column] for column in known.varying & suffixes.keys()
            }
        tables = {change.table for change in first}
        columns = await self._likely_to_vary(trail, first) | {
            column
            for column in known.varying
            if any(column.startswith(f"{table}.") for table in tables)
        }
        unexplained = _unexplained(first, second, columns)
        if not unexplained:
            known.compared |= new
        return Volatility(columns, bool(columns & suffixes.keys()), unexplained)
