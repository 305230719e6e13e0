"""Replies on disk, so that a rerun pays for nothing twice."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable
from pathlib import Path

from reflex_factory.schemas.messages import Message


class ReplyStore:
    """Its methods are awaited, because a worker on another machine calls them too."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(path, isolation_level=None, timeout=60, check_same_thread=False)
        self._db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "CREATE TABLE IF NOT EXISTS replies_v1 (key TEXT PRIMARY KEY, reply TEXT NOT NULL);"
        )

    async def find(self, key: str) -> str | None:
        row = self._db.execute("SELECT reply FROM replies_v1 WHERE key = ?", (key,)).fetchone()
        return str(row[0]) if row else None

    async def keep(self, key: str, reply: str) -> None:
        self._db.execute("INSERT OR REPLACE INTO replies_v1 VALUES (?, ?)", (key, reply))

    async def forget(self, key: str) -> None:
        self._db.execute("DELETE FROM replies_v1 WHERE key = ?", (key,))

    async def close(self) -> None:
        self._db.close()


class ReplyCache:
    def __init__(self, store: ReplyStore) -> None:
        self.store = store
        self._in_flight: dict[str, asyncio.Future[Message]] = {}

    async def get(self, key: str, compute: Callable[[], Awaitable[Message]]) -> Message:
        """Equal requests that overlap in time share one call."""
        if key not in self._in_flight:
            self._in_flight[key] = asyncio.ensure_future(self._fill(key, compute))
        return await self._in_flight[key]

    async def _fill(self, key: str, compute: Callable[[], Awaitable[Message]]) -> Message:
        try:
            if stored := await self.store.find(key):
                return Message.model_validate_json(stored)
            reply = await compute()
            # A reply that was paid for is stored even if the run is stopping.
            await asyncio.shield(self.store.keep(key, reply.model_dump_json(exclude_defaults=True)))
            return reply
        finally:
            del self._in_flight[key]

    def cancel(self) -> None:
        for call in self._in_flight.values():
            call.cancel()
