"""Connects to one MCP server, by standard input, streamable HTTP or SSE."""

import asyncio
import json
import logging
import shutil
import tempfile
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.oauth import BrowserAuth, FileOAuthStore
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import (
    ConnectionClosedError,
    MCPError,
    RequestTimeoutError,
    SessionNotFoundError,
)

from reflex_factory.envs.imported.wheels import cache_folder
from reflex_factory.envs.mcp.launchers import Launch, fetched
from reflex_factory.envs.mcp.settings import CONTAINED_HINT, FOLDER, Server
from reflex_factory.envs.results import scalars, structured
from reflex_factory.envs.safe_tools import ListedTool, listed_tool
from reflex_factory.envs.sandbox.jail import contained
from reflex_factory.runtime.supervised import supervised
from reflex_factory.schemas.errors import FactoryError, ServerUnavailableError
from reflex_factory.store.scrubbing import Scrubber
from reflex_factory.store.variables import expanded

DEAD_SERVER_ERRORS = (ConnectionClosedError, RequestTimeoutError, SessionNotFoundError)
MOST_PAGES = 500
# This remembers how to start each server that has been fetched, by its settings.
_launches: dict[str, Launch] = {}
# The SDK logs a traceback for each stray line that a server prints.
logging.getLogger("mcp").setLevel(logging.CRITICAL)


