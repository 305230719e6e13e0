"""Reads a span as OpenTelemetry, Jaeger, Phoenix, Langfuse or LangSmith exports it."""

import ast
import math
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from reflex_factory.onboarding.logs.runs import decoded

FORMAT = "opentelemetry"
# Levels of nesting in the longest attribute name that is read, gen_ai.tool.call.arguments.
ATTRIBUTE_DEPTH = 4
LANGFUSE_TYPES = {"span", "event", "generation", "agent", "tool", "chain", "retriever"}
LANGFUSE_TYPES |= {"evaluator", "embedding", "guardrail"}
LANGFUSE_TRACE_FIELDS = ("htmlPath", "html_path", "bookmarked", "observations")
# The kind of a Langfuse trace's own record, which may come without its observations.
WHOLE_TRACE = "trace"


@dataclass
class TraceSpan:
    """One step of a trace, in the same form whichever tool exported it."""

    format: str
    trace: str
    id: str | None
    parent: str | None
    name: str
    # Only the order matters. The unit is the export's own.
    start: float
    # What the tracing tool takes the step for, in lower case: "tool", "llm" and so on.
    kind: str
    # Keyed by dotted names, such as "tool.name".
    attributes: dict[str, Any]
    events: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    status: str = ""
    status_message: str = ""
    has_unreadable_events: bool = False


def first_of(fields: dict[str, Any], *names: str) -> Any:
    """Return the first of the named fields that has a value. Tables mark none as "" or NaN."""
    for name in names:
        value = fields.get(name)
        if value not in (None, "") and not (isinstance(value, float) and math.isnan(value)):
            return value
    return None


def parsed(value: Any) -> Any:
    """Return the list or mapping that a text holds, as JSON or as Python and pandas print it."""
    if not isinstance(value, str):
        return value
    value = decoded(value)
    if isinstance(value, str) and value.startswith(("{'", "[{'")):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(value)
    return value


def _text_of(fields: dict[str, Any], *names: str) -> str:
    """Return the first of the named fields that has a value, as text, or else ""."""
    value = first_of(fields, *names)
    return "" if value is None else str(value)


def _untyped(value: Any) -> Any:
    """Return an OTLP value without its wrapper, such as {"stringValue": ...}."""
    if not isinstance(value, dict):
        return value
    # Nearly every attribute is a string, and a large export has millions.
    if len(value) == 1 and "stringValue" in value:
        return value["stringValue"]
    # Phoenix's API lists every type, with null for all but one.
    filled = [(kind, inner) for kind, inner in value.items() if inner is not None]
    if len(filled) != 1:
        return value if filled else None
    [(kind, inner)] = filled
    if kind in ("arrayValue", "array_value"):
        return [_untyped(item) for item in inner.get("values") or []]
    if kind in ("kvlistValue", "kvlist_value"):
        return _mapping(inner.get("values"))
    return inner if kind.endswith(("Value", "_value")) else value


def _mapping(written: Any) -> dict[str, Any]:
    """Return a mapping, whether it is written as one, as OTLP's list or as Parquet's pairs."""
    written = parsed(written) or {}
    if isinstance(written, dict):
        return written
    return dict(
        (pair["key"], _untyped(pair.get("value"))) if isinstance(pair, dict) else pair
        for pair in written
    )


def _dotted(fields: dict[str, Any], prefix: str = "", depth: int = 1) -> dict[str, Any]:
    """Return the fields, and those nested in them, by dotted names."""
    flat = {}
    for key, value in fields.items():
        flat[f"{prefix}{key}"] = value
        if isinstance(value, dict) and depth < ATTRIBUTE_DEPTH:
            flat |= _dotted(value, f"{prefix}{key}.", depth + 1)
    return flat


def _attributes(record: dict[str, Any]) -> dict[str, Any]:
    """Return a record's attributes, also those in columns such as "attributes.tool.name"."""
    found = dict(_mapping(first_of(record, "attributes")))
    for column in record:
        if column.startswith("attributes.") and first_of(record, column) is not None:
            name = column.removeprefix("attributes.")
            # Phoenix keeps a whole namespace that it does not know, such as gen_ai, in one column.
            found[name] = record[column] if "." in name else parsed(record[column])
    return _dotted(found)


def _start(record: dict[str, Any]) -> float:
    """Return a span's start as a number to sort by, or 0 if it has no readable time."""
    written = _text_of(
        record, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "timestamp"
    )
    with suppress(ValueError):
        # A float would round away the last digits of a count of nanoseconds.
        return int(written) if written.isdigit() and int(written) < 2**63 else float(written)
    with suppress(ValueError):
        moment = datetime.fromisoformat(written)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return 0


def _status(written: str) -> str:
    """Return "error", "ok" or "" for a status code, whether it is a number or a name."""
    if written in ("2", "2.0") or "ERROR" in written.upper():
        return "error"
    return "ok" if written in ("1", "1.0") or written.upper().endswith("OK") else ""


