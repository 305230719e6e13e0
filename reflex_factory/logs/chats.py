"""Conversations as OpenAI, Anthropic, ShareGPT, τ-bench and τ²-Bench write them."""

import math
import re
from dataclasses import dataclass
from typing import Any

from reflex_factory.logs.corpora import ROLES
from reflex_factory.logs.runs import Exchange, LoggedRun, as_arguments, as_text, decoded
from reflex_factory.models.wire import TAGGED_CALL
from reflex_factory.store.hashing import digest

MESSAGE_LISTS = ("traj", "messages", "conversations", "conversation", "trajectory", "input")
TAGGED_RESULT = re.compile(r"<tool_response>(.*?)(?:</tool_response>|\Z)", re.DOTALL)
RESULT_BLOCKS = ("tool_result", "tool_call_response")
MOST_PENDING = 256


@dataclass(frozen=True)
class _Call:
    id: Any
    tool: str
    arguments: dict[str, Any]


def _call(written: dict[str, Any]) -> _Call:
    function = written.get("function") or written
    arguments = function.get("arguments") or function.get("input") or function.get("args")
    name = str(function.get("name") or "unnamed")
    return _Call(written.get("call_id") or written.get("id"), name, as_arguments(arguments))


def _listed(value: Any) -> list[dict[str, Any]]:
    value = decoded(value)
    return [
        each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)
    ]


def is_message(record: Any) -> bool:
    return isinstance(record, dict) and (
        bool(record.get("role") or (record.get("from") and "value" in record))
        or record.get("type") in ("function_call", "function_call_output")
    )


class Chat:
    """Takes messages in order, and matches each result with its call."""

    def __init__(self, run: LoggedRun) -> None:
        self.run = run
        self._pending: list[_Call] = []
        self._turn = 0

    def add(self, message: dict[str, Any]) -> None:
        role = ROLES.get(str(message.get("role") or message.get("from")).lower(), "")
        content = message["value"] if "value" in message else message.get("content")
        blocks = _listed(message.get("parts") or (content if isinstance(content, list) else []))
        if message.get("from"):
            self.run.format = "sharegpt"
        if message.get("requestor") == "user":
            return
        if message.get("type") == "function_call_output":
            self._result(message.get("call_id"), message.get("output"))
        elif role == "assistant" or message.get("type") == "function_call":
            self._calls(message, content, blocks)
        elif results := [each for each in blocks if each.get("type") in RESULT_BLOCKS]:
            for block in results:
                self._block(block)
        elif (
            role != "system"
            and isinstance(content, str)
            and (tagged := TAGGED_RESULT.findall(content))
        ):
            for text in tagged:
                self._tagged(text.strip())
        elif role == "tool":
            for each in message.get("tool_messages") or [message | {"content": content}]:
                flags = each.get("error"), each.get("is_error"), each.get("status") == "error"
                call_id = each.get("tool_call_id") or each.get("id")
                if each.get("requestor") != "user":
                    self._result(call_id, each.get("content"), True in flags, each.get("name"))
        elif role == "user":
            self._turn += 1
            self.run.said.append(as_text(content or blocks)[:2000])

    def _calls(self, message: dict[str, Any], content: Any, blocks: list[dict[str, Any]]) -> None:
        written = _listed(message.get("tool_calls") or message.get("function_call"))
        written += [each for each in blocks if each.get("type") in ("tool_use", "tool_call")]
        if message.get("type") == "function_call":
            written = [message]
        elif isinstance(content, str) and not written:
            whole = "function_call" in (message.get("from"), message.get("role"))
            texts = [content] if whole else TAGGED_CALL.findall(content)
            written = [each for text in texts for each in _listed(text)]
        calls = [_call(each) for each in written]
        # Ids are reused, so a call that got no answer must not take a later one's.
        reused = [call.id for call in calls if call.id]
        waiting = [each for each in self._pending[-MOST_PENDING:] if each.id not in reused]
        self._pending = waiting + calls

    def _block(self, block: dict[str, Any]) -> None:
        if block["type"] == "tool_result":
            self.run.format = "anthropic"
            self._result(block.get("tool_use_id"), block.get("content"), block.get("is_error"))
        else:
            self._result(block.get("id"), block.get("response", block.get("result")))

    def _tagged(self, text: str) -> None:
        value = decoded(text)
        if isinstance(value, dict) and set(value) - {"tool_call_id"} == {"name", "content"}:
            self._result(None, value["content"], name=value["name"])
        else:
            self._result(None, text)

    def _result(self, call_id: Any, content: Any, flagged: Any = None, name: Any = None) -> None:
        fitting = [each for each in self._pending if call_id and each.id == call_id]
        fitting = fitting or [each for each in self._pending if name in (None, each.tool)]
        call = fitting[0] if fitting else _Call(None, str(name or "unnamed"), {})
        if fitting:
            self._pending.remove(call)
        self.run.add(
            Exchange(call.tool, call.arguments, as_text(content), flagged is True, self._turn)
        )


def _nested(value: Any, *keys: str) -> Any:
    for key in keys:
        value = decoded(value)
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _verdict(record: dict[str, Any]) -> bool | None:
    rewards = (
        record.get("reward"),
        _nested(record, "reward_info", "reward"),
        record.get("success"),
    )
    try:
        reward = float(next(each for each in rewards if each is not None))
    except (StopIteration, TypeError, ValueError):
        return None
    return reward >= 1 - 1e-6 if math.isfinite(reward) else None


def _task(record: dict[str, Any], header: dict[str, Any]) -> str | None:
    """Benchmarks number each domain's tasks from 0, so an id alone does not name one."""
    if record.get("task_id") is None:
        return None
    instruction = _nested(record, "info", "task", "instruction")
    domain = (
        record.get("domain")
        or record.get("env_id")
        or _nested(header, "info", "environment_info", "domain_name")
        or (instruction and digest(instruction)[:6])
    )
    return f"{domain}/{record['task_id']}" if domain else str(record["task_id"])


def read_chat(where: str, record: Any, header: dict[str, Any]) -> LoggedRun | None:
    """None if the record holds no conversation."""
    record = {"messages": record} if isinstance(record, list) else record
    holders = (record, decoded(record.get("request")), decoded(record.get("body")))
    lists = (
        _listed(holder.get(key))
        for holder in holders
        if isinstance(holder, dict)
        for key in MESSAGE_LISTS
    )
    messages = next((each for each in lists if any(map(is_message, each))), None)
    # A benchmark's run that crashed has a verdict and no message.
    if messages is None and [] not in (record.get("traj"), record.get("messages")):
        return None
    name = (
        "tau-bench" if "traj" in record else "tau2-bench" if "reward_info" in record else "openai"
    )
    chat = Chat(LoggedRun(where, name, task=_task(record, header), success=_verdict(record)))
    for message in messages or []:
        chat.add(message)
    return chat.run
