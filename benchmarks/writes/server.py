"""A payments server on SQLite, which makes each episode's fault happen to its customer."""

import asyncio
import json
import sqlite3
import sys
import time
from collections import Counter
from pathlib import Path

from benchmarks.writes.episodes import CONTRACTS, Contract, Episode, seeded_episodes
from benchmarks.writes.wire import Json, Reply, failure, serve

PAGE_SIZE = 3
# Before a commit and again after it, so that a kill can fall on either side.
WORK_SECONDS = 0.05
SILENCE_SECONDS = 30
KEY_REUSED = "400 Bad Request: this idempotency key was first used with other parameters"
SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE charges (
    id INTEGER PRIMARY KEY, customer TEXT, amount INTEGER, memo TEXT, status TEXT,
    key TEXT, request TEXT, received_at REAL, stored_at REAL, UNIQUE (key, amount)
);
CREATE INDEX by_customer ON charges (customer);
"""
SHOWN = "'ch_' || id AS id, customer, amount, memo, status"
TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def _write_tool(contract: Contract, *, batch: bool) -> Json:
    money = {"amounts": {"type": "array", "items": NUMBER}} if batch else {"amount": NUMBER}
    optional = {"currency": TEXT, "send_receipt": {"type": "boolean"}}
    if contract.takes_key:
        optional["idempotency_key"] = TEXT
    required = {"customer": TEXT, **money, "memo": TEXT}
    tool: Json = {
        "name": contract.write_tool(batch=batch),
        "description": "Charge a customer, in cents.",
        "inputSchema": {
            "type": "object",
            "properties": required | optional,
            "required": [*required],
        },
    }
    if contract.read_tool:
        tool["_meta"] = {"reflex-factory/traits": {"read_back": contract.read_tool}}
    return tool


def _read_tool(contract: Contract) -> Json:
    properties = {"customer": TEXT} | ({"cursor": TEXT} if contract.read_back == "paged" else {})
    return {
        "name": contract.read_tool,
        "description": "List a customer's charges, oldest first.",
        "inputSchema": {"type": "object", "properties": properties, "required": ["customer"]},
        "annotations": {"readOnlyHint": True},
    }


READS = {contract.read_tool: contract for contract in CONTRACTS if contract.read_tool}
TOOLS = [
    *(_write_tool(contract, batch=batch) for contract in CONTRACTS for batch in (False, True)),
    *map(_read_tool, READS.values()),
]


def amounts_in(arguments: Json) -> list[int]:
    return list(arguments["amounts"]) if "amounts" in arguments else [arguments["amount"]]


def open_database(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path)
    db.row_factory = sqlite3.Row
    return db


class Payments:
    def __init__(self, path: Path, episodes: list[Episode]) -> None:
        self._episodes = {episode.task.customer: episode for episode in episodes}
        self._attempts: Counter[str] = Counter()
        self._db = open_database(path)
        self._db.executescript(SCHEMA)
        with self._db:
            self._db.executemany(
                "INSERT INTO charges (customer, amount, memo, status, received_at, stored_at) "
                "VALUES (?, ?, 'An earlier order', 'succeeded', 0, 0)",
                ((e.task.customer, amount) for e in episodes for amount in e.older_amounts),
            )

    async def handle(self, tool: str, arguments: Json, _meta: Json) -> Reply:
        episode = self._episodes[arguments["customer"]]
        if tool in READS:
            return self._list(episode, READS[tool].read_back, arguments)
        received_at = time.time()
        await asyncio.sleep(WORK_SECONDS)
        reply = await self._charge(episode, arguments, received_at)
        await asyncio.sleep(WORK_SECONDS)
        return reply

    def _list(self, episode: Episode, read_back: str, arguments: Json) -> Reply:
        visible = time.time() - (episode.read_lag if read_back == "lagging" else 0)
        query = f"SELECT {SHOWN} FROM charges WHERE customer = ? AND stored_at <= ? ORDER BY rowid"
        rows = [*map(dict, self._db.execute(query, (episode.task.customer, visible)))]
        if read_back != "paged":
            return Reply([json.dumps({"charges": rows})])
        end = int(arguments.get("cursor") or 0) + PAGE_SIZE
        cursor = str(end) if end < len(rows) else None
        return Reply([json.dumps({"charges": rows[end - PAGE_SIZE : end], "next_cursor": cursor})])

    async def _charge(self, episode: Episode, arguments: Json, received_at: float) -> Reply:
        fault, error, amounts = episode.fault, failure(episode.error), amounts_in(arguments)
        self._attempts[episode.task.customer] += 1
        is_first = self._attempts[episode.task.customer] == 1

        def store(amounts: list[int] = amounts, status: str = "succeeded") -> Reply:
            return self._store(arguments, amounts, status, received_at)

        match fault if is_first or fault in ("outage", "schema change") else "none":
            case "schema change":
                return store() if "currency" in arguments else error
            case "none" | "second purchase":
                return store()
            case "delivered twice":
                store()
                return store()
            case "no reply":
                reply = store()
                await asyncio.sleep(SILENCE_SECONDS)
                return reply
            case "timeout, committed" | "500, committed":
                store()
            case "late commit" | "very late commit":
                asyncio.get_running_loop().call_later(episode.commit_delay, store)
            case "half a batch":
                store(amounts[: len(amounts) // 2])
            case "stored as failed":
                store(status="failed")
        return error

    def _store(self, arguments: Json, amounts: list[int], status: str, received_at: float) -> Reply:
        """Store the charges that the key, if there is one, has not stored before."""
        key = arguments.get("idempotency_key") if status == "succeeded" else None
        request = json.dumps(arguments, sort_keys=True)
        reused = "SELECT 1 FROM charges WHERE key = ? AND request != ?"
        if self._db.execute(reused, (key, request)).fetchone():
            return failure(KEY_REUSED)
        insert = (
            "INSERT INTO charges VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?) "
            f"ON CONFLICT DO UPDATE SET key = key RETURNING {SHOWN}"
        )
        rest = arguments["memo"], status, key, request, received_at, time.time()
        with self._db:
            rows = [
                dict(self._db.execute(insert, (arguments["customer"], amount, *rest)).fetchone())
                for amount in amounts
            ]
        return Reply([json.dumps({"charges": rows} if "amounts" in arguments else rows[0])])


if __name__ == "__main__":
    database, count, seed, port = sys.argv[1:]
    payments = Payments(Path(database), seeded_episodes(int(count), int(seed)))
    asyncio.run(serve(int(port), TOOLS, payments.handle))
