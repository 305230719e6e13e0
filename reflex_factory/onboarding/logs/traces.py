"""Gathers spans into runs, one for each trace.

A trace's spans may lie anywhere in a file, or in several, so they wait in a temporary database.
"""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from reflex_factory.onboarding.logs.chats import Chat
from reflex_factory.onboarding.logs.runs import Exchange, LoggedRun, Problem, as_text
from reflex_factory.onboarding.logs.span_calls import call_in, is_tool_span
from reflex_factory.onboarding.logs.span_messages import (
    REQUESTS,
    is_agent_span,
    reply_in,
    request_in,
)
from reflex_factory.onboarding.logs.spans import WHOLE_TRACE, TraceSpan, first_of
from reflex_factory.store.hashing import digest

DEEPEST_NESTING = 32
SHORTEST_UNIQUE_ID = 12
# Traces that ran at the same time have their spans interleaved in an export.
REMEMBERED_TRACES = 32
TABLES = """
CREATE TABLE traces (trace PRIMARY KEY, place, format, is_run, has_steps);
CREATE TABLE parents (trace, span, parent, PRIMARY KEY (trace, span));
CREATE INDEX by_parent ON parents (trace, parent);
-- Tool spans, and with is_marked = 0 the plain spans that may be a tool's.
CREATE TABLE calls (trace, span, start, place, is_marked, call_id, exchange, UNIQUE (trace, span));
CREATE INDEX calls_by_id ON calls (call_id);
-- The tool results that conversations hold. Each request repeats those of the one before.
CREATE TABLE quoted (trace, key, start, position, call_id, exchange, PRIMARY KEY (trace, key));
CREATE INDEX quoted_by_id ON quoted (call_id);
-- The calls that a model made in this trace, as opposed to those in its history.
CREATE TABLE asked (trace, tool, call_id, PRIMARY KEY (trace, tool, call_id));
CREATE TABLE texts (trace, key, is_prompt, text, PRIMARY KEY (trace, key));
"""
NESTED_CALLS = """
WITH RECURSIVE up (trace, span, above, depth) AS (
    SELECT trace, span, parent, 1 FROM calls JOIN parents USING (trace, span)
    UNION ALL
    SELECT up.trace, up.span, parent, depth + 1
    FROM up JOIN parents p ON (p.trace, p.span) = (up.trace, above) WHERE depth < ?
)
SELECT own.rowid, own.exchange, around.rowid, max(depth)
FROM up JOIN calls own USING (trace, span)
JOIN calls around ON around.trace = up.trace AND around.span = above
WHERE json_extract(around.exchange, '$.tool') LIKE '%' || json_extract(own.exchange, '$.tool')
    AND around.rowid != own.rowid
GROUP BY own.rowid
"""
UNASKED = """
NOT is_marked AND NOT EXISTS (
    SELECT 1 FROM asked WHERE asked.trace = calls.trace AND tool = json_extract(exchange, '$.tool')
)
"""
COUNTED_ELSEWHERE = """
SELECT 1 FROM calls WHERE call_id = :id AND trace != :trace
UNION ALL
SELECT 1 FROM quoted WHERE call_id = :id AND trace != :trace AND (start, trace) < (:start, :trace)
"""
ASKED_WITHOUT_RESULT = """
SELECT 1 FROM asked WHERE trace = :trace
    AND NOT EXISTS (SELECT 1 FROM calls WHERE trace = :trace)
    AND NOT EXISTS (SELECT 1 FROM quoted WHERE trace = :trace)
    AND NOT EXISTS (SELECT 1 FROM quoted WHERE call_id = asked.call_id)
"""
KEEP_FULLER = (
    "exchange = iif(length(excluded.exchange) > length(exchange), excluded.exchange, exchange)"
)
NO_RESULT = "a tool's span has no result, so only its status can show an error"
NOT_MARKED = "a span failed, but nothing marks it as a tool's, so it is not counted"
NO_ANSWER = "a model calls a tool in this trace, but no span holds the result"
NO_STEPS = "a Langfuse trace comes without its observations. Export those too"


