"""Caches model replies on disk, so that a rerun pays for nothing twice."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import Message
from reflex_factory.schemas.records import FORMAT_VERSION
from reflex_factory.store.text import shown
from reflex_factory.store.versions import check_version


class ReplyStore:
    """The SQLite file that maps a request's key to its reply.

    Its methods are async, because workers on other machines call them remotely.
    """

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path = path
        try:
            self._db = sqlite3.connect(
                path, isolation_level=None, timeout=60, check_same_thread=False
            )
        except sqlite3.Error as error:
            raise self._error_with_cure(error) from error
        [version] = self._run("PRAGMA user_version")
        check_version(shown(path), version)
        self._run("PRAGMA journal_mode = WAL")
        self._run("PRAGMA synchronous = NORMAL")
        if not version:
            self._run(
                "CREATE TABLE IF NOT EXISTS replies_v1 (key TEXT PRIMARY KEY, reply TEXT NOT NULL)"
            )
            self._run(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _error_with_cure(self, error: sqlite3.Error) -> FactoryError:
        cure = (
            "Free some disk space, and run again: nothing is lost."
            if isinstance(error, sqlite3.OperationalError)
            else "Move it away. Finished shards do not need it."
        )
        return FactoryError(f"The reply cache {shown(self._path)} failed: {error}. {cure}")

    def _run(self, statement: str, *values: str) -> Any:
        """Execute one SQL statement and return its first row, if it has one."""
        try:
            return self._db.execute(statement, values).fetchone()
        except sqlite3.Error as error:
            raise self._error_with_cure(error) from error

    async def find(self, key: str) -> str | None:
        row = self._run("SELECT reply FROM replies_v1 WHERE key = ?", key)
        return str(row[0]) if row else None

    async def keep(self, key: str, reply: str) -> None:
        self._run("INSERT OR REPLACE INTO replies_v1 VALUES (?, ?)", key, reply)

    async def forget(self, key: str) -> None:
        self._run("DELETE FROM replies_v1 WHERE key = ?", key)

    async def close(self) -> None:
        self._db.close()


class ReplyCache:
    """Answers requests from a ReplyStore, and stores the replies that it had to ask for."""

    def __init__(self, store: ReplyStore) -> None:
        self.store = store
        # Once a reply could not be kept, no other should be paid for.
        self.failure: Exception | None = None
        # A local store never yields to the event loop, so its writes cannot be cancelled.
        # Shielding them all the same would create one more asyncio task for every reply.
        self._local = isinstance(store, ReplyStore)
        self._in_flight: dict[str, asyncio.Future[Message]] = {}

    async def get(self, key: str, compute: Callable[[], Awaitable[Message]]) -> Message:
        """Return the reply that is stored under `key`, or else compute and store it.

        Equal requests that overlap in time share one call.
        """
        if key not in self._in_flight:
            self._in_flight[key] = asyncio.ensure_future(self._fill(key, compute))
        return await self._in_flight[key]

    async def _fill(self, key: str, compute: Callable[[], Awaitable[Message]]) -> Message:
        """Look a reply up, and compute and store it if it is missing."""
        try:
            if stored := await self.store.find(key):
                return Message.model_validate_json(stored)
            reply = await compute()
            await self._keep(key, reply)
            return reply
        finally:
            del self._in_flight[key]

    async def _keep(self, key: str, reply: Message) -> None:
        """Store a reply. If that fails, record the error in `failure` and raise it."""
        keeping = self.store.keep(key, reply.model_dump_json(exclude_defaults=True))
        try:
            # A reply that was paid for is stored even if the run is stopping.
            await (keeping if self._local else asyncio.shield(keeping))
        except Exception as error:
            self.failure = error
            raise

    def cancel(self) -> None:
        """Cancel the calls that are still in flight."""
        for call in self._in_flight.values():
            call.cancel()
