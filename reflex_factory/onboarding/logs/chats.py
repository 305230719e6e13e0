"""Reads logged conversations, and matches each tool call in them with its result.

It knows the message formats of OpenAI, Anthropic, Bedrock, Gemini, Vercel, LangChain, ShareGPT,
τ-bench and τ²-Bench.
"""

import math
import re
from collections import deque
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from reflex_factory.models.wire import TAGGED_CALL
from reflex_factory.onboarding.logs.corpora import ROLES
from reflex_factory.onboarding.logs.runs import Exchange, LoggedRun, as_arguments, as_text, decoded
from reflex_factory.store.hashing import digest

MESSAGE_LISTS = (
    "traj",
    "messages",
    "conversations",
    "conversation",
    "trajectory",
    "input",
    "contents",
)
TAGGED_RESULT = re.compile(r"<tool_response>(.*?)(?:</tool_response>|\Z)", re.DOTALL)
CALL_BLOCKS = ("tool_use", "mcp_tool_use", "server_tool_use", "tool_call")
RESULT_BLOCKS = ("tool_result", "tool_call_response")
# These are item types of OpenAI's Responses API, in which the provider may run a tool itself.
CALL_ITEM, RESULT_ITEM = "_call", "_call_output"
HOSTED_ITEMS = ("mcp_call", "web_search_call", "file_search_call", "code_interpreter_call")
VERDICTS = {"true": 1, "yes": 1, "pass": 1, "passed": 1, "success": 1}
VERDICTS |= {"false": 0, "no": 0, "fail": 0, "failed": 0, "failure": 0}
MOST_PENDING = 256
# LangChain's names for the roles, as a message's type or as its class.
LANGCHAIN_ROLES = {"human": "user", "ai": "assistant", "tool": "tool", "system": "system"}
SPEAKERS = ROLES | LANGCHAIN_ROLES | {"model": "assistant"}
# A record with one of these is a single request to a model, unless it has a verdict.
REQUEST_FIELDS = {"request", "body", "response", "output", "model", "modelId"}


@dataclass(frozen=True)
class Call:
    """A logged tool call, which waits to be matched with its result."""

    id: Any
    tool: str
    arguments: dict[str, Any]
    # The user's messages go with the call, since its result may come in another record.
    said: list[str] = field(default_factory=list, compare=False)


def _call(written: dict[str, Any], said: list[str]) -> Call:
    """Read a tool call, under whichever field names its format uses."""
    function = written.get("function") or written
    arguments = function.get("arguments") or function.get("input") or function.get("args")
    kind = str(written.get("type"))
    name = function.get("name") or (kind.endswith(CALL_ITEM) and kind.removesuffix(CALL_ITEM))
    call_id = written.get("call_id") or written.get("id") or written.get("toolUseId")
    return Call(call_id, str(name or "unnamed"), as_arguments(arguments), said)


def _typed(block: dict[str, Any]) -> dict[str, Any]:
    """Return a Bedrock, Gemini or Vercel block with the type and fields that other formats use."""
    if isinstance(used := block.get("functionCall") or block.get("function_call"), dict):
        return used | {"type": "tool_call"}
    if isinstance(result := block.get("functionResponse") or block.get("function_response"), dict):
        return result | {"type": "tool_call_response"}
    if block.get("type") in ("tool-call", "tool-result"):
        named = block | {"id": block.get("toolCallId"), "name": block.get("toolName")}
        if block["type"] == "tool-call":
            return named | {"type": "tool_call"}
        output = block.get("output", block.get("result"))
        kind = str(_nested(output, "type"))
        is_typed = kind.removeprefix("error-") in ("text", "json", "content")
        return named | {
            "type": "tool_call_response",
            "response": _nested(output, "value") if is_typed else output,
            "is_error": kind.startswith("error-") or block.get("isError"),
        }
    if isinstance(used := block.get("toolUse"), dict):
        return used | {"type": "tool_use"}
    if isinstance(result := block.get("toolResult"), dict):
        flag = result.get("status") == "error"
        return result | {
            "type": "tool_result",
            "tool_use_id": result.get("toolUseId"),
            "is_error": flag,
        }
    return block


