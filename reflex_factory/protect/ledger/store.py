"""The ledger's queries, which SQLite and PostgreSQL share."""

import json
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from reflex_factory.protect.caller import Caller
from reflex_factory.protect.ledger.entry import NEVER, Baseline, Entry, State
from reflex_factory.schemas.errors import FactoryError, NewerFormatError

LEDGER_VERSION = 1
# How long a query may wait for a lock or for the network.
QUERY_SECONDS = 3
MOST_NEIGHBOURS = 5000
TABLES = (
    "CREATE TABLE IF NOT EXISTS reflex_ledger (format_version INTEGER NOT NULL)",
    """CREATE TABLE IF NOT EXISTS reflex_writes (
        id TEXT PRIMARY KEY, tool TEXT NOT NULL, identity TEXT NOT NULL, task TEXT,
        read_hash TEXT, ends DOUBLE PRECISION NOT NULL, entry TEXT NOT NULL)""",
    "CREATE INDEX IF NOT EXISTS reflex_writes_open ON reflex_writes (tool, identity, ends)",
    "CREATE INDEX IF NOT EXISTS reflex_writes_read ON reflex_writes (read_hash, ends)",
)


class LedgerError(FactoryError):
    """The ledger cannot be read or written, so no write may be sent."""


def _decoded(text: str) -> Entry:
    fields = json.loads(text)
    baseline = fields["baseline"] and Baseline(**fields["baseline"])
    return Entry(**fields | {"caller": Caller(**fields["caller"]), "baseline": baseline})


