"""Recovery's channel over one MCP exchange."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import replace
from typing import Any

from reflex_factory.protect.calls import Channel, Json, Result
from reflex_factory.protect.proxy.exchange import Exchange, Reply
from reflex_factory.protect.proxy.results import SERVER_ERROR, result_of, structured_record

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
QUESTION_KEY = "reflex-factory/hold/"
SEND_AGAIN, HAS_RUN = "It did not run: send it again", "It ran: do not send it again"
CHOICE = {
    "type": "string",
    "title": "What became of the first call?",
    "enum": [HAS_RUN, SEND_AGAIN],
}
# How long a person's answer is still of use, after the call that asked has been answered.
QUESTION_SECONDS = 600
TASK_SECONDS = 3
MOST_LINKS = 100
Spawn = Callable[[Coroutine[Any, Any, Any]], "asyncio.Task[Any]"]


def _apply_choice(response: Any, decide: Callable[[bool], None]) -> None:
    """Pass the user's choice on. To decline or to close the form leaves the hold."""
    with suppress(KeyError, TypeError):
        if response["action"] == "accept" and response["content"]["outcome"] in CHOICE["enum"]:
            decide(response["content"]["outcome"] == SEND_AGAIN)


class ExchangeChannel(Channel):
    """Implements `Channel`, which documents its methods, for one `tools/call` request."""

    def __init__(
        self,
        exchange: Exchange,
        output_schema: Callable[[], Json | None],
        timeout: float | None,
        spawn: Spawn,
        open_questions: set[str],
    ) -> None:
        self.caller, self.arrived = exchange.caller, exchange.arrived
        self._exchange, self._output_schema, self._timeout = exchange, output_schema, timeout
        self._spawn, self._open_questions = spawn, open_questions
        # A forwarded request that `send` has stopped waiting for.
        self._unanswered: asyncio.Task[Reply] | None = None
        # In the newest protocol a question goes to the client as the call's result.
        self.input_requests: Json = {}
        self._params: Json = exchange.request["params"]
        responses = self._params.get("inputResponses")
        self._responses: Json = responses if isinstance(responses, dict) else {}

    def is_cancelled(self) -> bool:
        return self._exchange.cancelled.is_set()

    def on_delivery(self, callback: Callable[[bool], None]) -> None:
        self._exchange.on_delivery(callback)

    def can_return(self, record: Any) -> bool:
        schema = self._output_schema()
        is_task = "task" in self._params
        return not is_task and (not schema or structured_record(record, schema) is not None)

    def _lost(self, text: str) -> Result:
        error = {"code": SERVER_ERROR, "message": text}
        message = {"jsonrpc": "2.0", "id": self._exchange.request["id"], "error": error}
        return result_of(Reply(message, delivery="lost"))

    def _changed_params(self, arguments: Json | None) -> Json | None:
        """Return the params to forward, or None if the client's own go unchanged."""
        params = self._params if arguments is None else self._params | {"arguments": arguments}
        if any(key.startswith(QUESTION_KEY) for key in self._responses):
            params = {key: value for key, value in params.items() if key != "inputResponses"}
        return None if params is self._params else params

    async def send(self, arguments: Json | None = None) -> Result:
        self.give_up()
        forwarding = self._spawn(self._exchange.forward(self._changed_params(arguments)))
        cancelling = asyncio.ensure_future(self._exchange.cancelled.wait())
        try:
            await asyncio.wait(
                [forwarding, cancelling], timeout=self._timeout, return_when=asyncio.FIRST_COMPLETED
            )
        finally:
            cancelling.cancel()
        if forwarding.done():
            return result_of(forwarding.result())
        self._unanswered = forwarding
        if self.is_cancelled():
            return self._lost("The client cancelled the call.")
        return self._lost(f"No reply came in {self._timeout:g} s.")

    def give_up(self) -> None:
        """Cancel a request whose reply no one is waiting for."""
        if self._unanswered:
            self._unanswered.cancel()
            self._unanswered = None

    def on_late_result(self, callback: Callable[[Result], None], seconds: float) -> None:
        async def wait_for(forwarding: asyncio.Task[Reply]) -> None:
            with suppress(TimeoutError):
                if not (result := result_of(await asyncio.wait_for(forwarding, seconds))).lost:
                    callback(result)

        if self._unanswered:
            self._spawn(wait_for(self._unanswered))
            self._unanswered = None

    async def _with_links_read(self, reply: Reply) -> Result:
        """Return the result, with the resources that it links to in the place of their links."""
        result = result_of(reply)
        blocks = result.payload["content"] if result.has_unread_parts else []
        if not blocks or len(blocks) > MOST_LINKS:
            return result
        read: list[Any] = []
        for block in blocks:
            contents = None
            if isinstance(block, dict) and block.get("type") == "resource_link":
                linked = await self._exchange.ask_server(
                    "resources/read", {"uri": block.get("uri")}
                )
                contents = (linked.message.get("result") or {}).get("contents")
            read += contents or [block]
        return result_of(replace(reply, message={"result": result.payload | {"content": read}}))

    async def read(self, tool: str, arguments: Json, seconds: float) -> Result:
        try:
            async with asyncio.timeout(min(seconds, self._timeout or seconds)):
                params = {"name": tool, "arguments": arguments}
                return await self._with_links_read(
                    await self._exchange.ask_server("tools/call", params)
                )
        except TimeoutError:
            return self._lost("The read took too long.")

    async def is_task_running(self, task: str) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(TASK_SECONDS):
                reply = await self._exchange.ask_server("tasks/get", {"taskId": task})
                status = (reply.message.get("result") or {}).get("status")
                # A completed task still has a result for its caller to get.
                return reply.delivery != "answered" or status not in (None, "failed", "cancelled")
        return True

    async def ask_person(
        self, hold: str, question: str, decide: Callable[[bool], None], seconds: float
    ) -> None:
        modes = self._exchange.capabilities.get("elicitation")
        if not isinstance(modes, dict) or (modes and "form" not in modes):
            return
        schema = {"type": "object", "properties": {"outcome": CHOICE}, "required": ["outcome"]}
        params = {"message": question, "requestedSchema": schema}
        if QUESTION_KEY + hold in self._responses:
            _apply_choice(self._responses[QUESTION_KEY + hold], decide)
        elif VERSION_KEY in (self._params.get("_meta") or {}):
            request = {"method": "elicitation/create", "params": params | {"mode": "form"}}
            self.input_requests[QUESTION_KEY + hold] = request
        elif hold not in self._open_questions:
            await asyncio.wait(
                [self._spawn(self._ask(hold, params, decide))], timeout=max(seconds, 0)
            )

    async def _ask(self, hold: str, params: Json, decide: Callable[[bool], None]) -> None:
        """Put the question to the client, and apply its answer whenever that comes."""
        self._open_questions.add(hold)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(QUESTION_SECONDS):
                    _apply_choice(
                        await self._exchange.ask_client("elicitation/create", params), decide
                    )
        finally:
            self._open_questions.discard(hold)
