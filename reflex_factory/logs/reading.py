"""Reads a log of any known format. Each record says by its shape what it is."""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from reflex_factory.logs.chats import MOST_PENDING, Chat, is_message, read_chat
from reflex_factory.logs.rpc import Transcripts, rpc_in
from reflex_factory.logs.runs import LoggedRun, Problem
from reflex_factory.logs.traces import Traces, trace_of
from reflex_factory.schemas.errors import FactoryError, NewerFormatError
from reflex_factory.store.entries import Entry, read_entries
from reflex_factory.store.hashing import digest
from reflex_factory.store.user_files import shown
from reflex_factory.store.versions import check_document

CONTAINERS = ("simulations", "resourceSpans", "scopeSpans", "spans", "trajectories")
# The lines of a Codex session that are no message.
SESSION_NOTES = ("session_meta", "turn_context", "event_msg", "response_item", "compacted")
MOST_REMEMBERED = 200_000
KNOWN = (
    "OpenAI, Anthropic or Bedrock messages, ShareGPT, τ-bench or τ²-Bench results, "
    "OpenTelemetry GenAI spans, or MCP JSON-RPC messages"
)


def _prefixed_rpc(line: Any) -> Any:
    """Desktop clients log each JSON-RPC message after a time and a few words."""
    if isinstance(line, str) and (
        start := re.search(r': (?=\{.*"jsonrpc")', line[:2000] + '"jsonrpc"')
    ):
        with suppress(ValueError, RecursionError):
            value = json.JSONDecoder().raw_decode(line, start.end())[0]
            return value if value.get("jsonrpc") else None
    return None


class _File:
    def __init__(self, seen: dict[str, None]) -> None:
        self._seen = seen
        self._calls: deque[Any] = deque(maxlen=MOST_PENDING)
        self._traces = Traces()
        self._transcripts = Transcripts()
        self._chat: Chat | None = None
        self._chat_name: Any = None

    def _message(
        self, where: str, record: dict[str, Any], message: dict[str, Any]
    ) -> Iterator[LoggedRun]:
        """Messages that stand alone belong together until a system prompt or another session."""
        name = record.get("sessionId") or record.get("session_id") or record.get("conversation_id")
        prompted = message.get("role") == "system"
        if self._chat and (name != self._chat_name or (prompted and self._chat.run.said)):
            yield self._chat.run
            self._chat = None
        chat = self._chat = self._chat or Chat(LoggedRun(where, "openai"))
        self._chat_name = name
        chat.add(message)
        if chat.run.full:
            yield chat.run
            chat.run = chat.run.next_part()

    def _is_repeat(self, line_id: Any) -> bool:
        """A session that is resumed writes its earlier lines again, also to another file."""
        if repeat := str(line_id) in self._seen:
            return repeat
        self._seen[str(line_id)] = None
        if len(self._seen) > MOST_REMEMBERED:
            for old in list(self._seen)[: MOST_REMEMBERED // 2]:
                del self._seen[old]
        return False

    def add(self, entry: Entry) -> Iterator[LoggedRun | Problem]:
        where = entry.where
        record = _prefixed_rpc(entry.value) if entry.problem else entry.value
        fields = record if isinstance(record, dict) else {}
        batch = record if isinstance(record, list) else []
        message = next(
            filter(is_message, (fields, fields.get("message"), fields.get("payload"))), None
        )
        if entry.problem and not record:
            yield Problem(where, entry.problem)
        elif batch and all(isinstance(each, dict) and rpc_in(each) for each in batch):
            for each in batch:
                yield from self.add(Entry(where, each))
        elif rpc := rpc_in(fields):
            check_document(where, fields)
            yield from self._transcripts.add(where, fields, rpc)
        elif trace := trace_of(fields):
            self._traces.add(where, trace, fields)
        elif isinstance(record, dict | list) and (
            run := read_chat(where, record, entry.header, self._calls)
        ):
            yield run
        elif message:
            line_id = fields.get("uuid") and digest(fields["uuid"], message)
            if not (line_id and self._is_repeat(line_id)):
                yield from self._message(where, fields, message)
        elif not ("payload" in fields and fields.get("type") in SESSION_NOTES):
            yield Problem(where, "no conversation, span or JSON-RPC message")

    def rest(self) -> Iterator[LoggedRun]:
        yield from [self._chat.run] if self._chat else []
        yield from self._transcripts.runs()
        yield from self._traces.runs()


def _items(path: Path, seen: dict[str, None]) -> Iterator[LoggedRun | Problem]:
    file = _File(seen)
    try:
        for entry in read_entries(path, CONTAINERS, any_bytes=True):
            try:
                yield from file.add(entry)
            except RecursionError:
                yield Problem(entry.where, "nested too deep")
            except (AttributeError, KeyError, TypeError, ValueError):
                yield Problem(entry.where, "a field is missing, or has the wrong type")
    except NewerFormatError:
        raise
    except FactoryError as error:
        # An archive that was cut off still has its beginning.
        yield Problem(shown(path), str(error).removeprefix(f"{shown(path)} ").rstrip("."))
    yield from file.rest()


def read_logs(paths: Iterable[Path]) -> Iterator[LoggedRun | Problem]:
    """What is broken is reported, and the rest is read. Files with nothing else are refused."""
    found, first, seen = False, None, dict[str, None]()
    for path in paths:
        empty = True
        for item in _items(path, seen):
            found, empty = found or isinstance(item, LoggedRun), False
            first = first or (f"{item.where}: {item.cause}" if isinstance(item, Problem) else None)
            yield item
        if empty:
            first = first or f"{shown(path)} has no agent's run"
            yield Problem(shown(path), "no agent's run")
    if not found:
        raise FactoryError(f"{first}. A log must hold {KNOWN}.")