@dataclass(eq=False)
class _TimedCall:
    """A tool call with the time at which it started, and its span's place in the logs."""

    start: float
    exchange: Exchange
    place: str = ""


@dataclass
class _Request:
    """A request to a model that has been read, and the state of its conversation at its end."""

    messages: list[dict[str, Any]]
    start: float
    chat: Chat


def _stored(exchange: Exchange) -> str:
    """Return a call as the JSON text that the database keeps."""
    return json.dumps(vars(exchange), default=str)


def _filled(exchange: Exchange, other: Exchange) -> Exchange:
    """Return `exchange`, with what it lacks taken from another record of the same call."""
    return Exchange(**{name: own or vars(other)[name] for name, own in vars(exchange).items()})


def _has_unique_id(call: Exchange) -> bool:
    """Return whether a call's id is random, unlike a counter, which unrelated calls share."""
    call_id = call.call_id or ""
    return len(call_id) >= SHORTEST_UNIQUE_ID and call.tool not in call_id


def _matching_result(call: Exchange, quoted: list[_TimedCall]) -> _TimedCall | None:
    """Return the result in the conversation that belongs to a tool's span."""
    results = [(timed, timed.exchange) for timed in quoted]
    by_id = (timed for timed, other in results if call.call_id and other.call_id == call.call_id)
    by_name = (
        timed
        for timed, other in results
        if other.tool == call.tool and not (call.call_id and other.call_id)
    )
    return next(by_id, None) or next(by_name, None)


