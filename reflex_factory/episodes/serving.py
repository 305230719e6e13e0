"""Offers an environment as an MCP server, so that any agent can be tried on it."""

import asyncio
import sys
from contextlib import redirect_stdout
from typing import Any

from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from reflex_factory.envs.mcp.offering import tool_server
from reflex_factory.envs.protocol import Environment
from reflex_factory.envs.source import Source
from reflex_factory.faults.injector import FaultInjector
from reflex_factory.faults.kind import kind_named
from reflex_factory.faults.open_writes import OpenWriteFault
from reflex_factory.protect.checks.guard import Guard, warned
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.guard_rules import Rules
from reflex_factory.schemas.messages import Message, ToolCall
from reflex_factory.schemas.records import Variant


def mcp_server(definition: Source, variant: Variant, rules: Rules | None) -> Server[Any]:
    """Return an MCP server for the environment, with faults and, given `rules`, the guard."""
    names = [tool.name for tool in definition.tools]
    if variant.strike and variant.strike.tool not in names:
        raise FactoryError(f"--strike takes TOOL:KIND. Tools: {', '.join(names)}.")
    if (
        (strike := variant.strike)
        and isinstance(kind_named(strike.kind), OpenWriteFault)
        and not definition.spec.traits(strike.tool).read_back
    ):
        raise FactoryError(
            f"A {strike.kind} fault shows in a read-back, and {strike.tool} has none. "
            "Give it a `read_back` tool in env.yaml."
        )
    injector = FaultInjector(definition.open("serve"), definition.spec, variant, live=True)
    env: Environment = Guard(injector, rules) if rules else injector
    one_at_a_time = asyncio.Lock()

    async def answer(call: ToolCall) -> Message:
        async with one_at_a_time:
            return warned(await env.call(call))

    return tool_server(definition, lambda: env.tools, answer)


async def serve_stdio(server: Server[Any]) -> None:
    async with stdio_server() as (reader, writer):
        with redirect_stdout(sys.stderr):
            await server.run(reader, writer, server.create_initialization_options())


def serve_http(server: Server[Any], port: int) -> None:
    import uvicorn

    uvicorn.run(server.streamable_http_app(), host="127.0.0.1", port=port, log_level="warning")
