"""The ledger in a SQLite file, which the processes of one machine share."""

import os
import sqlite3
import time
import weakref
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from reflex_factory.protect.ledger.store import QUERY_SECONDS, Ledger


def _locked(path: Path) -> sqlite3.Connection:
    """Lock a file until the returned connection is closed or its process dies."""
    connection = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
    try:
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _unlock(lock: sqlite3.Connection, path: Path, process: int) -> None:
    if process == os.getpid():
        lock.close()
        path.unlink(missing_ok=True)


class MemoryLedger(Ledger):
    """A ledger that ends with its process, for episodes and for watching."""

    errors = (sqlite3.Error,)

    def __init__(self, name: str = "in memory") -> None:
        super().__init__(name)

    def _connect(self) -> sqlite3.Connection:
        self.owner = "memory"
        return sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)

    def _begin(self, tool: str, *, durable: bool) -> None:
        self._run("BEGIN IMMEDIATE")

    def is_alive(self, owner: str) -> bool:
        return True


class FileLedger(Ledger):
    """Each owner locks a file of its own, which the system unlocks even after `kill -9`."""

    errors = (sqlite3.Error, OSError)

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self._path = path.absolute()
        self._owners = self._path.with_name(f"{path.name}-owners")

    def _connect(self) -> sqlite3.Connection:
        self._owners.mkdir(parents=True, exist_ok=True, mode=0o700)
        # Arguments may be personal. SQLite gives its other files this one's mode.
        if not self._path.exists():
            self._path.touch(mode=0o600)
        if self._process != os.getpid():
            self.owner = uuid4().hex
            mark = self._owners / self.owner
            weakref.finalize(self, _unlock, _locked(mark), mark, os.getpid())
            self._forget_dead_owners()
        connection = sqlite3.connect(
            self._path, timeout=QUERY_SECONDS, isolation_level=None, check_same_thread=False
        )
        # Of two processes that switch a new file to WAL, one is refused with no wait.
        for _ in range(20):
            with suppress(sqlite3.OperationalError):
                connection.execute("PRAGMA journal_mode = WAL")
                break
            time.sleep(0.02)
        connection.execute("PRAGMA synchronous = NORMAL")
        return connection

    def _forget_dead_owners(self) -> None:
        for mark in self._owners.iterdir():
            # A mark that was made just now may not be locked yet.
            with suppress(FileNotFoundError):
                if mark.stat().st_mtime < time.time() - 60 and not self.is_alive(mark.name):
                    mark.unlink()

    def _begin(self, tool: str, *, durable: bool) -> None:
        self._run(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        self._run("BEGIN IMMEDIATE")

    def is_alive(self, owner: str) -> bool:
        if not (mark := self._owners / owner).exists():
            return False
        try:
            _locked(mark).close()
        except sqlite3.OperationalError:
            return True
        return False
