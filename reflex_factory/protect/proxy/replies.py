"""Converts between an MCP tool result and the single text that faults and the guard work on."""

import json
from typing import Any

from jsonschema import Draft202012Validator

from reflex_factory.envs.results import structured
from reflex_factory.protect.proxy.exchange import Json
from reflex_factory.schemas.messages import Message, ToolCall, tool_error


def is_interim(reply: Json) -> bool:
    """Return whether a result is only a step on the way, such as a request for input."""
    result = reply.get("result")
    return isinstance(result, dict) and not result.keys() & {
        "content",
        "structuredContent",
        "isError",
    }


def as_message(call: ToolCall, reply: Json) -> Message:
    """Return a tool's reply as one text with an error flag."""
    result = reply.get("result")
    if not isinstance(result, dict):
        error = reply.get("error") or {}
        return tool_error(f"Error {error.get('code')}: {error.get('message')}")
    parts = result.get("content") or []
    text = "\n".join(part["text"] for part in parts if part.get("type") == "text")
    if not text and result.get("structuredContent") is not None:
        text = json.dumps(result["structuredContent"], ensure_ascii=False)
    failed = bool(result.get("isError")) or is_interim(reply)
    return Message(role="tool", content=text, error=failed, ran=call)


def own_result(shown: Message, schema: Any) -> Json:
    """Return an MCP result for a text that no server gave.

    It is an error if the text cannot fit the tool's output schema, since a client would refuse it.
    """
    # Clients of the newest protocol want every result to say that it is final.
    result = {"content": [{"type": "text", "text": shown.content}], "resultType": "complete"}
    if shown.error or not schema:
        return result | {"isError": shown.error}
    as_text = dict.fromkeys(schema.get("required", []), shown.content) or {"result": shown.content}
    if len(as_text) == 1 and Draft202012Validator(schema).is_valid(as_text):
        return result | {"isError": False, "structuredContent": as_text}
    return result | {"isError": True}


def _with_same_change(data: Any, before: str, after: str) -> Any:
    """Apply a text's change to its structured content. Return None if the two differ."""
    if data is not None and data == structured(before):
        return structured(after)
    if isinstance(data, dict) and len(data) == 1:
        [(key, inner)] = data.items()
        if inner == before:
            return {key: after}
        if not isinstance(inner, str | dict | list) and json.dumps(inner) == before:
            return {key: json.loads(after)} if after[-1:].isdigit() else None
        twin = _with_same_change(inner, before, after)
        return None if twin is None else {key: twin}
    return None


def changed_result(result: Json, before: str, after: str, schema: Any) -> Json | None:
    """Return the result with its text changed, or None if its schema forbids that."""
    content = list(result.get("content") or [])
    if after.startswith(before):
        added = {"type": "text", "text": after[len(before) :].strip()}
        return result | {"content": [*content, added]}
    others = [part for part in content if part.get("type") != "text"]
    changed = result | {"content": [{"type": "text", "text": after}, *others]}
    if result.get("structuredContent") is None:
        return changed
    data = _with_same_change(result["structuredContent"], before, after)
    if data is None or not Draft202012Validator(schema or {}).is_valid(data):
        return None
    return changed | {"structuredContent": data}
