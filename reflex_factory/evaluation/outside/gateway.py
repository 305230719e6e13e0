"""Answers a harness's chat completions with our models, so that it needs no key and no network.

The harness speaks HTTP to `drivers/relay.py`, which passes each request here over a Unix socket:
one JSON document in, one out.
"""

import asyncio
import json
import uuid
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from reflex_factory.models.protocol import Model, Request
from reflex_factory.schemas.errors import FactoryError, ModelUnavailableError
from reflex_factory.schemas.messages import Message, ToolCall, ToolSpec
from reflex_factory.store.hashing import digest

# If this many different requests in a row get no reply, the model is taken to be down.
MOST_OUTAGES = 10


class Gateway:
    """Answers chat completion requests with the model for each role, agent or user."""

    def __init__(self, models: Mapping[str, Model], sample: int) -> None:
        self.last_outage: str | None = None
        # This is set to an error that must end the run, such as a refused key.
        self.fatal: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()
        self._models = models
        self._sample = sample
        self._unanswered: dict[str, set[str]] = {role: set() for role in models}
        # Harnesses drop reasoning and some providers demand it back, so it is kept by call id.
        self._reasoned: dict[str, Message] = {}

    @asynccontextmanager
    async def listening(self, socket: Path) -> AsyncIterator[None]:
        """Serve requests on a Unix socket until the block ends."""
        serving: set[asyncio.Task[None]] = set()

        def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            task = asyncio.create_task(self._serve(reader, writer))
            serving.add(task)
            task.add_done_callback(serving.discard)
            task.add_done_callback(lambda _: writer.close())

        server = await asyncio.start_unix_server(accept, socket, backlog=1024)
        try:
            yield
        finally:
            server.close()
            for task in serving:
                task.cancel()
            await asyncio.gather(*serving, return_exceptions=True)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(ConnectionError):
            writer.write(json.dumps(await self.answer(await reader.read())).encode())
            await writer.drain()

    async def answer(self, sent: bytes) -> dict[str, Any]:
        """Return the model's reply to a request, or an error, in OpenAI's format."""
        try:
            envelope = json.loads(sent)
            role, body = envelope["role"], json.loads(envelope["body"])
            model = self._models[role]
            tools = [_tool(tool["function"]) for tool in body.get("tools") or []]
            request = Request(self._messages(body["messages"]), tools, self._sample)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            return _error(f"the request is not a chat completion ({error!r})")
        try:
            reply = await model.reply(request)
        except ModelUnavailableError as error:
            self.last_outage = str(error)
            self._unanswered[role].add(digest(body))
            if len(self._unanswered[role]) >= MOST_OUTAGES:
                self._stop(
                    FactoryError(
                        f"{model.name} gave no reply to {MOST_OUTAGES} requests in a row: {error}\n"
                        "Check that it is up, and that its context holds this benchmark's prompts."
                    )
                )
            return _error(str(error))
        except Exception as error:  # The harness would swallow it, and go on to the next task.
            self._stop(error)
            return _error("the run is stopping")
        self._unanswered[role].clear()
        return self._completion(reply, str(body.get("model")))

    def _stop(self, error: Exception) -> None:
        """Signal that the run must end with this error, unless an earlier one has ended it."""
        if not self.fatal.done():
            self.fatal.set_result(error)

    def _messages(self, entries: list[dict[str, Any]]) -> list[Message]:
        """Convert OpenAI's messages to ours, restoring any reasoning that the harness dropped."""
        messages = []
        for entry in _results_in_call_order(entries):
            content = entry.get("content") or ""
            if isinstance(content, list):
                content = "".join(part["text"] for part in content)
            calls = entry.get("tool_calls") or []
            earlier = self._reasoned.get(calls[0].get("id")) if calls else None
            messages.append(
                Message(
                    role="system" if entry["role"] == "developer" else entry["role"],
                    content=content,
                    tool_calls=[_call(call["function"]) for call in calls],
                    reasoning=earlier.reasoning if earlier else "",
                    thinking_blocks=earlier.thinking_blocks if earlier else [],
                    signed=earlier.signed if earlier else {},
                )
            )
        return messages

    def _completion(self, reply: Message, model: str) -> dict[str, Any]:
        """Convert a reply to an OpenAI chat completion, and remember its reasoning."""
        message: dict[str, Any] = {"role": "assistant", "content": reply.content}
        finish = "length" if reply.cut_off else "stop"
        if broken := [call.broken_arguments for call in reply.tool_calls if call.broken_arguments]:
            # As a call it would crash the harness, and the agent's failure would be excluded.
            message["content"] = "\n".join([reply.content, *broken]).strip()
        elif reply.tool_calls:
            calls = [
                {
                    # ToolSandbox makes a variable's name of the id.
                    "id": f"call_{uuid.uuid4().hex[:24]}",
                    "type": "function",
                    "function": {"name": call.name, "arguments": json.dumps(call.arguments)},
                }
                for call in reply.tool_calls
            ]
            message |= {"content": reply.content or None, "tool_calls": calls}
            finish = "tool_calls"
            if reply.reasoning or reply.thinking_blocks or reply.signed:
                self._reasoned[str(calls[0]["id"])] = reply
        return {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "object": "chat.completion",
            "created": 0,
            "model": model,
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            # Harnesses insist on the field, and a Model does not count tokens.
            "usage": {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
        }


def _error(cause: str) -> dict[str, Any]:
    return {
        "error": {"message": f"No reply from the model: {cause}", "type": "invalid_request_error"}
    }


def _tool(function: dict[str, Any]) -> ToolSpec:
    """Convert a function in OpenAI's format to a tool, filling in what a harness left out."""
    parameters = dict(function.get("parameters") or {"type": "object"})
    parameters.setdefault("properties", {})
    description = function.get("description") or ""
    return ToolSpec(name=function["name"], description=description, parameters=parameters)


def _call(function: dict[str, Any]) -> ToolCall:
    return ToolCall(name=function["name"], arguments=json.loads(function["arguments"] or "{}"))


def _results_in_call_order(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the messages with each turn's tool results in the order of its calls.

    The harness matches a result to its call by id, but we match by position.
    """
    places: list[tuple[int, int]] = []
    turn, ids = 0, []
    for index, entry in enumerate(entries):
        if entry["role"] != "tool":
            turn, ids = index, [call.get("id") for call in entry.get("tool_calls") or []]
            places.append((turn, -1))
        else:
            call = entry.get("tool_call_id")
            places.append((turn, ids.index(call) if call in ids else len(ids)))
    return [entries[index] for index in sorted(range(len(entries)), key=places.__getitem__)]