class Traces:
    """Collects spans in any order, and then yields one run for each trace of an agent."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript(TABLES)
        self._last_requests: dict[str, _Request] = {}

    def add(self, where: str, span: TraceSpan) -> bool:
        """Keep what a span says of a run, and return whether it says anything."""
        if span.parent:
            row = (span.trace, span.id, span.parent)
            self._db.execute("INSERT OR IGNORE INTO parents VALUES (?, ?, ?)", row)
        if is_run := is_tool_span(span):
            self._add_call(where, span, is_marked=True)
        else:
            is_run = self._add_conversation(where, span) or is_agent_span(span)
            # Langfuse had no type for tools before 2025, and its decorator still gives none.
            if span.format == "langfuse" and span.kind == "span":
                self._add_call(where, span, is_marked=False)
        self._db.execute(
            "INSERT INTO traces VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
            "is_run = is_run OR excluded.is_run, has_steps = has_steps OR excluded.has_steps",
            (span.trace, where, span.format, is_run, span.kind != WHOLE_TRACE),
        )
        return is_run or span.kind == WHOLE_TRACE

    def _add_call(self, where: str, span: TraceSpan, *, is_marked: bool) -> None:
        """Store the call in a span. `is_marked` says whether the span is labelled as a tool's."""
        call = call_in(span)
        row = (span.trace, span.id, span.start, where, is_marked, call.call_id, _stored(call))
        # An export may hold a span twice, once without its content.
        self._db.execute(
            "INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
            "is_marked = is_marked OR excluded.is_marked, "
            f"call_id = coalesce(call_id, excluded.call_id), {KEEP_FULLER}",
            row,
        )

    def _add_conversation(self, where: str, span: TraceSpan) -> bool:
        """Keep the results, calls and texts in a span's messages, and return whether it has any."""
        request, reply = request_in(span), reply_in(span)
        # Only a model's own request tells when a result came. A graph's span starts before all.
        start = span.start if is_agent_span(span) and len(reply) <= 1 else float("inf")
        # Each request repeats the whole conversation, so only what it adds is read and stored.
        last = self._last_requests.pop(span.trace, None) if request else None
        if not (last and last.start <= start and request[: len(last.messages)] == last.messages):
            last = _Request([], start, Chat(LoggedRun(where, span.format)))
        run = last.chat.run
        old_results, old_said = len(run.exchanges), len(run.said)
        old_context, old_prompts = len(run.context), len(run.prompts)
        for message in request[len(last.messages) :]:
            last.chat.add(message)
        # The next request may write this reply in another form, so it is read into a copy.
        chat = last.chat.fork() if request and reply else last.chat
        # A graph's output is its whole conversation, the request included.
        repeats = len(reply) > len(request) and reply[: len(request)] == request
        for message in reply[len(request) :] if repeats else reply:
            for call in chat.add(message):
                row = (span.trace, call.tool, str(call.id))
                self._db.execute("INSERT OR IGNORE INTO asked VALUES (?, ?, ?)", row)
        self._add_results(span.trace, start, chat.run.exchanges, first_new=old_results)
        texts = [*chat.run.said[old_said:], *chat.run.context[old_context:]]
        if not request and (not span.parent or is_agent_span(span)):
            texts.append(as_text(first_of(span.attributes, *REQUESTS)))
        self._add_texts(span.trace, texts, is_prompt=False)
        self._add_texts(span.trace, chat.run.prompts[old_prompts:], is_prompt=True)
        if request:
            self._last_requests[span.trace] = _Request(request, start, last.chat)
            if len(self._last_requests) > REMEMBERED_TRACES:
                del self._last_requests[next(iter(self._last_requests))]
        return bool(request or reply)

    def _add_results(
        self, trace: str, start: float, results: list[Exchange], first_new: int
    ) -> None:
        """Store a conversation's tool results, from the position `first_new` on."""
        occurrences: dict[str, int] = {}
        for position, result in enumerate(results):
            key = result.call_id or digest(result.tool, result.text)
            occurrences[key] = 1 if _has_unique_id(result) else occurrences.get(key, 0) + 1
            if position >= first_new:
                numbered_key = f"{key}/{occurrences[key]}"
                self._db.execute(
                    "INSERT INTO quoted VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
                    f"start = min(start, excluded.start), {KEEP_FULLER}",
                    (trace, numbered_key, start, position, result.call_id, _stored(result)),
                )

    def _add_texts(self, trace: str, texts: list[str], *, is_prompt: bool) -> None:
        for text in filter(None, texts):
            row = (trace, digest(text), is_prompt, json.dumps(text))
            self._db.execute("INSERT OR IGNORE INTO texts VALUES (?, ?, ?, ?)", row)

    def _drop_unmarked(self) -> Iterator[Problem]:
        """Keep a plain span as a call only if a model asked for a tool of its name."""
        failed = self._db.execute(
            f"SELECT place FROM calls WHERE {UNASKED} AND json_extract(exchange, '$.flagged') "
            "AND NOT EXISTS "
            "(SELECT 1 FROM parents WHERE trace = calls.trace AND parent = calls.span)"
        )
        yield from (Problem(place, NOT_MARKED, partly_read=True) for (place,) in failed)
        self._db.execute(f"DELETE FROM calls WHERE {UNASKED}")

    def _fold_nested(self) -> None:
        """Make one call of the spans that a framework, its MCP client and the server each write."""
        for row, inner, around, _ in self._db.execute(NESTED_CALLS, (DEEPEST_NESTING,)).fetchall():
            kept = self._db.execute("SELECT exchange FROM calls WHERE rowid = ?", (around,))
            for (outer,) in kept.fetchall():
                both = _filled(Exchange(**json.loads(outer)), Exchange(**json.loads(inner)))
                self._db.execute(
                    "UPDATE calls SET exchange = ? WHERE rowid = ?", (_stored(both), around)
                )
                self._db.execute("DELETE FROM calls WHERE rowid = ?", (row,))

    def _quoted(self, trace: str, run: LoggedRun) -> list[_TimedCall]:
        """Return the results in a trace's conversations, but for those that another trace owns."""
        rows = self._db.execute(
            "SELECT start, exchange FROM quoted WHERE trace = ? ORDER BY start, position", (trace,)
        )
        results = [_TimedCall(start, Exchange(**json.loads(stored))) for start, stored in rows]
        tools_with_ids = {timed.exchange.tool for timed in results if timed.exchange.call_id}
        quoted = []
        for timed in results:
            # A framework and its model client may each record a request, one of them without ids.
            is_copy = not timed.exchange.call_id and timed.exchange.tool in tools_with_ids
            if is_copy or self._is_counted_elsewhere(trace, timed):
                run.remember(timed.exchange)
            else:
                quoted.append(timed)
        return quoted

    def _is_counted_elsewhere(self, trace: str, timed: _TimedCall) -> bool:
        """Return whether a result is history, from the trace of an earlier turn or request."""
        if not _has_unique_id(timed.exchange):
            return False
        values = {"id": timed.exchange.call_id, "trace": trace, "start": timed.start}
        return self._db.execute(COUNTED_ELSEWHERE, values).fetchone() is not None

    def _calls(self, trace: str, run: LoggedRun) -> Iterator[_TimedCall]:
        """Yield a trace's calls in order: its tool spans, completed from its conversations."""
        quoted = self._quoted(trace, run)
        rows = self._db.execute(
            "SELECT start, exchange, place FROM calls WHERE trace = ? ORDER BY start, rowid",
            (trace,),
        )
        spans = (_TimedCall(start, Exchange(**json.loads(call)), at) for start, call, at in rows)
        if not quoted:
            yield from spans
            return
        calls = list(spans)
        asked = set(self._db.execute("SELECT tool, call_id FROM asked WHERE trace = ?", (trace,)))
        own = [
            timed for timed in quoted if (timed.exchange.tool, str(timed.exchange.call_id)) in asked
        ]
        all_matched = True
        for call in calls:
            if twin := _matching_result(call.exchange, own) or _matching_result(
                call.exchange, quoted
            ):
                quoted.remove(twin)
                own = [timed for timed in own if timed is not twin]
                call.exchange = _filled(call.exchange, twin.exchange)
            all_matched = all_matched and twin is not None
        # A call that was refused before it ran, as to an unknown tool, has a result and no span.
        spanless = []
        for timed in quoted:
            if not calls or (all_matched and timed.exchange.call_id and timed in own):
                spanless.append(timed)
            else:
                run.remember(timed.exchange)
        yield from sorted(calls + spanless, key=lambda timed: timed.start)

    def _run(self, trace: str, run: LoggedRun) -> Iterator[LoggedRun | Problem]:
        """Fill `run` from a trace and yield it, in parts if it is long, with any problems."""
        texts = self._db.execute("SELECT is_prompt, text FROM texts WHERE trace = ?", (trace,))
        for is_prompt, text in texts:
            (run.prompts if is_prompt else run.context).append(json.loads(text))
        for timed in self._calls(trace, run):
            call = timed.exchange
            if run.full:
                yield run
                run = run.next_part()
            if not call.text and call.flagged:
                call = replace(call, text="error")
            elif not call.text and timed.place:
                yield Problem(timed.place, NO_RESULT, partly_read=True)
            run.add(call)
        yield run

    def runs(self) -> Iterator[LoggedRun | Problem]:
        """Yield every trace's run and problems, and close the database. Call this once, last."""
        yield from self._drop_unmarked()
        self._fold_nested()
        traces = self._db.execute("SELECT * FROM traces ORDER BY rowid")
        for trace, place, format_name, is_run, has_steps in traces:
            if not has_steps:
                yield Problem(place, NO_STEPS, partly_read=True)
            if self._db.execute(ASKED_WITHOUT_RESULT, {"trace": trace}).fetchone():
                yield Problem(place, NO_ANSWER, partly_read=True)
            if is_run:
                yield from self._run(trace, LoggedRun(place, format_name))
        self._db.close()
