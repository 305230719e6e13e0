"""Finds the tool call in a span, by the conventions of each instrumentation library."""

import json
import re
from contextlib import suppress
from typing import Any

from reflex_factory.onboarding.logs.chats import plain_message
from reflex_factory.onboarding.logs.runs import Exchange, as_arguments, as_text, decoded
from reflex_factory.onboarding.logs.spans import TraceSpan, first_of, parsed
from reflex_factory.protect.wording.unflagged import is_error

# The GenAI conventions come first; then those of LangSmith, OpenInference, OpenLLMetry, Vercel,
# Langfuse, Pydantic AI and Google's ADK.
TOOL_MARKS = {
    "gen_ai.operation.name": "execute_tool",
    "mcp.method.name": "tools/call",
    "langsmith.span.kind": "tool",
    "openinference.span.kind": "tool",
    "traceloop.span.kind": "tool",
    "ai.operationId": "ai.toolcall",
    "langfuse.observation.type": "tool",
}
NAMES = ("gen_ai.tool.name", "tool.name", "traceloop.entity.name", "ai.toolCall.name")
CALL_IDS = ("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")
ARGUMENTS = (
    "gen_ai.tool.call.arguments",
    "gcp.vertex.agent.tool_call_args",
    "gen_ai.prompt",
    "input.value",
    "traceloop.entity.input",
    "ai.toolCall.args",
    "ai.toolCall.input",
    "langfuse.observation.input",
    "tool_arguments",
)
RESULTS = (
    "gen_ai.tool.call.result",
    "gcp.vertex.agent.tool_response",
    "gen_ai.completion",
    "output.value",
    "traceloop.entity.output",
    "ai.toolCall.result",
    "ai.toolCall.output",
    "langfuse.observation.output",
    "tool_response",
)
NAME_DECORATION = re.compile(r"^(?:execute_tool|tools/call|(?:running )?tool:) |\.tool$", re.I)
# Google's ADK adds a span of this name that repeats the results of parallel calls.
MERGED_CALLS = "(merged"
MCP_RESULT_FIELDS = {"content", "isError", "is_error", "structuredContent", "_meta", "meta"}


def _unquoted(value: Any) -> Any:
    """Return the value itself where an exporter wrote it as JSON text, even twice over."""
    if isinstance(value, str) and (value.startswith('"') or value == "null"):
        with suppress(ValueError):
            value = json.loads(value)
    return value


def _message_part(messages: Any, kind: str, name: str) -> Any:
    """Return a field of the first part of this kind in a list of GenAI messages."""
    messages = decoded(messages)
    for message in messages if isinstance(messages, list) else []:
        parts = message.get("parts") if isinstance(message, dict) else None
        for part in parts if isinstance(parts, list) else []:
            if isinstance(part, dict) and part.get("type") == kind:
                return first_of(part, name, "result")
    return None


def _arguments(span: TraceSpan) -> dict[str, Any]:
    """Return the arguments of a tool's span, from its attributes or else from its events."""
    written = first_of(span.attributes, *ARGUMENTS)
    for name, fields in [("", span.attributes), *span.events]:
        if written is None and name == "gen_ai.tool.message":
            written = fields.get("content")
        elif written is None:
            written = first_of(fields, "gen_ai.tool.call.arguments") or _message_part(
                fields.get("gen_ai.input.messages"), "tool_call", "arguments"
            )
    written = parsed(_unquoted(written))
    written = _message_part(written, "tool_call", "arguments") or written
    # Langfuse stores Strands' event as a list of one message.
    if isinstance(written, list) and len(written) == 1 and isinstance(written[0], dict):
        written = written[0].get("content") if written[0].get("role") == "tool" else written
    arguments = as_arguments(written)
    # A decorator records a function's keyword arguments apart from its positional ones.
    if isinstance(keywords := arguments.get("kwargs"), dict) and "args" in arguments:
        return keywords | ({"args": arguments["args"]} if arguments["args"] else {})
    inner = parsed(arguments.get("input")) if len(arguments) == 1 else None
    return inner if isinstance(inner, dict) else arguments


