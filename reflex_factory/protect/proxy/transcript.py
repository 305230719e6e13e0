"""Records what passed between the client and the proxy, scrubbed, as `logs` reads it."""

import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

from reflex_factory.protect.proxy.replies import Json, as_line
from reflex_factory.schemas.records import FORMAT_VERSION
from reflex_factory.store.scrubbing import Scrubber


class Transcript:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Each line is one appended write, so several proxies can share a file.
        self._file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        self._scrubber = Scrubber()
        self._connection = uuid4().hex[:12]

    def add(self, sender: str, message: Json, **notes: Any) -> None:
        # A schema's property names are no one's details, and ids must still match.
        listing = isinstance(message.get("result"), dict) and "tools" in message["result"]
        body = {
            key: value for key, value in message.items() if key in ("params", "result", "error")
        }
        line = {
            "format_version": FORMAT_VERSION,
            "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "connection": self._connection,
            "from": sender,
            "message": message | self._scrubber.tree(body, by_name=not listing),
            **self._scrubber.tree(notes),
        }
        os.write(self._file, as_line(line))
