"""Offers tools as an MCP server."""

import asyncio
import secrets
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, nullcontext
from typing import Any

import uvicorn
from mcp import types
from mcp.server.lowlevel import Server

from reflex_factory.envs.protocol import Toolbox
from reflex_factory.schemas.messages import Message, ToolCall, ToolSpec
from reflex_factory.schemas.traits import TRAITS_KEY, ToolTraits


def _listed(tool: ToolSpec, traits: ToolTraits) -> types.Tool:
    # Recovery trusts traits, where it only half trusts hints.
    declared = traits.model_dump(exclude_defaults=True)
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.parameters,
        annotations=types.ToolAnnotations(
            read_only_hint=traits.read_only, idempotent_hint=traits.idempotent or None
        ),
        _meta={TRAITS_KEY: declared} if declared else None,
    )


def tool_server(
    toolbox: Toolbox,
    offered: Callable[[], list[ToolSpec]],
    answer: Callable[[ToolCall], Awaitable[Message]],
) -> Server[Any]:
    async def list_tools(context: Any, parameters: Any) -> types.ListToolsResult:
        tools = [_listed(each, toolbox.spec.traits(each.name)) for each in offered()]
        return types.ListToolsResult(tools=tools)

    async def call_tool(context: Any, parameters: Any) -> types.CallToolResult:
        result = await answer(ToolCall(name=parameters.name, arguments=parameters.arguments or {}))
        content = types.TextContent(type="text", text=result.content)
        return types.CallToolResult(content=[content], is_error=result.error)

    return Server(
        toolbox.id,
        instructions=toolbox.spec.system_prompt or None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


class _Guest(uvicorn.Server):
    """Ctrl-C is its host's to handle."""

    def capture_signals(self) -> Any:
        return nullcontext()


@asynccontextmanager
async def secret_address(server: Server[Any]) -> AsyncIterator[str]:
    """Serves streamable HTTP on loopback, at a path that cannot be guessed."""
    path = f"/{secrets.token_hex(16)}/mcp"
    app = server.streamable_http_app(
        streamable_http_path=path, json_response=True, stateless_http=True
    )
    config = uvicorn.Config(app, log_config=None, log_level="critical", timeout_graceful_shutdown=1)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        guest = _Guest(config)
        serving = asyncio.create_task(guest.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}{path}"
        finally:
            # If it is told to end before it has started, it skips its own clean-up.
            while not (guest.started or serving.done()):
                await asyncio.sleep(0.01)
            guest.should_exit = True
            await serving
