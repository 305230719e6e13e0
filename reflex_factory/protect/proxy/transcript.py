"""Records what passed between the client and the proxy, scrubbed, as `logs` reads it."""

import os
import sys
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from reflex_factory.protect.proxy.exchange import Json
from reflex_factory.protect.proxy.wire import as_line
from reflex_factory.schemas.records import FORMAT_VERSION
from reflex_factory.store.hashing import digest
from reflex_factory.store.scrubbing import Scrubber


class Transcript:
    """Appends every message to a JSON Lines file, with keys and personal details hidden."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Each line is one appended write, so several proxies can share a file.
        self._file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        self._scrubber = Scrubber()
        self._run = uuid4().hex

    def add(self, client: str, sender: str, message: Json, notes: Json) -> None:
        """Append a message. Each client has a connection of its own, since their ids overlap."""
        try:
            os.write(self._file, as_line(self._entry(client, sender, message, notes)))
        except (OSError, RecursionError) as error:
            # The agent matters more than the record of it.
            print(f"A message was left out of the transcript: {error}", file=sys.stderr)

    def _entry(self, client: str, sender: str, message: Json, notes: Json) -> Json:
        # A schema's property names are no one's details, and ids must still match.
        listing = isinstance(message.get("result"), dict) and "tools" in message["result"]
        body = {
            key: value for key, value in message.items() if key in ("params", "result", "error")
        }
        return {
            "format_version": FORMAT_VERSION,
            "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "connection": digest(self._run, client)[:12],
            "from": sender,
            "message": message | self._scrubber.tree(body, by_name=not listing),
            **self._scrubber.tree(notes),
        }
