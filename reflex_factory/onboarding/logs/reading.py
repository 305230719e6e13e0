"""Reads log files of any known format. The format is recognised from the shape of each record."""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from reflex_factory.onboarding.logs.chats import MOST_PENDING, Chat, is_message, read_chat
from reflex_factory.onboarding.logs.requests import Conversations
from reflex_factory.onboarding.logs.rpc import Transcripts, rpc_in
from reflex_factory.onboarding.logs.runs import LoggedRun, Problem, decoded
from reflex_factory.onboarding.logs.spans import TraceSpan, read_span
from reflex_factory.onboarding.logs.traces import Traces
from reflex_factory.schemas.errors import FactoryError, NewerFormatError
from reflex_factory.store.entries import Entry, read_entries
from reflex_factory.store.hashing import digest
from reflex_factory.store.text import shown
from reflex_factory.store.user_files import DATA_FILES
from reflex_factory.store.versions import check_document

LOG_FILES = (*DATA_FILES, ".log", ".csv", ".tsv")
# Lists of records, which are streamed.
CONTAINERS = (
    "simulations",
    "trajectories",
    "resourceSpans",
    "resource_spans",
    "scopeSpans",
    "scope_spans",
    "spans",
)
# These names are common, so they count as lists of records only in what is no record itself.
PAGES = (*CONTAINERS, "data", "observations", "traces", "batches", "instrumentationLibrarySpans")
# The lines of a Codex session that are no message.
SESSION_NOTES = ("session_meta", "turn_context", "event_msg", "response_item", "compacted")
MOST_REMEMBERED = 200_000
KNOWN = (
    "OpenAI, Anthropic or Bedrock messages, ShareGPT, τ-bench or τ²-Bench results, "
    "OpenTelemetry GenAI spans, a Phoenix, Langfuse or LangSmith export, or MCP JSON-RPC messages"
)


def _prefixed_rpc(line: Any) -> Any:
    """Return the JSON-RPC message in a line of text, or None.

    Desktop clients log each message after a time and a few words.
    """
    if isinstance(line, str) and (
        start := re.search(r': (?=\{.*"jsonrpc")', line[:2000] + '"jsonrpc"')
    ):
        with suppress(ValueError, RecursionError):
            value = json.JSONDecoder().raw_decode(line, start.end())[0]
            return value if value.get("jsonrpc") else None
    return None


def _lone_message(record: dict[str, Any]) -> dict[str, Any] | None:
    """Return the single message that a record is or wraps, as in a coding agent's session file."""
    holders = (record, record.get("message"), record.get("payload"))
    return next(filter(is_message, holders), None)


def _is_span(record: Any) -> bool:
    return isinstance(record, dict) and read_span(record) is not None


def _rows_within(record: Any) -> list[Any] | None:
    """Return the records in a page of an API, or in a table as pandas writes it to JSON."""
    if not isinstance(record, dict):
        return record if isinstance(record, list) and record and _is_span(record[0]) else None
    if isinstance(record.get("columns"), list) and isinstance(record.get("data"), list):
        return [dict(zip(record["columns"], row, strict=True)) for row in record["data"]]
    if isinstance(record.get("context.trace_id"), dict):
        return [
            {column: cells.get(index) for column, cells in record.items()}
            for index in record["context.trace_id"]
        ]
    pages = [record[name] for name in PAGES if isinstance(record.get(name), list)]
    if not pages:
        return list(record.values()) if record and all(map(_is_span, record.values())) else None
    rows = [row for page in pages for row in page]
    # Langfuse's download has the trace's own record beside its observations.
    return [record["trace"], *rows] if _is_span(record.get("trace")) else rows