class Ledger(ABC):
    """One connection to a ledger. Threads may share it, and a forked process connects anew."""

    # The errors of the database library and of the system.
    errors: tuple[type[Exception], ...]

    def __init__(self, name: str) -> None:
        # Where it is, with no password.
        self.name = name
        self.owner = ""
        self._lock = threading.RLock()
        self._connection: Any = None
        self._process, self._depth = 0, 0

    @abstractmethod
    def _connect(self) -> Any:
        """Return a connection that commits each statement, and set `owner`."""

    @abstractmethod
    def _begin(self, tool: str, *, durable: bool) -> None:
        """Start a transaction that excludes all others on this tool."""

    @abstractmethod
    def is_alive(self, owner: str) -> bool:
        """Return whether that owner's process still has the ledger open."""

    def _placeholders(self, sql: str) -> str:
        return sql

    def _open(self) -> None:
        """Connect, create the tables if they are missing, and refuse a newer format."""
        self._connection, self._process = self._connect(), os.getpid()
        with self.transaction(""):
            self._run(TABLES[0])
            if not (stored := self._run("SELECT format_version FROM reflex_ledger")):
                for statement in TABLES[1:]:
                    self._run(statement)
                self._run("INSERT INTO reflex_ledger VALUES (?)", LEDGER_VERSION)
        if stored and stored[0][0] > LEDGER_VERSION:
            self.close()
            raise NewerFormatError(
                f"The ledger {self.name} has format version {stored[0][0]}, and this release "
                f"reads up to {LEDGER_VERSION}. Upgrade reflex-factory."
            )

    def _run(self, sql: str, *values: Any) -> list[Sequence[Any]]:
        """Run one statement and return its rows, connecting first if need be."""
        with self._lock:
            try:
                if self._connection is None or self._process != os.getpid():
                    self._open()
                cursor = self._connection.execute(self._placeholders(sql), values)
                return list(cursor.fetchall()) if cursor.description else []
            except self.errors as error:
                self.close()
                cause = str(error).strip().partition("\n")[0]
                raise LedgerError(
                    f"The ledger {self.name} cannot be used: {cause}. Mend it, or name another."
                ) from None

    def close(self) -> None:
        with self._lock, suppress(*self.errors):
            connection, self._connection = self._connection, None
            if connection is not None and self._process == os.getpid():
                connection.close()

    @contextmanager
    def transaction(self, tool: str, *, durable: bool = False) -> Iterator[None]:
        """Make the enclosed queries atomic. With `durable`, they also survive a power cut."""
        with self._lock:
            if self._depth:
                yield
                return
            self._begin(tool, durable=durable)
            self._depth += 1
            try:
                yield
                self._run("COMMIT")
            except BaseException:
                # Closing rolls back, whatever state the connection is in.
                self.close()
                raise
            finally:
                self._depth -= 1

    def check(self) -> None:
        """Raise an error that names the cause, if the ledger cannot be used."""
        self._run("SELECT 1")

    def _entries(self, condition: str, *values: Any) -> list[Entry]:
        rows = self._run(f"SELECT entry FROM reflex_writes WHERE {condition}", *values)
        return [_decoded(row[0]) for row in rows]

    def get(self, entry_id: str) -> Entry | None:
        return next(iter(self._entries("id = ?", entry_id)), None)

    def of_task(self, task: str) -> list[Entry]:
        return self._entries("task = ?", task)

    def looked_for_by(self, read_hash: str) -> list[Entry]:
        """Return the unsettled writes whose read-back takes the arguments with this hash."""
        return self._entries("read_hash = ? AND ends >= ?", read_hash, NEVER)

    def candidates(self, tool: str, identity: str, now: float) -> list[Entry]:
        """Return the entries that a call with this identity could be a repeat of."""
        if not identity:
            return self._entries("tool = ? AND ends > ?", tool, now)
        return self._entries("tool = ? AND identity IN (?, '') AND ends > ?", tool, identity, now)

    def neighbours(self, entry: Entry, since: float) -> list[Entry]:
        """Return other writes to the tool, whose records a read-back may show beside this one's."""
        condition = f"tool = ? AND id <> ? AND ends > ? AND ends < ? LIMIT {MOST_NEIGHBOURS}"
        ended = self._entries(condition, entry.tool, entry.id, since, NEVER)
        equal = self.candidates(entry.tool, entry.identity, since)
        return [*{other.id: other for other in ended + equal if other.id != entry.id}.values()]

    def unsettled(self) -> list[Entry]:
        """Return the writes that are running or whose outcome is unknown, oldest first."""
        return sorted(self._entries("ends >= ?", NEVER), key=lambda entry: entry.arrived)

    def count_unsettled(self) -> int:
        return int(self._run("SELECT COUNT(*) FROM reflex_writes WHERE ends >= ?", NEVER)[0][0])

    def put(self, entry: Entry) -> None:
        """Insert the entry, or replace the one with its id."""
        self._run(
            "INSERT INTO reflex_writes VALUES (?, ?, ?, ?, ?, ?, ?) "
            "ON CONFLICT (id) DO UPDATE SET "
            "task = excluded.task, ends = excluded.ends, entry = excluded.entry",
            entry.id,
            entry.tool,
            entry.identity,
            entry.task,
            entry.baseline and entry.baseline.read_hash,
            entry.ends,
            json.dumps(entry, default=vars),
        )

    def delete(self, entry: Entry) -> None:
        self._run("DELETE FROM reflex_writes WHERE id = ?", entry.id)

    def change(self, entry: Entry, *states: State, **fields: Any) -> Entry | None:
        """Set the fields if the entry is still in one of `states`, and return it as it is then."""
        with self.transaction(entry.tool):
            current = self.get(entry.id)
            if current is None or current.state not in states:
                return None
            self.put(changed := replace(current, **fields))
            return changed

    def release(self, entry: Entry) -> bool:
        """Delete the entry, unless someone has changed its state since it was read."""
        with self.transaction(entry.tool):
            current = self.get(entry.id)
            if current is None or (current.state, current.since) != (entry.state, entry.since):
                return False
            self.delete(entry)
            return True

    def prune(self, tool: str, before: float) -> None:
        """Delete entries that ended before that time, unless an equal write is still unsettled."""
        self._run(
            "DELETE FROM reflex_writes WHERE tool = ? AND ends < ? AND identity NOT IN "
            "(SELECT identity FROM reflex_writes WHERE tool = ? AND ends >= ?)",
            *(tool, before, tool, NEVER),
        )