def _is_result(block: dict[str, Any]) -> bool:
    return str(block.get("type")).endswith(RESULT_BLOCKS)


def _listed(value: Any) -> list[dict[str, Any]]:
    """Return the mappings in a value that is one mapping, a list of them, or either as JSON."""
    if not value:
        return []
    value = decoded(value)
    return [
        item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)
    ]


def plain_message(written: dict[str, Any]) -> dict[str, Any]:
    """Return one of LangChain's serialised messages with a role, and anything else unchanged."""
    if "role" in written:
        return written
    kind, fields = written.get("type"), written.get("data", written)
    if kind == "constructor" and isinstance(written.get("id"), list):
        kind, fields = str(written["id"][-1]).partition("Message")[0].lower(), written.get("kwargs")
    if str(kind) in LANGCHAIN_ROLES and isinstance(fields, dict) and "content" in fields:
        return fields | {"role": LANGCHAIN_ROLES[str(kind)]}
    return written


def is_message(record: Any) -> bool:
    return isinstance(record, dict) and (
        bool(record.get("role") or (record.get("from") and "value" in record))
        or str(record.get("type")).endswith((CALL_ITEM, RESULT_ITEM))
    )


class Chat:
    """Takes messages in order, and matches each result with its call."""

    def __init__(self, run: LoggedRun, earlier: deque[Call] | None = None) -> None:
        """Start a conversation that adds what it reads to `run`.

        `earlier` holds the calls of the file's other records, since their results may come in this
        one.
        """
        self.run = run
        self._earlier = deque(maxlen=MOST_PENDING) if earlier is None else earlier
        self._pending: list[Call] = []
        self._turn = 0

    def fork(self) -> "Chat":
        """Return a copy that can take further messages without changing this conversation."""
        forked, run = copy(self), self.run
        forked._earlier, forked._pending = self._earlier.copy(), self._pending.copy()
        forked.run = replace(
            run,
            exchanges=run.exchanges.copy(),
            said=run.said.copy(),
            context=run.context.copy(),
            prompts=run.prompts.copy(),
            doubts=run.doubts.copy(),
        )
        return forked

    def add(self, message: dict[str, Any]) -> list[Call]:
        """Take the next message, and return the calls that it makes."""
        speaker = str(message.get("role") or message.get("from")).strip()
        role, calls = SPEAKERS.get(speaker.lower(), ""), []
        # Langfuse's handler for LangChain.js gives a result its tool's name as the role.
        if not role and any(call.tool == speaker for call in self._pending):
            role, message = "tool", message | {"name": speaker}
        content = message["value"] if "value" in message else message.get("content")
        parts = message.get("parts") or (content if isinstance(content, list) else [])
        blocks, kind = [*map(_typed, _listed(parts))], str(message.get("type"))
        if message.get("from"):
            self.run.format = "sharegpt"
        if message.get("requestor") == "user":
            self.run.context.append(as_text(content))
            return []
        if kind.endswith(RESULT_ITEM):
            self._add_output_item(message)
        elif role == "assistant" or kind.endswith(CALL_ITEM):
            calls = self._add_calls(message, content, blocks)
            if kind in HOSTED_ITEMS:
                self._add_output_item(message)
            for block in filter(_is_result, blocks):
                self._add_result_block(block)
        elif results := [*filter(_is_result, blocks)]:
            for block in results:
                self._add_result_block(block)
            self.run.context += [as_text(block["text"]) for block in blocks if "text" in block]
        elif (
            role != "system"
            and isinstance(content, str)
            and (tagged := TAGGED_RESULT.findall(content))
        ):
            for text in tagged:
                self._add_tagged_result(text.strip())
        elif role == "tool":
            for reply in message.get("tool_messages") or [message | {"content": content}]:
                flags = reply.get("error"), reply.get("is_error"), reply.get("status") == "error"
                call_id = reply.get("tool_call_id") or reply.get("id")
                if reply.get("requestor") != "user":
                    self._add_result(
                        call_id, reply.get("content"), True in flags, reply.get("name")
                    )
        elif role == "user":
            self._turn += 1
            self.run.said.append(as_text(content or blocks))
            self.run.size += len(self.run.said[-1])
        elif role == "system":
            self.run.prompts.append(as_text(content or blocks))
        elif is_message(message):
            self.run.doubts.add("a message has a role that is not known")
            self.run.context.append(as_text(content))
        return calls

    def _add_calls(
        self, message: dict[str, Any], content: Any, blocks: list[dict[str, Any]]
    ) -> list[Call]:
        """Return the calls in an assistant's message, and keep them until their results come."""
        written = _listed(
            message.get("tool_calls")
            or message.get("function_call")
            or (message.get("additional_kwargs") or {}).get("tool_calls")
        )
        # LangChain keeps a provider's own blocks beside its list of the same calls.
        written = written or [block for block in blocks if block.get("type") in CALL_BLOCKS]
        if str(message.get("type")).endswith(CALL_ITEM):
            written = [message]
        elif isinstance(content, str) and not written:
            whole = "function_call" in (message.get("from"), message.get("role"))
            texts = [content] if whole else TAGGED_CALL.findall(content)
            written = [call for text in texts for call in _listed(text)]
        calls = [_call(call, self.run.said) for call in written]
        # Ids are reused, so a call that got no answer must not take a later one's.
        reused = [call.id for call in calls if call.id]
        waiting = [call for call in self._pending[-MOST_PENDING:] if call.id not in reused]
        self._pending = waiting + calls
        self._earlier += calls
        return calls

    def _add_output_item(self, item: dict[str, Any]) -> None:
        """Record the result in an item of OpenAI's Responses API."""
        output, error = item.get("output"), item.get("error")
        # Codex wraps a command's output with its exit status.
        status = _nested(output, "metadata", "exit_code")
        output = output if status is None else _nested(output, "output")
        failed = bool(error or status) or item.get("status") == "failed"
        text = _nested(error, "message") or _nested(error, "content") or error or output
        self._add_result(item.get("call_id") or item.get("id"), text, failed)

    def _add_result_block(self, block: dict[str, Any]) -> None:
        """Record the result in a content block, such as Anthropic's tool_result."""
        if block["type"].endswith("tool_result"):
            self.run.format = "bedrock" if "toolUseId" in block else "anthropic"
            code = isinstance(block.get("content"), dict) and block["content"].get("error_code")
            failed = bool(code) or block.get("is_error")
            self._add_result(block.get("tool_use_id"), code or block.get("content"), failed)
        else:
            response = block.get("response", block.get("result"))
            self._add_result(block.get("id"), response, block.get("is_error"), block.get("name"))

    def _add_tagged_result(self, text: str) -> None:
        """Record a result that was written between <tool_response> tags."""
        value = decoded(text)
        if isinstance(value, dict) and set(value) - {"tool_call_id"} == {"name", "content"}:
            self._add_result(None, value["content"], name=value["name"])
        else:
            self._add_result(None, text)

    def _add_result(
        self, call_id: Any, content: Any, flagged: Any = None, name: Any = None
    ) -> None:
        """Add a result to the run, with the call that it answers.

        The call is found by its id, or else is the oldest unanswered call that fits `name`, or else
        is looked for by its id in the file's other records.
        """
        fitting = [pending for pending in self._pending if call_id and pending.id == call_id]
        fitting = fitting or [pending for pending in self._pending if name in (None, pending.tool)]
        elsewhere = (
            earlier for earlier in reversed(self._earlier) if call_id and earlier.id == call_id
        )
        call = next(chain(fitting, elsewhere), Call(None, str(name or "unnamed"), {}))
        if fitting:
            self._pending.remove(call)
        elif call.said is not self.run.said:
            self.run.context += call.said
        exchange = Exchange(
            call.tool, call.arguments, as_text(content), flagged is True, self._turn
        )
        if call.tool == "unnamed":
            self.run.doubts.add("a result has no call that names its tool")
        exchange.call_id = str(call_id) if call_id else None
        self.run.add(exchange)


