"""The ledger in PostgreSQL, which several machines share."""

import secrets
from typing import Any
from zlib import crc32

import psycopg
from psycopg.conninfo import conninfo_to_dict

from reflex_factory.protect.ledger.store import QUERY_SECONDS, Ledger, LedgerError

# The first half of the advisory locks on tools, which keeps them apart from other programs' locks.
LOCK_CLASS = 0x52464C58


class PostgresLedger(Ledger):
    """Each owner holds an advisory lock, which the server frees when its connection ends."""

    errors = (psycopg.Error,)

    def __init__(self, url: str) -> None:
        try:
            parts = conninfo_to_dict(url)
        except psycopg.Error:
            # The library's message would quote the password.
            raise LedgerError(
                "The ledger's URL is not understood. Write postgresql://USER@HOST:PORT/DATABASE."
            ) from None
        super().__init__(f"postgresql://{parts.get('host', '')}/{parts.get('dbname', '')}")
        self._url = url

    def _connect(self) -> Any:
        connection = psycopg.connect(
            self._url,
            autocommit=True,
            connect_timeout=QUERY_SECONDS,
            tcp_user_timeout=QUERY_SECONDS * 1000,
        )
        self.owner = str(secrets.randbits(63))
        # A proxy that hangs or loses its network must not keep the others out for long.
        connection.execute(
            f"SET statement_timeout = '{QUERY_SECONDS}s'; SET tcp_keepalives_idle = 10; "
            f"SET idle_in_transaction_session_timeout = '{QUERY_SECONDS}s'; "
            f"SET tcp_keepalives_interval = 5; SELECT pg_advisory_lock({self.owner})"
        )
        return connection

    def _placeholders(self, sql: str) -> str:
        return sql.replace("?", "%s")

    def _begin(self, tool: str, *, durable: bool) -> None:
        try:
            self._run("BEGIN")
        except LedgerError:
            # The connection may have died while it was idle, as in a restart of the server.
            self._run("BEGIN")
        if not durable:
            self._run("SET LOCAL synchronous_commit = off")
        self._run("SELECT pg_advisory_xact_lock(?, ?)", LOCK_CLASS, crc32(tool.encode()) >> 1)

    def is_alive(self, owner: str) -> bool:
        return not self._run("SELECT pg_try_advisory_xact_lock_shared(?)", int(owner))[0][0]
