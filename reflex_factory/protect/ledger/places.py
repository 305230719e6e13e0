"""Opens the ledger that the user named, or the default one of a server."""

import os
import re
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_state_path

from reflex_factory.protect.ledger.sqlite import FileLedger
from reflex_factory.protect.ledger.store import Ledger, LedgerError
from reflex_factory.store.hashing import digest
from reflex_factory.store.scrubbing import Scrubber
from reflex_factory.store.secrets import SECRET_SETTING, keys_in_urls

LEDGER_VARIABLE = "REFLEX_LEDGER"


def ledger_folder() -> Path:
    return user_state_path("reflex-factory") / "ledgers"


def _url_parts(url: str) -> list[str]:
    """Return a URL's host, path and query, without keys."""
    parts = urlsplit(url)
    host = "127.0.0.1" if parts.hostname == "localhost" else parts.hostname
    keys = keys_in_urls(url)
    query = [pair for pair in parts.query.split("&") if pair.partition("=")[2] not in keys]
    return [f"{host}-{parts.port or parts.scheme}", parts.path.rstrip("/"), *sorted(query)]


def _command_parts(command: list[str]) -> list[str]:
    """Return a command's program and arguments, without keys and with absolute paths."""
    # The same server may be started from another folder, or by another path to its program.
    parts = [Path(command[0]).name]
    for before, word in pairwise(command):
        name = word.partition("=")[0] if "=" in word else before if before.startswith("-") else ""
        if not SECRET_SETTING.search(name):
            parts.append(os.path.realpath(word) if os.path.isfile(word) else word)  # noqa: PTH113
    return parts


def server_parts(server: list[str]) -> list[str]:
    """Return what names a server, without any key, since a hold must outlive a change of key."""
    is_url = len(server) == 1 and server[0].startswith(("http://", "https://"))
    scrubber = Scrubber(personal=False)
    return [*map(scrubber.text, _url_parts(server[0]) if is_url else _command_parts(server))]


def open_ledger(place: str | Path | None, server: Iterable[str] = ()) -> Ledger:
    """Open a file or a PostgreSQL URL. With neither, open the default ledger of `server`."""
    place = str(place or os.environ.get(LEDGER_VARIABLE, ""))
    if place.startswith(("postgresql://", "postgres://")):
        try:
            from reflex_factory.protect.ledger.postgres import PostgresLedger
        except ImportError:
            raise LedgerError(
                "A ledger in PostgreSQL needs this package's `postgres` extra. Install that."
            ) from None
        return PostgresLedger(place)
    if "://" in place:
        raise LedgerError("A ledger is a file, or a URL that starts with postgresql://.")
    if place:
        return FileLedger(Path(place).expanduser())
    parts = list(server)
    label = re.sub(r"[^\w.-]+", "-", parts[0])[:40]
    return FileLedger(ledger_folder() / f"{label}-{digest(parts)[:12]}.sqlite")


def default_ledgers() -> list[Ledger]:
    """Open the ledger that the variable names, or else all in the user's state folder."""
    if os.environ.get(LEDGER_VARIABLE):
        return [open_ledger(None)]
    return [FileLedger(path) for path in sorted(ledger_folder().glob("*.sqlite"))]
