"""Reads a training corpus that someone else made, in ShareGPT or OpenAI's messages format.

Its rows are only converted. Nothing here verifies them.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reflex_factory.models.wire import parse_reply
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import Message, ToolSpec
from reflex_factory.schemas.records import Conversation, Dropped
from reflex_factory.store.entries import read_entries
from reflex_factory.store.hashing import digest
from reflex_factory.store.text import shown

ROLES: dict[str, Any] = {
    "system": "system",
    "developer": "system",
    "human": "user",
    "user": "user",
    "gpt": "assistant",
    "assistant": "assistant",
    "function_call": "assistant",
    "observation": "tool",
    "function": "tool",
    "tool": "tool",
}
NO_PARAMETERS = {"type": "object", "properties": {}}
MISSHAPEN = "a tool or a message lacks a field, or has a wrong type"


class _UnreadableError(Exception):
    """A row cannot be converted. The message says why."""


def _listed(value: Any, name: str) -> list[dict[str, Any]]:
    """Return a field as a list of objects. Data sets often keep such a list as JSON text."""
    try:
        value = json.loads(value) if isinstance(value, str) and value.strip() else value or []
    except ValueError:
        raise _UnreadableError(f"{name} is text that is not JSON") from None
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(item, dict) for item in values):
        raise _UnreadableError(f"{name} is not a list of objects")
    return values


def _tool(definition: dict[str, Any]) -> ToolSpec:
    function = definition.get("function") or definition
    parameters = function.get("parameters") or function.get("input_schema")
    return ToolSpec(
        name=function["name"],
        description=function.get("description") or "",
        parameters=NO_PARAMETERS | (parameters or {}),
    )


def _text(content: Any) -> str:
    """Return a message's content as text. A part that is not text makes the row unreadable."""
    if isinstance(content, list) and any("text" not in part for part in content):
        raise _UnreadableError("a message has a part that is not text")
    if isinstance(content, list):
        return "".join(part["text"] for part in content)
    return content if isinstance(content, str) else "" if content is None else json.dumps(content)


def _message(turn: dict[str, Any], tools: list[ToolSpec]) -> Message:
    """Convert one turn. An assistant's turn is trained on unless its weight or loss says no."""
    speaker = str(turn.get("role") or turn.get("from")).strip().lower()
    if speaker not in ROLES:
        raise _UnreadableError(f"the role {speaker} is not known")
    text = _text(turn["value"] if "value" in turn else turn.get("content"))
    if ROLES[speaker] != "assistant":
        return Message(role=ROLES[speaker], content=text)
    calls = _listed(turn.get("tool_calls") or turn.get("function_call"), "tool_calls")
    reply = {"content": text, "tool_calls": [{"function": c.get("function", c)} for c in calls]}
    message = parse_reply(turn | reply, tools, cut_off=False)
    if speaker == "function_call" and not message.tool_calls:
        # A ShareGPT function_call may name a tool that the row does not list.
        calls = [{"function": call} for call in _listed(message.content, "a function_call")]
        written = parse_reply({"tool_calls": calls}, tools, cut_off=False).tool_calls
        message = message.model_copy(update={"content": "", "tool_calls": written})
    if any(call.broken_arguments for call in message.tool_calls):
        raise _UnreadableError("the arguments of a call are not a JSON object")
    if turn.get("weight") not in (None, 0, 1, "0", "1"):
        raise _UnreadableError("a weight is neither 0 nor 1")
    wanted = turn.get("weight") not in (0, "0") and turn.get("loss") is not False
    return message.model_copy(update={"train": wanted and bool(text or message.tool_calls)})


def _conversation(where: str, record: Any) -> Conversation:
    """Convert one row. The turns of a `prompt` are context, and are not trained on."""
    if not isinstance(record, dict):
        raise _UnreadableError("it is not a JSON object")
    tools = [_tool(definition) for definition in _listed(record.get("tools"), "tools")]
    if isinstance(record.get("completion"), list):
        turns, trained_from = record["prompt"] + record["completion"], len(record["prompt"])
    else:
        turns = _listed(record.get("conversations") or record.get("messages"), "the conversation")
        # Our own ShareGPT export keeps wrong turns in the history.
        trained_from = len(turns) - 1 if "row_id" in record else 0
    if not turns:
        raise _UnreadableError("it has neither `conversations` nor `messages`")
    messages = [_message(turn, tools) for turn in turns]
    for index in range(trained_from):
        messages[index] = messages[index].model_copy(update={"train": False})
    if record.get("system") and messages[0].role != "system":
        messages.insert(0, Message(role="system", content=_text(record["system"])))
    if messages[0].train or not any(message.train for message in messages):
        raise _UnreadableError("it has no assistant turn that answers something")
    # Rows with the same tools share a prefix, as those of one environment do.
    return Conversation(
        id=where, env_id=f"unverified-{digest(tools)[:8]}", tools=tools, messages=messages
    )


def read_corpus(path: Path) -> Iterator[Conversation | Dropped]:
    """Yield each row as a conversation, or as a `Dropped` that says where it is and what is wrong.

    Raise if no row of the file can be read.
    """
    usable, first_problem = False, None
    for entry in read_entries(path):
        try:
            if entry.problem:
                raise _UnreadableError(entry.problem)
            row = _conversation(entry.where, entry.value)
        except (_UnreadableError, AttributeError, KeyError, TypeError, ValueError) as error:
            detail = str(error) if isinstance(error, _UnreadableError) else MISSHAPEN
            first_problem = first_problem or f"{entry.where}: {detail}"
            yield Dropped(id=entry.where, env_id="unverified", reason="unreadable", detail=detail)
        else:
            usable = True
            yield row
    if not usable:
        raise FactoryError(
            f"{first_problem or f'{shown(path)} is empty'}. No row of this file can be read. Give "
            "ShareGPT `conversations` or OpenAI `messages`, or take it out of resft.unverified."
        )
