"""The proxy's handler for `--recover`."""

import asyncio
from collections.abc import Coroutine
from functools import partial
from typing import Any

from reflex_factory.protect.bookkeeping import Call, has_failed, is_refused
from reflex_factory.protect.calls import Json
from reflex_factory.protect.ledger.store import LedgerError
from reflex_factory.protect.proxy.catalog import ServerCatalog
from reflex_factory.protect.proxy.channel import ExchangeChannel
from reflex_factory.protect.proxy.exchange import Exchange, Reply
from reflex_factory.protect.proxy.results import reply_of, result_of
from reflex_factory.protect.recovery import Recovery


def _final_reply(method: str, reply: Reply) -> Reply | None:
    """Return the tool's own result, if this reply about its task carries that."""
    result = reply.message.get("result")
    if method == "tasks/result":
        return reply if isinstance(result, dict) else None
    # The newest protocol puts it inside the task's status.
    inner = result.get("result") if isinstance(result, dict) else None
    return Reply({"result": inner}) if isinstance(inner, dict) else None


class RecoveryHandler:
    """Sends tool calls through recovery, and watches tool lists and task results."""

    methods = frozenset({"tools/call", "tools/list", "tasks/get", "tasks/result"})

    def __init__(self, recovery: Recovery, catalog: ServerCatalog, timeout: float | None) -> None:
        self._recovery, self._catalog, self._timeout = recovery, catalog, timeout
        self._background: set[asyncio.Task[Any]] = set()
        self._open_questions: set[str] = set()

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        self._background.add(task := asyncio.create_task(work))
        task.add_done_callback(self._background.discard)
        return task

    def _channel(self, exchange: Exchange, tool: str) -> ExchangeChannel:
        schema = partial(self._catalog.output_schema, tool)
        return ExchangeChannel(exchange, schema, self._timeout, self._spawn, self._open_questions)

    async def handle(self, exchange: Exchange) -> Reply:
        method, params = exchange.request["method"], exchange.request.get("params")
        params = params if isinstance(params, dict) else {}
        name, arguments = params.get("name"), params.get("arguments") or {}
        if method == "tools/call" and isinstance(name, str) and isinstance(arguments, dict):
            return await self._call(exchange, name, arguments)
        reply = await exchange.forward()
        if method == "tools/list" and isinstance(result := reply.message.get("result"), dict):
            self._catalog.learn(result.get("tools"))
        elif method.startswith("tasks/") and (final := _final_reply(method, reply)):
            self._end_task(exchange, str(params.get("taskId")), final)
        return reply

    async def _call(self, exchange: Exchange, name: str, arguments: Json) -> Reply:
        """Answer one tool call."""
        tool, channel = await self._catalog.tool(name, exchange), self._channel(exchange, name)
        try:
            answer = await self._recovery.call(Call(tool, arguments, channel))
        finally:
            channel.give_up()
        if channel.input_requests:
            result = {"resultType": "input_required", "inputRequests": channel.input_requests}
            return Reply({"jsonrpc": "2.0", "id": exchange.request["id"], "result": result})
        schema = self._catalog.output_schema(name) if answer.record is not None else None
        return reply_of(answer, exchange.request, schema)

    def _end_task(self, exchange: Exchange, task: str, final: Reply) -> None:
        """Settle the write that became this task, now that its caller is getting the result."""
        book, result = self._recovery.book, result_of(final)
        try:
            entries = book.ledger.of_task(task)
        except LedgerError:
            return
        for entry in entries:
            if book.relations.of(entry, exchange.caller) == "other":
                continue
            tool = self._catalog.current()[entry.tool]
            call = Call(tool, entry.arguments, self._channel(exchange, entry.tool))
            if not has_failed(result):
                book.mark_answered(call, entry, result)
            elif is_refused(call, result):
                book.mark_refused(tool, entry)
            else:
                book.mark_unknown(tool, entry, result.text)

    def tools_changed(self) -> None:
        self._catalog.forget()

    async def close(self) -> None:
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)

    def health(self) -> str | None:
        """Return what keeps the proxy from taking writes, or None."""
        try:
            self._recovery.book.ledger.check()
        except LedgerError as error:
            return str(error)
        return None

    def metrics(self) -> str:
        """Return the decisions and holds in Prometheus's text format."""
        book = self._recovery.book
        gauges = {
            "reflex_writes_running": ("Writes that this proxy is sending.", len(book.running))
        }
        if not self.health():
            holds = book.ledger.count_unsettled() - len(book.running)
            gauges["reflex_holds"] = ("Other writes in the ledger with no known outcome.", holds)
        return book.decisions.as_metrics() + "".join(
            f"# HELP {name} {about}\n# TYPE {name} gauge\n{name} {value}\n"
            for name, (about, value) in gauges.items()
        )
