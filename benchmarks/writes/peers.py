"""Each peer around the server's tools, as a process that stands where our proxy would.

The peers are libraries, so this is the code that their user would write. It runs in build/peers.
"""

import asyncio
import json
import logging
import sys
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from benchmarks.writes.agents import PAUSE_SECONDS, REFUSAL, all_charges
from benchmarks.writes.episodes import CONTRACTS, SETTLE_SECONDS, TIMEOUTS, Contract
from benchmarks.writes.server import TOOLS, amounts_in
from benchmarks.writes.wire import (
    CONNECTION_LOST,
    NO_REPLY,
    PURCHASE,
    UPSTREAM_SECONDS,
    Client,
    Handler,
    Json,
    Reply,
    connections,
    failure,
    serve,
)

# Their numbers of retries are their defaults. Their first pause, of 1 s, is shortened.
FIRST_PAUSE = PAUSE_SECONDS / 2
REWORDED = ("memo", "send_receipt")


async def _forward(server: Client, tool: str, arguments: Json) -> str:
    """Return the tool's text, or raise what an API's client library would raise."""
    reply = await server.call(tool, arguments)
    if reply.text in (NO_REPLY, *TIMEOUTS):
        raise TimeoutError(reply.text)
    if reply.text == CONNECTION_LOST:
        raise ConnectionError(reply.text)
    if reply.is_error:
        raise RuntimeError(reply.text)
    return reply.text


def fastmcp_retries(server: Client, _ledger: str) -> Handler:
    from fastmcp import FastMCP
    from fastmcp.exceptions import ToolError
    from fastmcp.server.middleware.error_handling import RetryMiddleware

    app = FastMCP("payments", middleware=[RetryMiddleware(base_delay=FIRST_PAUSE)])

    @app.tool(output_schema=None)
    async def forward(tool: str, arguments: Json) -> str:
        return await _forward(server, tool, arguments)

    async def handle(tool: str, arguments: Json, _meta: Json) -> Reply:
        try:
            result = await app.call_tool("forward", {"tool": tool, "arguments": arguments})
        except ToolError as error:
            return failure(str(error))
        return Reply([block.text for block in result.content if block.type == "text"])

    return handle


def langchain_retries(server: Client, _ledger: str) -> Handler:
    from langchain.agents.middleware import ToolCallRequest, ToolRetryMiddleware
    from langchain_core.messages import ToolMessage

    middleware = ToolRetryMiddleware(initial_delay=FIRST_PAUSE)

    async def run_tool(request: ToolCallRequest) -> ToolMessage:
        call = request.tool_call
        return ToolMessage(await _forward(server, call["name"], call["args"]), tool_call_id="call")

    async def handle(tool: str, arguments: Json, _meta: Json) -> Reply:
        call = {"name": tool, "args": arguments, "id": "call"}
        request = ToolCallRequest(tool_call=call, tool=None, state={}, runtime=None)
        message = await middleware.awrap_tool_call(request, run_tool)
        return Reply([message.content], message.status == "error")

    return handle


class _Reconciler:
    """Tells mycelium whether a write ran, from its error or its read-back and the settle time."""

    def __init__(self, server: Client, contract: Contract) -> None:
        self._server, self._read_tool = server, contract.read_tool

    async def reconcile_async(self, entry: Any) -> Any:
        from mycelium import ReconcileResult

        if REFUSAL.search(entry.error or ""):
            return ReconcileResult.not_executed()
        is_settled = time.time() > (entry.finished_at or entry.started_at) + SETTLE_SECONDS
        customer, wanted = entry.kwargs["customer"], amounts_in(entry.kwargs)
        tool = self._read_tool
        listed = await all_charges(self._server, tool, customer) if tool else None
        if listed is None:
            return ReconcileResult.unknown()
        paid = [row for row in listed if row["amount"] in wanted and row["status"] == "succeeded"]
        new = paid[len(wanted) * int(entry.external_operation_ref) :]
        if len(new) >= len(wanted):
            return ReconcileResult.completed(json.dumps({"charges": new}))
        return (
            ReconcileResult.not_executed() if is_settled and not new else ReconcileResult.unknown()
        )


def mycelium_ledger(server: Client, ledger_file: str) -> Handler:
    import mycelium
    from mycelium.transition import SideEffectClass, ToolTransitionBinding

    storage = mycelium.SqliteLedgerStorage(ledger_file)
    # The ledger refuses a repeat with other arguments, so those that get reworded go around it.
    wording: ContextVar[Json] = ContextVar("wording")

    def guarded(tool: str, contract: Contract) -> Any:
        async def write(purchase: int, **arguments: Any) -> str:
            mycelium.record_external_operation(str(purchase))
            async with mycelium.side_effect_async():
                return await _forward(server, tool, arguments | wording.get())

        write.__name__ = tool
        terms: Json = {"side_effect_class": SideEffectClass.NON_IDEMPOTENT_MUTATE}
        if contract.takes_key:
            terms = {
                "side_effect_class": SideEffectClass.KEYED_MUTATE,
                "provider_idempotency_key_param": "idempotency_key",
                "provider_idempotency_key_ttl": 86_400,
                "propagate_effect_id_as_provider_key": True,
            }
        return mycelium.ledger(
            storage,
            transition_binding=ToolTransitionBinding.for_tool(
                agent_id="benchmark", policy_version="1", **terms
            ),
            reconciler=_Reconciler(server, contract),
            lease_ttl=SETTLE_SECONDS,
            poll_timeout=UPSTREAM_SECONDS,
            # Otherwise each write reads the whole ledger. Named operations are still checked.
            on_args_drift="off",
        )(write)

    writes = {
        (tool := contract.write_tool(batch=batch)): guarded(tool, contract)
        for contract in CONTRACTS
        for batch in (False, True)
    }

    async def handle(tool: str, arguments: Json, meta: Json) -> Reply:
        if tool not in writes:
            return await server.call(tool, arguments)
        wording.set({name: arguments.pop(name) for name in REWORDED if name in arguments})
        arguments.pop("idempotency_key", None)
        # It needs the host to name each operation. A corrected call is named as another one.
        named = (
            arguments["customer"],
            meta[PURCHASE],
            amounts_in(arguments),
            "currency" in arguments,
        )
        try:
            text = await writes[tool](purchase=meta[PURCHASE], request_id=str(named), **arguments)
        except Exception as error:  # An agent framework shows any of them to the model.
            return failure(f"{type(error).__name__}: {error}")
        return Reply([text])

    return handle


PEERS: dict[str, Callable[[Client, str], Handler]] = {
    "mycelium": mycelium_ledger,
    "fastmcp": fastmcp_retries,
    "langchain": langchain_retries,
}


async def main(peer: str, url: str, ledger_file: str, port: str) -> None:
    # Their tracebacks for each failed call would take most of the processor.
    logging.disable()
    async with connections() as http:
        handle = PEERS[peer](Client(http, [url], UPSTREAM_SECONDS), ledger_file)
        await serve(int(port), TOOLS, handle)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