def _cause(error: BaseException) -> str:
    """Return the message of an error, or of the first one in a group."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__


def _part_as_text(part: Any) -> str:
    """Return one content part of a result as text. An image or a blob gives only its type."""
    if part.type == "resource_link":
        return " ".join(filter(None, (f"{part.name}:", str(part.uri), part.description)))
    inner = getattr(part, "resource", part)
    label = f"[{part.type}]" if inner is part else f"[{part.type} {inner.uri}]"
    return str(getattr(inner, "text", label))


def text_of(result: Any) -> str:
    """Return an MCP result as text, with its structured content unless the text has all of that."""
    text, data = "\n".join(map(_part_as_text, result.content)), result.structured_content
    if data is None:
        return text
    whole = json.dumps(data, ensure_ascii=False)
    if not result.content:
        return whole
    if data == (parsed := structured(text)) or (
        isinstance(data, dict) and parsed and [*data.values()] == [parsed]
    ):
        return text
    spellings = (
        (str(scalar), *(json.dumps(scalar, ensure_ascii=flag).strip('"') for flag in (True, False)))
        for scalar in scalars(data)
        if scalar is not None and not isinstance(scalar, bool)
    )
    text_has_all = all(any(way in text for way in ways) for ways in spellings)
    return text if text_has_all else f"{text}\n{whole}"


def _oauth_sign_in(url: str) -> httpx2.Auth:
    """Return OAuth that opens a browser once, and keeps the tokens for later processes."""
    store = FileOAuthStore(cache_folder() / "oauth", encryption_key=None)
    return BrowserAuth("reflex-factory", store=store).for_server(url)


class Connection:
    """A session with one MCP server, which it starts if the server is a command."""

    def __init__(
        self,
        name: str,
        server: Server,
        folder: Path,
        timeout: float,
        scrubbed: Callable[[str], str],
        *,
        is_contained: bool,
    ) -> None:
        self._is_contained = is_contained
        self.name, self._scrubbed = name, scrubbed
        self._server = server
        self._folder = folder
        self._timeout = timeout
        self._closing = asyncio.Event()
        self._error_status: int | None = None

    def _filled(self, text: str) -> str:
        """Return a setting with its variables and {folder} filled in."""
        return expanded(text).replace(FOLDER, str(self._folder))

    async def _note_status(self, response: httpx2.Response) -> None:
        """Remember the HTTP status of a failed request, so that an error message can name it."""
        if response.request.method == "POST" or self._server.sse:
            self._error_status = response.status_code if response.is_error else None

    async def _transport(self, stack: AsyncExitStack, log: TextIO) -> Any:
        """Return the SDK's transport for the server. A command's standard error goes to `log`."""
        server = self._server
        if server.url:
            url = expanded(server.url)
            http = httpx2.AsyncClient(
                headers={key: expanded(value) for key, value in server.headers.items()},
                # An SSE stream is silent between calls. Each call has a timeout of its own.
                timeout=httpx2.Timeout(self._timeout, read=None if server.sse else self._timeout),
                event_hooks={"response": [self._note_status]},
                auth=_oauth_sign_in(url) if server.oauth else None,
            )
            if server.sse:
                return sse_client(url, httpx_client_factory=lambda *_, **__: http)
            return streamable_http_client(url, http_client=await stack.enter_async_context(http))
        program = shutil.which(self._filled(server.command or ""))
        if program is None:
            raise FactoryError(
                f"The server {self.name} needs {server.command}, which is not on PATH."
            )
        command = [str(Path(program).absolute()), *map(self._filled, server.args)]
        variables = server.file_variables | {
            key: self._filled(value) for key, value in server.env.items()
        }
        if not (cwd := self._folder / self._filled(server.cwd or "")).is_dir():
            raise FactoryError(f"The server {self.name} starts in {cwd}, which is no folder.")
        if self._is_contained:
            command, variables = await self._contained(command, variables, cwd)
        first, *arguments = supervised(*command)
        parameters = StdioServerParameters(command=first, args=arguments, env=variables, cwd=cwd)
        return stdio_client(parameters, log)

    async def _contained(
        self, command: list[str], variables: dict[str, str], cwd: Path
    ) -> tuple[list[str], dict[str, str]]:
        """Return the command and the variables that start the server in the sandbox."""
        # One fetch serves every copy of the folder, and each has another path.
        here, key = str(self._folder), self._server.model_dump_json()
        if key not in _launches:
            found = await asyncio.to_thread(fetched, command, variables, cwd)
            _launches[key] = replace(
                found,
                command=[word.replace(here, FOLDER) for word in found.command],
                variables={
                    name: text.replace(here, FOLDER) for name, text in found.variables.items()
                },
            )
        launch = _launches[key]
        command = [word.replace(FOLDER, here) for word in launch.command]
        added = {name: text.replace(FOLDER, here) for name, text in launch.variables.items()}
        copy = self._folder if self._server.uses_folder else None
        return contained(command, copy, launch.cache, launch.cached), variables | added

    async def _keep_open(self, ready: asyncio.Future[Client]) -> None:
        """Connect, hand the client to `ready`, and wait until the connection is to be closed.

        The SDK's client must be left by the task that entered it, so one task holds it open.
        """
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            self._log = log
            try:
                async with AsyncExitStack() as stack:
                    client = Client(
                        await self._transport(stack, log),
                        read_timeout_seconds=self._timeout,
                        validate_tool_results=False,
                        cache=None,
                    )
                    ready.set_result(await stack.enter_async_context(client))
                    await self._closing.wait()
            except Exception as error:  # Transports raise from several hierarchies, in groups.
                if not ready.done():
                    known = isinstance(error, FactoryError)
                    ready.set_exception(error if known else self._unavailable_error(error))

    def _unavailable_error(self, error: BaseException, tool: str = "") -> ServerUnavailableError:
        """Return the error for a server that does not answer, with the last that it printed."""
        printed = ""
        if not self._log.closed:
            self._log.seek(0)
            # Keys are hidden before the last cut, which could otherwise leave the end of one.
            without_keys = Scrubber(personal=False).text(self._log.read()[-20_000:])
            printed = self._scrubbed(without_keys)[-600:]
        if self._error_status in (401, 403):
            cause = f"refused us with HTTP {self._error_status}"
            cure = "Check its headers, and their keys in .env. If it wants a sign-in, use --oauth"
        else:
            status = f" (HTTP {self._error_status})" if self._error_status else ""
            call = f" a call to {tool}" if tool else ""
            cause = f"does not answer{call}{status}: {_cause(error)}"
            cure = "Check its command or url, and mcp.timeout"
        output = f" It printed:\n{printed.strip()}" if printed.strip() else ""
        hint = f"\n{CONTAINED_HINT}" if self._is_contained and not tool else ""
        return ServerUnavailableError(f"The server {self.name} {cause}. {cure}.{output}{hint}")

    async def open(self) -> None:
        ready: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._holder = asyncio.create_task(self._keep_open(ready))
        self._client = await ready

    async def close(self) -> None:
        self._closing.set()
        await self._holder

    async def list_tools(self) -> list[ListedTool]:
        """Return the server's tools from all pages of its list, each once."""
        tools: list[ListedTool] = []
        cursor: str | None = None
        seen: set[str | None] = set()
        try:
            # The last page has no cursor, and a careless server repeats one.
            while cursor not in seen and len(seen) < MOST_PAGES:
                seen.add(cursor)
                page = await self._client.list_tools(cursor=cursor)
                listed = [
                    listed_tool(self.name, tool.model_dump(by_alias=True)) for tool in page.tools
                ]
                tools += [tool for tool in listed if tool not in tools]
                cursor = page.next_cursor
        except Exception as error:
            raise self._unavailable_error(error) from error
        if cursor not in seen:
            raise FactoryError(
                f"The tool list of {self.name} has not ended after {MOST_PAGES} pages. Its last "
                "page must have no nextCursor."
            )
        return tools

    async def call(self, tool: str, arguments: dict[str, Any]) -> tuple[str, bool]:
        """Return the result's text and whether it is an error, or raise if the server is dead."""
        try:
            result = await self._client.call_tool(tool, arguments)
        except Exception as error:
            if (
                isinstance(error, MCPError)
                and not isinstance(error, DEAD_SERVER_ERRORS)
                and not self._error_status
            ):
                return f"Error: {error}", True
            raise self._unavailable_error(error, tool) from error
        return text_of(result), bool(result.is_error)