class _File:
    """Reads the records of one file, and passes each to the reader for its format."""

    def __init__(self, seen: dict[str, None], traces: Traces) -> None:
        self.has_spans = False
        self.has_agent_spans = False
        self._seen = seen
        self._calls: deque[Any] = deque(maxlen=MOST_PENDING)
        self._traces = traces
        self._transcripts = Transcripts()
        self._chat: Chat | None = None
        self._chat_name: Any = None

    def _message(
        self, where: str, record: dict[str, Any], message: dict[str, Any]
    ) -> Iterator[LoggedRun]:
        """Add a lone message to the open conversation, and yield any run that this completes.

        Messages belong together until a new system prompt or another session id comes.
        """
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
        """Return whether a line was read before, and remember it if not.

        A session that is resumed writes its earlier lines again, also to another file.
        """
        if repeat := str(line_id) in self._seen:
            return repeat
        self._seen[str(line_id)] = None
        if len(self._seen) > MOST_REMEMBERED:
            for old in list(self._seen)[: MOST_REMEMBERED // 2]:
                del self._seen[old]
        return False

    def _add(self, entry: Entry) -> Iterator[LoggedRun | Problem]:
        where = entry.where
        record = _prefixed_rpc(entry.value) if entry.problem else entry.value
        fields = record if isinstance(record, dict) else {}
        batch = record if isinstance(record, list) else []
        if entry.problem and not record:
            yield Problem(where, entry.problem)
        elif batch and all(isinstance(item, dict) and rpc_in(item) for item in batch):
            yield from self._add_all(where, batch)
        elif rpc := rpc_in(fields):
            check_document(where, fields)
            yield from self._transcripts.add(where, fields, rpc)
        elif span := read_span(fields):
            yield from self._span(where, span)
            # A list of traces has only the ids of their observations.
            steps = decoded(fields.get("observations")) or []
            yield from self._add_all(where, [step for step in steps if isinstance(step, dict)])
        elif isinstance(record, dict | list) and (
            run := read_chat(where, record, entry.header, self._calls)
        ):
            yield run
        elif message := _lone_message(fields):
            line_id = fields.get("uuid") and digest(fields["uuid"], message)
            if not (line_id and self._is_repeat(line_id)):
                yield from self._message(where, fields, message)
        elif (rows := _rows_within(record)) is not None:
            yield from self._add_all(where, rows)
        elif not ("payload" in fields and fields.get("type") in SESSION_NOTES):
            yield Problem(where, "no conversation, span or JSON-RPC message")

    def _span(self, where: str, span: TraceSpan) -> Iterator[Problem]:
        """Store a span for later, since the rest of its trace may be in any file."""
        self.has_spans = True
        self.has_agent_spans |= self._traces.add(where, span)
        if span.has_unreadable_events:
            yield Problem(where, "a span's events are not JSON", partly_read=True)

    def _add_all(self, where: str, records: list[Any]) -> Iterator[LoggedRun | Problem]:
        for record in records:
            yield from self.add(Entry(where, record))

    def add(self, entry: Entry) -> Iterator[LoggedRun | Problem]:
        """Yield the runs that a record ends, or the reason why it cannot be read."""
        try:
            yield from self._add(entry)
        except RecursionError:
            yield Problem(entry.where, "nested too deep")
        except (AttributeError, LookupError, TypeError, ValueError):
            yield Problem(entry.where, "a field is missing, or has the wrong type")

    def rest(self) -> Iterator[LoggedRun]:
        """Yield the runs that are still open at the end of the file."""
        yield from [self._chat.run] if self._chat else []
        yield from self._transcripts.runs()


def _items(path: Path, file: _File) -> Iterator[LoggedRun | Problem]:
    """Yield the runs and problems of one file."""
    try:
        for entry in read_entries(path, CONTAINERS, any_bytes=True, with_csv=True):
            yield from file.add(entry)
    except NewerFormatError:
        raise
    except FactoryError as error:
        # An archive that was cut off still has its beginning.
        yield Problem(shown(path), str(error).removeprefix(f"{shown(path)} ").rstrip("."))
    yield from file.rest()


def _all_items(paths: Iterable[Path]) -> Iterator[LoggedRun | Problem]:
    """Yield every file's runs and problems. A file that adds nothing is always named."""
    seen, traces = dict[str, None](), Traces()
    for path in paths:
        file, has_runs, has_results, has_problems = _File(seen, traces), False, False, False
        for item in _items(path, file):
            if isinstance(item, LoggedRun):
                has_runs, has_results = True, has_results or bool(item.exchanges)
            else:
                has_problems = True
            yield item
        if file.has_spans and not file.has_agent_spans:
            yield Problem(shown(path), "no span is marked as a tool's, a model's or an agent's")
        elif has_runs and not has_results and not file.has_spans:
            yield Problem(shown(path), "no tool call with a result was found", partly_read=True)
        elif not (has_runs or has_problems or file.has_spans):
            yield Problem(shown(path), "no agent's run")
    yield from traces.runs()


def read_logs(paths: Iterable[Path]) -> Iterator[LoggedRun | Problem]:
    """Yield the runs in these files, and what could not be read. Raise if there is no run."""
    found, first, conversations = False, None, Conversations()
    for item in _all_items(paths):
        if isinstance(item, LoggedRun):
            found = True
            yield from (
                Problem(item.where, doubt, partly_read=True) for doubt in sorted(item.doubts)
            )
            yield from conversations.add(item)
        else:
            first = first or f"{item.where}: {item.cause}"
            yield item
    yield from conversations.rest()
    if not found:
        raise FactoryError(f"{first or 'No run was found'}. A log must hold {KNOWN}.")
