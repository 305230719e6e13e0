"""Finds the conversation in the span of a model's or an agent's step."""

import re
from collections.abc import Iterator
from typing import Any

from reflex_factory.onboarding.logs.chats import is_message, plain_message
from reflex_factory.onboarding.logs.spans import TraceSpan, first_of, parsed

AGENT_KINDS = {"llm", "generation", "agent"}
KIND_ATTRIBUTES = ("openinference.span.kind", "langsmith.span.kind", "traceloop.span.kind")
MODEL_MARKS = ("gen_ai.operation.name", "gen_ai.system", "llm.request.type", "ai.operationId")
REQUESTS = (
    "gen_ai.input.messages",
    "ai.prompt.messages",
    "gcp.vertex.agent.llm_request",
    "langfuse.observation.input",
    "gen_ai.prompt",
    "input.value",
    "traceloop.entity.input",
)
REPLIES = ("gen_ai.output.messages", "langfuse.observation.output", "output.value")
MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
# Where a request or a reply keeps its messages.
HOLDERS = ("messages", "contents", "input", "output", "choices", "message")


def is_agent_span(span: TraceSpan) -> bool:
    """Return whether a span shows that its trace is an agent's, and not a web request's."""
    kinds = {span.kind, *(str(span.attributes.get(name)).lower() for name in KIND_ATTRIBUTES)}
    return bool(kinds & AGENT_KINDS) or first_of(span.attributes, *MODEL_MARKS) is not None


def _leaves(fields: Any, path: list[str]) -> Iterator[tuple[list[str], Any]]:
    """Yield each value of a list or mapping with its path, splitting dotted keys into steps."""
    for key, value in fields.items() if isinstance(fields, dict) else enumerate(fields):
        steps = path + str(key).split(".")
        if isinstance(value, (dict, list)) and steps[-1] not in ("arguments", "content"):
            yield from _leaves(value, steps)
        elif value is not None:
            yield steps, value


def _with_lists(node: Any) -> Any:
    """Return a tree in which each mapping with numbered keys has become a list."""
    if not isinstance(node, dict):
        return node
    if node and all(map(str.isdigit, node)):
        return [_with_lists(node[key]) for key in sorted(node, key=int)]
    return {key: _with_lists(item) for key, item in node.items()}


def _numbered_messages(attributes: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    """Return messages that are spread over attributes, as in llm.input_messages.0.message.role."""
    whole, start = parsed(attributes.get(prefix)), f"{prefix}."
    spread = {
        name.removeprefix(start): value
        for name, value in attributes.items()
        if name.startswith(start)
    }
    tree: dict[str, Any] = {}
    for path, value in _leaves(whole if isinstance(whole, list) else spread, []):
        # OpenInference wraps each item of a list in the name of its type.
        steps = [step for step in path if step not in ("message", "tool_call", "message_content")]
        node = tree
        for step in steps[:-1]:
            node = node.setdefault(step, {})
        node[steps[-1]] = value
    messages = _with_lists(tree)
    return [
        {"content": message.get("contents")} | message
        for message in (messages if isinstance(messages, list) else [])
        if isinstance(message, dict)
    ]


def _messages_in(value: Any) -> list[dict[str, Any]]:
    """Return the messages in a request or a reply, however deeply they are wrapped."""
    value = parsed(value)
    if isinstance(value, list):
        return [message for item in value for message in _messages_in(item)]
    if not isinstance(value, dict):
        return []
    if is_message(message := plain_message(value)):
        # Langfuse's LangChain handler lists the tools on offer as messages with the tool's role.
        content = message.get("content")
        is_definition = isinstance(content, dict) and {"function", "input_schema"} & set(content)
        return [] if is_definition and "tool_call_id" not in message else [message]
    return next(filter(None, (_messages_in(value.get(name)) for name in HOLDERS)), [])


def _event_message(role: str, fields: dict[str, Any]) -> dict[str, Any]:
    """Return the message that a span event describes."""
    content = parsed(fields.get("content"))
    is_blocks = isinstance(content, list)
    return fields | {"role": role, "content": content if is_blocks else fields.get("content")}


def _first_conversation(span: TraceSpan, names: tuple[str, ...]) -> list[dict[str, Any]]:
    """Return the messages in the first of the named attributes that holds any."""
    holders = (span.attributes, *(fields for _, fields in span.events))
    written = (fields[name] for name in names for fields in holders if name in fields)
    return next(filter(None, map(_messages_in, written)), [])


def request_in(span: TraceSpan) -> list[dict[str, Any]]:
    """Return the messages that a span's step was given."""
    from_events = [
        _event_message(event[1], fields)
        for name, fields in span.events
        if (event := MESSAGE_EVENT.fullmatch(name))
    ]
    return (
        from_events
        or _numbered_messages(span.attributes, "llm.input_messages")
        or _first_conversation(span, REQUESTS)
        or _numbered_messages(span.attributes, "gen_ai.prompt")
    )


def reply_in(span: TraceSpan) -> list[dict[str, Any]]:
    """Return the messages that a span's step produced."""
    from_events = [
        _event_message("assistant", {"content": fields.get("message")})
        for name, fields in span.events
        if name == "gen_ai.choice"
    ]
    return (
        from_events
        or _numbered_messages(span.attributes, "llm.output_messages")
        or _first_conversation(span, REPLIES)
        or _numbered_messages(span.attributes, "gen_ai.completion")
    )
