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
    """Return a tool as MCP lists it, with its traits as hints and in `_meta`."""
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
    """Return an MCP server that lists what `offered` gives, and passes each call to `answer`."""

    async def list_tools(context: Any, parameters: Any) -> types.ListToolsResult:
        tools = [_listed(tool, toolbox.spec.traits(tool.name)) for tool in offered()]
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


class _EmbeddedServer(uvicorn.Server):
    """A uvicorn server that leaves Ctrl-C to the program in which it runs."""

    def capture_signals(self) -> Any:
        return nullcontext()


@asynccontextmanager
async def secret_address(server: Server[Any]) -> AsyncIterator[str]:
    """Serve streamable HTTP on loopback, and yield its URL, whose path cannot be guessed."""
    path = f"/{secrets.token_hex(16)}/mcp"
    app = server.streamable_http_app(
        streamable_http_path=path, json_response=True, stateless_http=True
    )
    config = uvicorn.Config(app, log_config=None, log_level="critical", timeout_graceful_shutdown=1)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        http_server = _EmbeddedServer(config)
        serving = asyncio.create_task(http_server.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}{path}"
        finally:
            # If it is told to end before it has started, it skips its own clean-up.
            while not (http_server.started or serving.done()):
                await asyncio.sleep(0.01)
            http_server.should_exit = True
            await serving
