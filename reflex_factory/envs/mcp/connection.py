"""One connection to one MCP server, by standard input, streamable HTTP or SSE."""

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

DEAD = (ConnectionClosedError, RequestTimeoutError, SessionNotFoundError)
MOST_PAGES = 500
# By a server's settings: how to start it, once it has been fetched.
_launches: dict[str, Launch] = {}
# The SDK logs a traceback for each stray line that a server prints.
logging.getLogger("mcp").setLevel(logging.CRITICAL)


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__


def _part(part: Any) -> str:
    if part.type == "resource_link":
        return " ".join(filter(None, (f"{part.name}:", str(part.uri), part.description)))
    inner = getattr(part, "resource", part)
    return str(
        getattr(
            inner, "text", f"[{part.type} {inner.uri}]" if inner is not part else f"[{part.type}]"
        )
    )


def text_of(result: Any) -> str:
    """Structured content is added unless the text says it all already."""
    text, data = "\n".join(map(_part, result.content)), result.structured_content
    if data is None:
        return text
    whole = json.dumps(data, ensure_ascii=False)
    if not result.content:
        return whole
    if data == (parsed := structured(text)) or (
        isinstance(data, dict) and parsed and [*data.values()] == [parsed]
    ):
        return text
    spelt = (
        (str(each), *(json.dumps(each, ensure_ascii=flag).strip('"') for flag in (True, False)))
        for each in scalars(data)
        if each is not None and not isinstance(each, bool)
    )
    said = all(any(way in text for way in ways) for ways in spelt)
    return text if said else f"{text}\n{whole}"


def _signed_in(url: str) -> httpx2.Auth:
    """The browser opens once. Each stage is a new process, so the tokens are kept for the user."""
    store = FileOAuthStore(cache_folder() / "oauth", encryption_key=None)
    return BrowserAuth("reflex-factory", store=store).for_server(url)


class Connection:
    """The SDK's client must be left by the task that entered it, so one task holds it open."""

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
        self._refused: int | None = None

    def _filled(self, text: str) -> str:
        return expanded(text).replace(FOLDER, str(self._folder))

    async def _note_status(self, response: httpx2.Response) -> None:
        if response.request.method == "POST" or self._server.sse:
            self._refused = response.status_code if response.is_error else None

    async def _transport(self, stack: AsyncExitStack, log: TextIO) -> Any:
        server = self._server
        if server.url:
            url = expanded(server.url)
            http = httpx2.AsyncClient(
                headers={key: expanded(value) for key, value in server.headers.items()},
                # An SSE stream is silent between calls. Each call has a timeout of its own.
                timeout=httpx2.Timeout(self._timeout, read=None if server.sse else self._timeout),
                event_hooks={"response": [self._note_status]},
                auth=_signed_in(url) if server.oauth else None,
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
                variables={k: text.replace(here, FOLDER) for k, text in found.variables.items()},
            )
        launch = _launches[key]
        command = [word.replace(FOLDER, here) for word in launch.command]
        added = {name: text.replace(FOLDER, here) for name, text in launch.variables.items()}
        copy = self._folder if self._server.uses_folder else None
        return contained(command, copy, launch.cache, launch.cached), variables | added

    async def _hold(self, ready: asyncio.Future[Client]) -> None:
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
                    ready.set_exception(error if known else self._down(error))

    def _down(self, error: BaseException, tool: str = "") -> ServerUnavailableError:
        printed = ""
        if not self._log.closed:
            self._log.seek(0)
            # Before it is cut, which could leave the end of a key.
            printed = self._scrubbed(Scrubber(personal=False).text(self._log.read()[-20_000:]))[
                -600:
            ]
        if self._refused in (401, 403):
            cause = f"refused us with HTTP {self._refused}"
            cure = "Check its headers, and their keys in .env. If it wants a sign-in, use --oauth"
        else:
            status = f" (HTTP {self._refused})" if self._refused else ""
            cause = f"does not answer{f' a call to {tool}' * bool(tool)}{status}: {_cause(error)}"
            cure = "Check its command or url, and mcp.timeout"
        said = f" It printed:\n{printed.strip()}" if printed.strip() else ""
        hint = f"\n{CONTAINED_HINT}" if self._is_contained and not tool else ""
        return ServerUnavailableError(f"The server {self.name} {cause}. {cure}.{said}{hint}")

    async def open(self) -> None:
        ready: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._holder = asyncio.create_task(self._hold(ready))
        self._client = await ready

    async def close(self) -> None:
        self._closing.set()
        await self._holder

    async def list_tools(self) -> list[ListedTool]:
        tools: list[ListedTool] = []
        cursor: str | None = None
        seen: set[str | None] = set()
        try:
            # The last page has no cursor, and a careless server repeats one.
            while cursor not in seen and len(seen) < MOST_PAGES:
                seen.add(cursor)
                page = await self._client.list_tools(cursor=cursor)
                listed = [
                    listed_tool(self.name, each.model_dump(by_alias=True)) for each in page.tools
                ]
                tools += [tool for tool in listed if tool not in tools]
                cursor = page.next_cursor
        except Exception as error:
            raise self._down(error) from error
        if cursor not in seen:
            raise FactoryError(
                f"The tool list of {self.name} has not ended after {MOST_PAGES} pages. Its last "
                "page must have no nextCursor."
            )
        return tools

    async def call(self, tool: str, arguments: dict[str, Any]) -> tuple[str, bool]:
        """The result's text, and whether it is an error. A dead server is no result."""
        try:
            result = await self._client.call_tool(tool, arguments)
        except Exception as error:
            if isinstance(error, MCPError) and not isinstance(error, DEAD) and not self._refused:
                return f"Error: {error}", True
            raise self._down(error, tool) from error
        return text_of(result), bool(result.is_error)
