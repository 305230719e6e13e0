"""Offers an environment as an MCP server, so that any agent can be tried on it."""

import asyncio
import sys
from contextlib import redirect_stdout
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from reflex_factory.envs.protocol import EnvDefinition, Environment
from reflex_factory.faults.catalog import CUES
from reflex_factory.faults.injector import FaultInjector
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import KINDS, ToolCall
from reflex_factory.schemas.records import Strike, Variant
from reflex_factory.store.hashing import pick


def parse_strike(text: str, definition: EnvDefinition, seed: int) -> Strike:
    """From TOOL:KIND."""
    tool, _, word = text.rpartition(":")
    names = [each.name for each in definition.tools]
    kind = next((each for each in KINDS if each == word), None)
    if tool not in names or kind is None:
        raise FactoryError(
            f"--strike takes TOOL:KIND. Tools: {', '.join(names)}. Kinds: {', '.join(KINDS)}."
        )
    spec = definition.spec
    curable = {
        "expired": spec.refresh_tool not in (None, tool),
        "moved": spec.traits(tool).id_argument,
    }
    families = [family for family, cue in CUES[kind].items() if curable.get(cue, True)]
    return Strike(tool=tool, occurrence=0, family=pick(families, seed, tool), kind=kind)


def faulted(
    definition: EnvDefinition, rate: float, strike: Strike | None, seed: int
) -> Environment:
    variant = Variant(
        id="serve", env_id=definition.id, task_id="serve", strike=strike, rate=rate, seed=seed
    )
    return FaultInjector(definition.open("serve"), definition.spec, variant)


def mcp_server(definition: EnvDefinition, env: Environment) -> Server[Any]:
    one_at_a_time = asyncio.Lock()

    async def list_tools(context: Any, parameters: Any) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=tool.name,
                    description=tool.description,
                    input_schema=tool.parameters,
                    annotations=types.ToolAnnotations(
                        read_only_hint=definition.spec.traits(tool.name).read_only
                    ),
                )
                for tool in env.tools
            ]
        )

    async def call_tool(context: Any, parameters: Any) -> types.CallToolResult:
        async with one_at_a_time:
            result = await env.call(
                ToolCall(name=parameters.name, arguments=parameters.arguments or {})
            )
        content = types.TextContent(type="text", text=result.content)
        return types.CallToolResult(content=[content], is_error=result.error)

    return Server(
        definition.id,
        instructions=definition.spec.system_prompt or None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def serve_stdio(server: Server[Any]) -> None:
    async with stdio_server() as (reader, writer):
        with redirect_stdout(sys.stderr):
            await server.run(reader, writer, server.create_initialization_options())


def serve_http(server: Server[Any], port: int) -> None:
    import uvicorn

    uvicorn.run(server.streamable_http_app(), host="127.0.0.1", port=port, log_level="warning")
