"""Offers an environment as an MCP server, so that any agent can be tried on it."""

import asyncio
import sys
from contextlib import redirect_stdout
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from reflex_factory.envs.protocol import Environment
from reflex_factory.envs.source import Source
from reflex_factory.faults.injector import FaultInjector
from reflex_factory.guard.wrapper import Guard, warned
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.guard_rules import Rules
from reflex_factory.schemas.messages import ToolCall
from reflex_factory.schemas.records import Variant


def mcp_server(definition: Source, variant: Variant, rules: Rules | None) -> Server[Any]:
    names = [each.name for each in definition.tools]
    if variant.strike and variant.strike.tool not in names:
        raise FactoryError(f"--strike takes TOOL:KIND. Tools: {', '.join(names)}.")
    injector = FaultInjector(definition.open("serve"), definition.spec, variant, live=True)
    env: Environment = Guard(injector, rules) if rules else injector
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
        call = ToolCall(name=parameters.name, arguments=parameters.arguments or {})
        async with one_at_a_time:
            result = await env.call(call)
        content = types.TextContent(type="text", text=warned(result).content)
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
