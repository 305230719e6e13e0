"""Messages as the OpenAI chat format has them, in both directions."""

import json
import re
from typing import Any

from pydantic_core import from_json

from reflex_factory.schemas.messages import Message, ToolCall, ToolSpec, split_thinking

TAGGED_CALL = re.compile(r"<tool_call>(.*?)(?:</tool_call>|(?=<tool_call>)|\Z)", re.DOTALL)
BARE_CALL = re.compile(
    r"(?:<\|python_tag\|>|\[TOOL_CALLS\]|```(?:json)?)?\s*([\[{].*[\]}])\s*(?:```)?", re.DOTALL
)
XML_CALL = re.compile(r"\s*<function=([^>]+)>(.*)</function>\s*", re.DOTALL)
XML_ARGUMENT = re.compile(r"<parameter=([^>]+)>\n?(.*?)\n?</parameter>", re.DOTALL)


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
    messages: list[Message], *, arguments_as_text: bool = True, reasoning: bool = False
) -> list[dict[str, Any]]:
    """Endpoints want arguments as JSON text; chat templates want them as a mapping."""
    wired = []
    calls = results = 0
    for message in messages:
        entry: dict[str, Any] = {"role": message.role, "content": message.content}
        for call in message.tool_calls:
            arguments = json.dumps(call.arguments) if arguments_as_text else call.arguments
            function = {"name": call.name, "arguments": arguments}
            entry.setdefault("tool_calls", []).append(
                {"id": _call_id(calls), "type": "function", "function": function}
            )
            calls += 1
        if message.role == "tool":
            entry["tool_call_id"] = _call_id(results)
            results += 1
        if reasoning and message.reasoning:
            entry["reasoning_content"] = message.reasoning
        if message.thinking_blocks:
            entry["thinking_blocks"] = message.thinking_blocks
        wired.append(entry)
    return wired


def _call_id(position: int) -> str:
    # Nine letters and digits: the strictest form that a provider asks for.
    return f"call{position:05d}"


def _call(name: Any, arguments: Any, *, from_text: bool) -> ToolCall:
    name, parsed = str(name or "unnamed"), arguments or {}
    if isinstance(parsed, str):
        parsed = _json(parsed)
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


def _xml_call(name: str, body: str, tools: list[ToolSpec]) -> ToolCall:
    """This form writes every value bare, so only the schema can tell 7 from "7"."""
    schemas = {tool.name: tool.parameters["properties"] for tool in tools}.get(name, {})
    arguments = {}
    for key, text in XML_ARGUMENT.findall(body):
        value = None if schemas.get(key, {}).get("type") == "string" else _json(text)
        arguments[key] = text if value is None else value
    return _call(name, arguments, from_text=True)


def calls_in_text(text: str, tools: list[ToolSpec]) -> tuple[str, list[ToolCall]]:
    """Splits a reply into its prose and the calls that were written into it."""
    calls = []
    for body in TAGGED_CALL.findall(text):
        value = _json(body)
        if isinstance(value, dict):
            calls.append(_call_in(value))
        elif xml := XML_CALL.fullmatch(body):
            calls.append(_xml_call(xml[1], xml[2], tools))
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
    name = re.search(r'(?:"name"\s*:\s*"|<function=)([\w.-]+)', written)
    call = ToolCall(name=name[1] if name else "unnamed", broken_arguments=written[:2000])
    return Message(role="assistant", tool_calls=[call])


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
