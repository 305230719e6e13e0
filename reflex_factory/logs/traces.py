"""OpenTelemetry GenAI spans, as OTLP JSON or as the console exporter prints them.

A trace is a run. Its spans may lie anywhere in a file, so they wait in a temporary database.
"""

import json
import sqlite3
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from reflex_factory.logs.chats import Chat
from reflex_factory.logs.runs import Exchange, LoggedRun, as_arguments, as_text, decoded

FORMAT = "opentelemetry"
# The GenAI conventions come first; then LangSmith's, OpenInference's, OpenLLMetry's and Vercel's.
TOOL_MARKS = {
    "gen_ai.operation.name": "execute_tool",
    "mcp.method.name": "tools/call",
    "langsmith.span.kind": "tool",
    "openinference.span.kind": "tool",
    "traceloop.span.kind": "tool",
    "ai.operationId": "ai.toolcall",
}
NAMES = ("gen_ai.tool.name", "tool.name", "traceloop.entity.name", "ai.toolCall.name")
ARGUMENTS: tuple[str, ...] = ("gen_ai.tool.call.arguments", "gen_ai.prompt", "input.value")
ARGUMENTS += ("traceloop.entity.input", "ai.toolCall.args", "tool_arguments")
RESULTS: tuple[str, ...] = (
    "gen_ai.completion",
    "output.value",
    "traceloop.entity.output",
    "ai.toolCall.result",
)
RESULTS += ("tool_response",)
DEEPEST = 32


def trace_of(record: dict[str, Any]) -> str | None:
    context = record.get("context")
    inner = context.get("trace_id") if isinstance(context, dict) else None
    trace = record.get("traceId") or record.get("trace_id") or inner
    is_span = "attributes" in record or "spanId" in record
    return str(trace) if trace and is_span else None


def _plain(value: Any) -> Any:
    """OTLP wraps each value in the name of its type."""
    if not isinstance(value, dict) or len(value) != 1:
        return value
    [(kind, inner)] = value.items()
    if kind == "arrayValue":
        return [_plain(each) for each in inner.get("values", [])]
    if kind == "kvlistValue":
        return _attributes(inner.get("values"))
    return inner if kind.endswith("Value") else value


def _attributes(listed: Any) -> dict[str, Any]:
    listed = decoded(listed) or {}
    if isinstance(listed, dict):
        return listed
    return {each["key"]: _plain(each.get("value")) for each in listed}


