"""Messages as the OpenAI chat format has them, in both directions."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from reflex_factory.schemas.json_schema import types_of
from reflex_factory.schemas.messages import Message, ToolCall, ToolSpec, split_thinking

TAGGED_CALL = re.compile(r"<tool_call>(.*?)(?:</tool_call>|(?=<tool_call>)|\Z)", re.DOTALL)
BARE_CALL = re.compile(
    r"(?:<\|python_tag\|>|\[TOOL_CALLS\]|```(?:json)?)?\s*([\[{].*[\]}])\s*(?:```)?", re.DOTALL
)
# The start of a call, or of thinking, in a form that call_forms.yaml may have.
MARKED = re.compile(r"<\||<function|\[TOOL_CALLS\]|<tool_call>(?!\s*\{)")
# Opaque fields that Gemini, OpenRouter and LiteLLM want back as they were sent.
SIGNED_MESSAGE = ("reasoning_details", "reasoning_items", "extra_content")
SIGNED_CALL = ("extra_content", "provider_specific_fields", "thought_signature")
PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}


def wire_tools(tools: list[ToolSpec]) -> list[dict[str, Any]]:
    return [
        {
            "type": "function",
            "function": {
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.parameters,
            },
        }
        for tool in tools
    ]


def wire_messages(
    messages: list[Message],
    *,
    arguments_as_text: bool = True,
    reasoning: bool = False,
    escaped: bool = False,
    to: str | None = None,
) -> list[dict[str, Any]]:
    """Endpoints want arguments as JSON text; chat templates want them as a mapping.

    What a model has signed goes only `to` that model. The reply cache's keys are `escaped`.
    """
    wired = []
    calls = results = 0
    for message in messages:
        entry: dict[str, Any] = {"role": message.role, "content": message.content}
        own = message.signed if message.signed.get("by") == to else {}
        signatures = iter(own.get("calls", []))
        for call in message.tool_calls:
            text = json.dumps(call.arguments, ensure_ascii=escaped)
            function = {
                "name": call.name,
                "arguments": text if arguments_as_text else call.arguments,
            }
            entry.setdefault("tool_calls", []).append(
                {"id": _call_id(calls), "type": "function", "function": function}
                | next(signatures, {})
            )
            calls += 1
        if message.role == "tool":
            entry["tool_call_id"] = _call_id(results)
            results += 1
        if reasoning and message.reasoning:
            entry[own.get("reasoning_as", "reasoning_content")] = message.reasoning
        # Turns of the first release do not say whose they are.
        if message.thinking_blocks and (own or not to or not message.signed):
            entry["thinking_blocks"] = message.thinking_blocks
        wired.append(entry | own.get("message", {}))
    return wired


def _call_id(position: int) -> str:
    # Nine letters and digits: the strictest form that a provider asks for.
    return f"call{position:05d}"


def _call(name: Any, arguments: Any, *, from_text: bool) -> ToolCall:
    name, parsed = str(name or "unnamed"), arguments or {}
    if isinstance(parsed, str):
        parsed = {} if parsed.strip() in ("", "null") else _json(parsed)
    if isinstance(parsed, dict):
        return ToolCall(name=name, arguments=parsed, from_text=from_text)
    return ToolCall(name=name, broken_arguments=str(arguments), from_text=from_text)


def _json(text: str) -> Any:
    """Unlike json.loads, it refuses half a surrogate pair, which could not be stored."""
    try:
        return from_json(text)
    except (ValueError, TypeError):
        return None


def _call_in(value: dict[str, Any]) -> ToolCall:
    return _call(value.get("name"), value.get("arguments", value.get("parameters")), from_text=True)


def _typed(text: str, schema: Any) -> Any:
    types = types_of(schema)
    if "string" in types:
        return None if "null" in types and text in ("null", "None") else text
    try:
        return from_json(PYTHON_WORDS.get(text.strip(), text))
    except ValueError:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return from_json(json.dumps(ast.literal_eval(text.strip())))
    return text


def _own_form(text: str, tools: list[ToolSpec]) -> Message | None:
    from reflex_factory.models.embedded.call_forms import in_own_form

    try:
        if (parsed := in_own_form(text)) is None:
            return None
    except (ValueError, KeyError, RecursionError):
        return rejected_call(text)
    calls = []
    for call in parsed["tool_calls"]:
        name, arguments = call["name"], call["arguments"]
        if parsed["bare"]:
            schemas = {tool.name: tool.parameters["properties"] for tool in tools}.get(name, {})
            arguments = {key: _typed(each, schemas.get(key)) for key, each in arguments.items()}
        calls.append(_call(name, arguments, from_text=True))
    return Message(
        role="assistant", content=parsed["content"], reasoning=parsed["reasoning"], tool_calls=calls
    )


def calls_in_text(text: str, tools: list[ToolSpec]) -> tuple[str, list[ToolCall]]:
    """Splits a reply into its prose and the calls that were written into it."""
    calls: list[ToolCall] = []
    for body in TAGGED_CALL.findall(text):
        value = _json(body)
        listed = value if isinstance(value, list) and value else [value]
        if all(isinstance(each, dict) for each in listed):
            calls += map(_call_in, listed)
        else:
            name = re.search(r'"name"\s*:\s*"([^"]+)"', body)
            calls.append(_call(name and name[1], body.strip() or "?", from_text=True))
    if calls:
        return TAGGED_CALL.sub("", text).strip(), calls
    bare = BARE_CALL.fullmatch(text)
    value = _json(bare[1]) if bare else None
    values = value if isinstance(value, list) else [value]
    # Untagged JSON is a call only if it names a real tool; otherwise it is an answer.
    names = [tool.name for tool in tools]
    calls = [
        _call_in(item) for item in values if isinstance(item, dict) and item.get("name") in names
    ]
    return ("", calls) if calls and len(calls) == len(values) else (text, [])


def rejected_call(written: str) -> Message:
    """The turn of a model whose server could not parse its call."""
    opening = r'"name"\s*:\s*"|<function=|call:|functions\.|\[TOOL_CALLS\]|<function_calls>'
    name = re.search(rf"(?:{opening})([\w.-]+)", written)
    call = ToolCall(name=name[1] if name else "unnamed", broken_arguments=written[:2000])
    return Message(role="assistant", tool_calls=[call])


def signed_by(model: str, reply: dict[str, Any]) -> dict[str, Any]:
    def among(fields: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
        return {key: fields[key] for key in keys if fields.get(key)}

    calls = [among(each, SIGNED_CALL) for each in reply.get("tool_calls") or []]
    found: dict[str, Any] = {"message": among(reply, SIGNED_MESSAGE), "calls": calls * any(calls)}
    if reply.get("reasoning") and not reply.get("reasoning_content"):
        found["reasoning_as"] = "reasoning"
    found = {key: value for key, value in found.items() if value}
    return found | {"by": model} if found or reply.get("thinking_blocks") else {}


def parse_reply(reply: dict[str, Any], tools: list[ToolSpec], *, cut_off: bool) -> Message:
    content = reply.get("content") or ""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    reasoning = reply.get("reasoning_content") or reply.get("reasoning") or ""
    # A call's arguments may quote such a tag.
    prose, tag, _ = content.partition("<tool_call>")
    quoted = tag and not content.lstrip().startswith("<think>") and "</think>" not in prose
    thinking, content = ("", content.strip()) if quoted else split_thinking(content)
    reasoning = thinking or reasoning
    calls = [
        _call(call["function"].get("name"), call["function"].get("arguments"), from_text=False)
        for call in reply.get("tool_calls") or []
    ]
    own = None if calls or not MARKED.search(content) else _own_form(content, tools)
    if own and (own.reasoning or own.content or own.tool_calls) and (tools or not own.tool_calls):
        content, calls, reasoning = own.content, own.tool_calls, own.reasoning or reasoning
    if tools and not calls:
        content, calls = calls_in_text(content, tools)
    return Message(
        role="assistant",
        content=content,
        # A cut-off call can parse and still lack its last arguments, so it is never run.
        tool_calls=[] if cut_off else calls,
        reasoning=reasoning,
        thinking_blocks=reply.get("thinking_blocks") or [],
        cut_off=cut_off,
    )