def _nested(value: Any, *keys: str) -> Any:
    """Return the value at a path of keys, decoding JSON text on the way, or None."""
    for key in keys:
        value = decoded(value)
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _verdict(record: dict[str, Any]) -> bool | None:
    """Return whether the record's reward is a full success, or None if it has no usable reward."""
    rewards = (
        record.get("reward"),
        _nested(record, "reward_info", "reward"),
        record.get("success"),
    )
    try:
        given = next(value for value in rewards if value is not None)
        reward = float(
            VERDICTS.get(given.strip().lower(), given) if isinstance(given, str) else given
        )
    except (StopIteration, TypeError, ValueError, OverflowError):
        return None
    return reward >= 1 - 1e-6 if math.isfinite(reward) else None


def _task(record: dict[str, Any], header: dict[str, Any]) -> str | None:
    """Return the record's task id, with its domain in front if that is known.

    Benchmarks number each domain's tasks from 0, so an id alone does not name one task.
    """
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


def _answer(record: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the messages of the response that is logged beside a request.

    They hold the calls that the provider ran itself.
    """
    places = (
        _nested(record, "output", "outputBodyJson", "output", "message"),
        *(_nested(holder, "output", "message") for holder in (record, record.get("response"))),
        _nested(record, "response", "body", "output"),
        _nested(record, "response", "output"),
        record.get("response"),
        record.get("output"),
    )
    return next(filter(None, ([*filter(is_message, _listed(place))] for place in places)), [])


def read_chat(
    where: str, record: Any, header: dict[str, Any], earlier: deque[Any] | None = None
) -> LoggedRun | None:
    """Return the run that a record holds, or None if it holds no conversation."""
    record = {"messages": record} if isinstance(record, list) else record
    holders = (
        record,
        decoded(record.get("request")),
        decoded(record.get("body")),
        _nested(record, "input", "inputBodyJson"),
    )
    lists = (
        [*map(plain_message, _listed(holder.get(key)))]
        for holder in holders
        if isinstance(holder, dict)
        for key in MESSAGE_LISTS
    )
    messages = next((candidate for candidate in lists if any(map(is_message, candidate))), None)
    request_length = len(messages or [])
    if not is_message(record) and (answer := _answer(record)):
        messages = (messages or []) + [
            message for message in answer if message not in (messages or [])
        ]
    # A benchmark's run that crashed has a verdict and no message.
    if messages is None and [] not in (record.get("traj"), record.get("messages")):
        return None
    name = (
        "tau-bench" if "traj" in record else "tau2-bench" if "reward_info" in record else "openai"
    )
    chat = Chat(
        LoggedRun(where, name, task=_task(record, header), success=_verdict(record)), earlier
    )
    run = chat.run
    is_request = run.task is None and run.success is None and REQUEST_FIELDS & set(record)
    for position, message in enumerate(messages or []):
        results_before = len(run.exchanges)
        calls = chat.add(message)
        if is_request and position < request_length:
            # Only what was said is hashed, since clients move marks for caching between requests.
            call_ids = tuple(str(call.id) for call in calls)
            results = tuple(result.text for result in run.exchanges[results_before:])
            run.history.append(hash((*run.history[-1:], *run.said[-1:], call_ids, results)))
        elif len(run.exchanges) > results_before:
            # The provider ran these calls, and a later request may not repeat them.
            run.history.clear()
    if prompt := record.get("system") or record.get("instructions"):
        run.prompts.append(as_text(prompt))
    # The Responses API takes the user's first words as plain text.
    inputs = (holder.get("input") for holder in holders if isinstance(holder, dict))
    run.said += [text for text in inputs if isinstance(text, str) and decoded(text) is text]
    return run
