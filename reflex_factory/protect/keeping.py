"""Keeps arguments and replies for later, with no key reaching the disk."""

import json
from collections import OrderedDict
from typing import Any

from reflex_factory.envs.results import scalars
from reflex_factory.protect.calls import Json, Result
from reflex_factory.protect.identity import SECRET_NAME
from reflex_factory.store.hashing import digest
from reflex_factory.store.scrubbing import HIDDEN, Scrubber

LONGEST_TEXT = 2000
LARGEST_STORED_REPLY = 64 << 10
REPLY_MEMORY = 8 << 20


class Keeper:
    """Scrubs what goes into the ledger, and remembers undelivered replies in memory."""

    def __init__(self) -> None:
        self._scrubber = Scrubber(personal=False)
        self._replies: OrderedDict[str, Result] = OrderedDict()
        self._bytes = 0

    def text(self, text: str) -> str:
        return self._scrubber.text(text[:LONGEST_TEXT])

    def arguments(self, value: Any) -> Any:
        """Return the value without secrets. Texts that differed still differ."""
        if isinstance(value, dict):
            return {
                name: HIDDEN if SECRET_NAME.search(name) else self.arguments(item)
                for name, item in value.items()
            }
        if isinstance(value, list):
            return [self.arguments(item) for item in value]
        if isinstance(value, str) and (clean := self.text(value)) != value:
            return f"{clean}#{digest(value)[:12]}"
        return value

    def keep_reply(self, write_id: str, result: Result) -> Json | None:
        """Remember a reply, and return it for the ledger if it is small and holds no key."""
        if result.size <= REPLY_MEMORY and write_id not in self._replies:
            self._replies[write_id] = result
            self._bytes += result.size
            while self._bytes > REPLY_MEMORY or len(self._replies) > 10_000:
                self.forget_reply(next(iter(self._replies)))
        if result.size > LARGEST_STORED_REPLY or result.payload is None:
            return None
        # A reply with a part hidden would be a wrong reply.
        stored = {"text": result.text, "payload": result.payload}
        texts = (result.text, json.dumps(result.payload))
        return stored if all(self._scrubber.text(text) == text for text in texts) else None

    def reply(self, write_id: str, stored: Json | None) -> Result | None:
        return self._replies.get(write_id) or (Result(**stored) if stored else None)

    def forget_reply(self, write_id: str) -> None:
        if result := self._replies.pop(write_id, None):
            self._bytes -= result.size

    def first_arguments(self, stored: Json, repeat: Json) -> Json | None:
        """Return the first call's arguments, or None if a part is neither kept nor repeated."""
        kept = self.arguments(repeat)
        lost = [value for name, value in stored.items() if kept.get(name, ...) != value]
        texts = [text for text in scalars(lost) if isinstance(text, str)]
        if any(HIDDEN in text or len(text) > LONGEST_TEXT for text in texts):
            return None
        return {
            name: repeat[name] if kept.get(name, ...) == value else value
            for name, value in stored.items()
        }