def _first(attributes: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((attributes[key] for key in keys if attributes.get(key) is not None), None)


def _result(attributes: dict[str, Any]) -> Any:
    if (result := attributes.get("gen_ai.tool.call.result")) is not None:
        return result
    # The older attributes wrap it, as {"output": ...} or as LangChain's whole message.
    value = decoded(_first(attributes, RESULTS))
    if isinstance(value, dict) and set(value) - {"kwargs"} == {"output"}:
        value = value["output"]
    return value["content"] if isinstance(value, dict) and "tool_call_id" in value else value


def _failure(span: dict[str, Any], attributes: dict[str, Any]) -> str | None:
    status = span["status"] if isinstance(span.get("status"), dict) else {}
    code = str(status.get("code", status.get("status_code")))
    if code != "2" and "ERROR" not in code.upper() and not attributes.get("error.type"):
        return None
    raised = (
        _attributes(event.get("attributes")).get("exception.message")
        for event in span.get("events") or []
    )
    said = status.get("message") or status.get("description") or next(filter(None, raised), None)
    kind = str(attributes.get("error.type") or "")
    if said and kind in str(said):
        return str(said)
    return ": ".join(filter(None, (kind, said))) or "error"


class Traces:
    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript(
            "CREATE TABLE calls (trace, start, place, exchange, span, UNIQUE (trace, span));"
            "CREATE INDEX by_trace ON calls (trace, start);"
            "CREATE TABLE parents (trace, span, parent, PRIMARY KEY (trace, span));"
            "CREATE TABLE chats (trace PRIMARY KEY, size, place, messages);"
        )

    def add(self, where: str, trace: str, span: dict[str, Any]) -> None:
        """Spans that are not about a model or a tool are passed over."""
        found = _attributes(span.get("attributes"))
        operation = found.get("gen_ai.operation.name")
        own = (
            span.get("spanId") or span.get("span_id") or (span.get("context") or {}).get("span_id")
        )
        own = str(own) if own else None
        if parent := span.get("parentSpanId") or span.get("parent_id"):
            self._db.execute(
                "INSERT OR IGNORE INTO parents VALUES (?, ?, ?)", (trace, own, str(parent))
            )
        if any(str(found.get(key)).lower() == value for key, value in TOOL_MARKS.items()):
            failure, result = _failure(span, found), _result(found)
            tool = _first(found, NAMES) or str(span.get("name")).rpartition(" ")[2]
            arguments = as_arguments(_first(found, ARGUMENTS))
            exchange = [str(tool), arguments, as_text(result) or failure or "", failure is not None]
            start = str(span.get("startTimeUnixNano") or span.get("start_time") or "").zfill(32)
            row = (trace, start, where, json.dumps(exchange, default=str), own)
            self._db.execute("INSERT OR IGNORE INTO calls VALUES (?, ?, ?, ?, ?)", row)
        elif operation:
            # Each request repeats the conversation so far, so the longest has it all.
            messages = json.dumps(decoded(found.get("gen_ai.input.messages")) or [], default=str)
            self._db.execute(
                "INSERT INTO chats VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET size = "
                "excluded.size, "
                "messages = excluded.messages WHERE excluded.size > size",
                (trace, len(messages), where, messages),
            )

    def _chat(self, where: str, messages: str) -> LoggedRun:
        chat, listed = Chat(LoggedRun(where, FORMAT)), json.loads(messages)
        for message in listed if isinstance(listed, list) else []:
            if isinstance(message, dict):
                chat.add(message)
        chat.run.format = FORMAT
        return chat.run

    def _with_chat(self, trace: str, run: LoggedRun) -> LoggedRun:
        """Tool spans often leave out their content, which the conversation may have."""
        row = self._db.execute(
            "SELECT place, messages FROM chats WHERE trace = ?", (trace,)
        ).fetchone()
        if row is None or run.continued:
            return run
        chat = self._chat(*row)
        run.said, spoken = chat.said, list(chat.exchanges)
        for exchange in run.exchanges:
            if twin := next((each for each in spoken if each.tool == exchange.tool), None):
                spoken.remove(twin)
                exchange.text = exchange.text or twin.text
                exchange.arguments = exchange.arguments or twin.arguments
                exchange.turn = twin.turn
        return run

    def _fold_nested(self) -> None:
        """A framework, its MCP client and the server may each write a span for one call."""
        nested = self._db.execute(
            "WITH RECURSIVE up (trace, span, above, depth) AS (SELECT trace, span, parent, 1 FROM "
            "calls JOIN parents USING (trace, span) UNION ALL SELECT up.trace, up.span, parent, "
            "depth + 1 FROM up JOIN parents p ON (p.trace, p.span) = (up.trace, above) WHERE depth "
            "< ?) SELECT own.rowid, own.exchange, around.rowid, max(depth) FROM up JOIN calls own "
            "USING (trace, span) JOIN calls around ON around.trace = up.trace AND around.span = "
            "above "
            "WHERE json_extract(around.exchange, '$[0]') LIKE '%' || json_extract(own.exchange, "
            "'$[0]') AND around.rowid != own.rowid GROUP BY own.rowid",
            (DEEPEST,),
        )
        for row, inner, around, _ in nested.fetchall():
            kept = self._db.execute(
                "SELECT exchange FROM calls WHERE rowid = ?", (around,)
            ).fetchone()
            if kept:
                both = [a or b for a, b in zip(json.loads(kept[0]), json.loads(inner), strict=True)]
                self._db.execute(
                    "UPDATE calls SET exchange = ? WHERE rowid = ?", (json.dumps(both), around)
                )
                self._db.execute("DELETE FROM calls WHERE rowid = ?", (row,))

    def runs(self) -> Iterator[LoggedRun]:
        self._fold_nested()
        calls = self._db.execute(
            "SELECT trace, place, exchange FROM calls ORDER BY trace, start, rowid"
        )
        for trace, rows in groupby(calls, lambda row: row[0]):
            run = None
            for _, where, exchange in rows:
                if run and run.full:
                    yield run
                    run = run.next_part()
                run = run or LoggedRun(where, FORMAT)
                run.add(Exchange(*json.loads(exchange)))
            if run:
                yield self._with_chat(trace, run)
        alone = "SELECT place, messages FROM chats WHERE trace NOT IN (SELECT trace FROM calls)"
        yield from (self._chat(*row) for row in self._db.execute(alone))
        self._db.close()
