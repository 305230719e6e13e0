"""Reads a log of any known format. Each record says by its shape what it is."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from reflex_factory.logs.chats import Chat, is_message, read_chat
from reflex_factory.logs.rpc import Transcripts, rpc_in
from reflex_factory.logs.runs import LoggedRun, Problem
from reflex_factory.logs.traces import Traces, trace_of
from reflex_factory.schemas.errors import FactoryError, NewerFormatError
from reflex_factory.store.entries import Entry, read_entries
from reflex_factory.store.user_files import shown
from reflex_factory.store.versions import check_document

CONTAINERS = ("simulations", "resourceSpans", "scopeSpans", "spans", "trajectories")
KNOWN = (
    "OpenAI or Anthropic messages, ShareGPT, τ-bench or τ²-Bench results, OpenTelemetry GenAI "
    "spans, or MCP JSON-RPC messages"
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
    def __init__(self) -> None:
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

    def add(self, entry: Entry) -> Iterator[LoggedRun | Problem]:
        where = entry.where
        record = _prefixed_rpc(entry.value) if entry.problem else entry.value
        fields = record if isinstance(record, dict) else {}
        batch = record if isinstance(record, list) else []
        message = next(filter(is_message, (fields, fields.get("message"))), None)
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
        elif isinstance(record, dict | list) and (run := read_chat(where, record, entry.header)):
            yield run
        elif message:
            yield from self._message(where, fields, message)
        else:
            yield Problem(where, "no conversation, span or JSON-RPC message")

    def rest(self) -> Iterator[LoggedRun]:
        yield from [self._chat.run] if self._chat else []
        yield from self._transcripts.runs()
        yield from self._traces.runs()


def _items(path: Path) -> Iterator[LoggedRun | Problem]:
    file = _File()
    try:
        for entry in read_entries(path, CONTAINERS, any_bytes=True):
            try:
                yield from file.add(entry)
            except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
                yield Problem(entry.where, "a field is missing, or has the wrong type")
    except NewerFormatError:
        raise
    except FactoryError as error:
        # An archive that was cut off still has its beginning.
        yield Problem(shown(path), str(error).removeprefix(f"{shown(path)} ").rstrip("."))
    yield from file.rest()


def read_log(path: Path) -> Iterator[LoggedRun | Problem]:
    """What is broken is reported, and the rest is read. A file with nothing else is refused."""
    found, first = False, None
    for item in _items(path):
        if isinstance(item, Problem):
            first = first or item
        else:
            found = True
        yield item
    if not found:
        cause = f"{first.where}: {first.cause}" if first else f"{shown(path)} has no agent's run"
        raise FactoryError(f"{cause}. A log must hold {KNOWN}.")