def _written_result(span: TraceSpan) -> Any:
    """Return a tool's result as the span stores it, still in its framework's wrapping."""
    written = first_of(span.attributes, *RESULTS)
    for name, fields in [("", span.attributes), *span.events]:
        if written is None and name == "gen_ai.choice":
            written = fields.get("message")
        elif written is None:
            written = first_of(fields, "gen_ai.tool.call.result", "gen_ai.output.messages")
    return _unquoted(written)


def _unwrapped(result: Any) -> tuple[Any, bool]:
    """Return a result without its framework's wrapping, and whether that flags an error."""
    value = parsed(result)
    if (response := _message_part(value, "tool_call_response", "response")) is not None:
        return _unwrapped(response)
    if not isinstance(value, dict):
        is_blocks = isinstance(value, list) and value and isinstance(value[0], dict)
        return value if is_blocks else result, False
    if set(value) - {"kwargs"} in ({"output"}, {"result"}):
        return _unwrapped(first_of(value, "output", "result"))
    # Langfuse stores Strands' gen_ai.choice event whole.
    if set(value) == {"message", "id"} and isinstance(decoded(value["message"]), list):
        return decoded(value["message"]), False
    if value.get("type") == "function_result":
        return first_of(value, "result", "exception"), bool(value.get("exception"))
    message = plain_message(value)
    is_mcp = isinstance(value.get("content"), list) and set(value) <= MCP_RESULT_FIELDS
    if is_mcp or ("content" in message and {"tool_call_id", "toolUseId"} & set(message)):
        flags = (message.get("status") == "error", value.get("isError"), value.get("is_error"))
        return message["content"], True in flags
    return result, False


def _failure(span: TraceSpan, *, has_result: bool) -> str | None:
    """Return the error text of a failed span, which may be empty, or None if it did not fail."""
    raised = next((fields for _, fields in span.events if "exception.message" in fields), {})
    kind = str(first_of(span.attributes, "error.type") or "")
    statuses = (span.attributes.get(name) for name in ("gen_ai.tool.status", "tool.status"))
    flagged = span.status == "error" or any(str(status).lower() == "error" for status in statuses)
    # An exception that was recorded beside a result, or a status of OK, was handled.
    if not (flagged or kind or (raised and not has_result and span.status != "ok")):
        return None
    message = span.status_message or str(raised.get("exception.message") or "")
    # LangChain's tracers append the traceback to the error.
    message = message.partition("Traceback (most recent call last)")[0].strip() or message
    return message if kind in message else ": ".join(filter(None, (kind, message)))


def is_tool_span(span: TraceSpan) -> bool:
    attributes = span.attributes
    if MERGED_CALLS in span.name:
        return False
    if span.kind == "tool" or any(
        str(attributes.get(name)).lower() == mark for name, mark in TOOL_MARKS.items()
    ):
        return True
    # Before the conventions named the operation, a tool's span had only these.
    has_call = "gen_ai.tool.name" in attributes and "gen_ai.tool.call.id" in attributes
    return has_call and "gen_ai.operation.name" not in attributes


def call_in(span: TraceSpan) -> Exchange:
    """Return the call that a span describes. Its text is empty if the span has no content."""
    result, flagged = _unwrapped(_written_result(span))
    text = as_text(result)
    failure = _failure(span, has_result=bool(text))
    # A span that failed midway may hold a partial result, which is data and not the error.
    is_data = text[:1] in ("{", "[") and not is_error(text)
    if failure and (not text or is_data):
        text = failure
    tool = first_of(span.attributes, *NAMES) or NAME_DECORATION.sub("", span.name) or "unnamed"
    call_id = first_of(span.attributes, *CALL_IDS)
    return Exchange(
        tool=str(tool),
        arguments=_arguments(span),
        text=text,
        flagged=flagged or failure is not None,
        call_id=None if call_id is None else str(call_id),
    )