def _open_telemetry(record: dict[str, Any]) -> TraceSpan | None:
    """Read OTLP JSON, the console exporter's output, or a span or table row from Phoenix."""
    fields = record | _dotted({name: parsed(record.get(name)) for name in ("context", "status")})
    trace = _text_of(fields, "traceId", "trace_id", "context.trace_id")
    own = _text_of(fields, "spanId", "span_id", "context.span_id")
    kind = _text_of(fields, "span_kind", "spanKind").lower()
    # An application's own record of a conversation may carry the ids of its span.
    is_span = "attributes" in record or "spanId" in record or kind or (own and "name" in record)
    if not trace or not is_span or ("messages" in record and "attributes" not in record):
        return None
    events = parsed(first_of(record, "events", "span_events")) or []
    return TraceSpan(
        format="phoenix" if kind else FORMAT,
        trace=trace,
        id=own or _text_of(record, "id") or None,
        parent=_text_of(fields, "parentSpanId", "parent_span_id", "parent_id", "parentId") or None,
        name=_text_of(record, "name"),
        start=_start(record),
        kind=kind,
        attributes=_attributes(record),
        events=[
            (_text_of(event, "name"), _attributes(event))
            for event in events
            if isinstance(event, dict)
        ],
        status=_status(
            _text_of(fields, "status.code", "status.status_code", "status_code", "statusCode")
        ),
        status_message=_text_of(
            fields, "status.message", "status.description", "status_message", "statusMessage"
        ),
        has_unreadable_events=isinstance(events, str),
    )


def _jaeger(record: dict[str, Any]) -> TraceSpan:
    """Read a span of Jaeger's JSON export."""
    tags = _mapping(record.get("tags"))
    events = [_mapping(log.get("fields")) for log in record.get("logs") or []]
    failed = tags.get("error") in (True, "true")
    return TraceSpan(
        format=FORMAT,
        trace=str(record["traceID"]),
        id=str(record["spanID"]),
        parent=next((str(link["spanID"]) for link in record.get("references") or []), None),
        name=_text_of(record, "operationName"),
        start=_start(record),
        kind="",
        attributes=tags,
        events=[(_text_of(event, "event"), event) for event in events],
        status="error" if failed else _status(_text_of(tags, "otel.status_code")),
        status_message=_text_of(tags, "otel.status_description"),
    )


def _langfuse(record: dict[str, Any], trace: str, kind: str) -> TraceSpan:
    """Read a Langfuse observation, or a trace's own record."""
    metadata = first_of(record, "metadata")
    try:
        # What came by OpenTelemetry keeps its attributes in the metadata.
        attributes = _attributes(_mapping(metadata))
    except (KeyError, TypeError, ValueError):
        # Metadata is whatever the application put there.
        attributes = {}
    for name in ("input", "output"):
        if (value := first_of(record, name)) is not None:
            attributes[f"{name}.value"] = value
    return TraceSpan(
        format="langfuse",
        trace=trace,
        id=_text_of(record, "id") or None,
        parent=_text_of(record, "parentObservationId", "parent_observation_id") or None,
        name=_text_of(record, "name"),
        start=_start(record),
        kind=kind,
        attributes=attributes,
        status=_status(_text_of(record, "level")),
        status_message=_text_of(record, "statusMessage", "status_message"),
    )


def _langsmith(record: dict[str, Any]) -> TraceSpan:
    """Read a LangSmith run, which is its word for a span."""
    return TraceSpan(
        format="langsmith",
        trace=str(record["trace_id"]),
        id=_text_of(record, "id") or None,
        parent=_text_of(record, "parent_run_id") or None,
        name=_text_of(record, "name"),
        start=_start(record),
        kind=_text_of(record, "run_type").lower(),
        attributes={"input.value": record.get("inputs"), "output.value": record.get("outputs")},
        status="error" if first_of(record, "error") else "",
        status_message=_text_of(record, "error"),
    )


def read_span(record: dict[str, Any]) -> TraceSpan | None:
    """Return the span that a record describes, or None if it is not a span."""
    trace = first_of(record, "traceId", "trace_id")
    kind = _text_of(record, "type").lower()
    if trace and kind in LANGFUSE_TYPES and not {"attributes", "messages", "role"} & set(record):
        return _langfuse(record, str(trace), kind)
    if trace and "run_type" in record:
        return _langsmith(record)
    if "traceID" in record and "spanID" in record:
        return _jaeger(record)
    # This is a whole table, column by column.
    if isinstance(record.get("context.trace_id"), dict):
        return None
    if trace or "context" in record or "context.trace_id" in record:
        return _open_telemetry(record)
    is_trace = "id" in record and "timestamp" in record and "messages" not in record
    if is_trace and any(name in record for name in LANGFUSE_TRACE_FIELDS):
        return _langfuse(record, str(record["id"]), WHOLE_TRACE)
    return None
