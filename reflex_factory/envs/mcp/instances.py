"""Runs an environment's servers on their own copy of the folder, and keeps spare sets started."""

import asyncio
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any, Protocol

from reflex_factory.envs.mcp.connection import Connection
from reflex_factory.envs.mcp.folder import unpack
from reflex_factory.envs.mcp.openapi import ApiConnection
from reflex_factory.envs.mcp.python_process import PythonProcess
from reflex_factory.envs.mcp.settings import McpSettings
from reflex_factory.envs.safe_tools import ListedTool
from reflex_factory.schemas.errors import FactoryError, ServerUnavailableError

MOST_SPARES = 4


class ToolServer(Protocol):
    """Anything that lists and runs tools: an MCP server, a web API or a Python file."""

    async def open(self) -> None: ...

    async def close(self) -> None: ...

    async def list_tools(self) -> list[ListedTool]: ...

    async def call(self, tool: str, arguments: dict[str, Any]) -> tuple[str, bool]:
        """Return the result's text and whether it is an error, or raise if the server is dead."""
        ...


class Instance:
    """One set of an environment's servers, with a copy of the folder. Each starts when needed."""

    def __init__(self, settings: McpSettings, home: Path) -> None:
        self._settings, self._home = settings, home
        self.scratch: Path | None = None
        self.running: dict[str, ToolServer] = {}

    @property
    def folder(self) -> Path:
        """Return the copy, unpacked on first use, or else the environment's own folder."""
        if self._settings.folder and self.scratch is None:
            self.scratch = Path(tempfile.mkdtemp(prefix="reflex-factory-")).resolve()
            self.restore_folder()
        return self.scratch or self._home

    def restore_folder(self) -> None:
        if self._settings.folder and self.scratch:
            unpack(self._home / self._settings.folder, self.scratch)

    async def server(self, name: str) -> ToolServer:
        """Return the named server, and start it if it is not running."""
        if name not in self.running:
            settings, timeout = self._settings.servers[name], self._settings.timeout
            folder, is_contained = self.folder, self._settings.contains(name)
            server: ToolServer
            if settings.python:
                server = PythonProcess(name, settings, folder, timeout, is_contained=is_contained)
            elif settings.openapi:
                server = ApiConnection(name, settings, timeout)
            else:
                server = Connection(
                    name,
                    settings,
                    folder,
                    timeout,
                    self._settings.scrubbed,
                    is_contained=is_contained,
                )
            try:
                await server.open()
            except ServerUnavailableError as error:
                raise ServerUnavailableError(self._settings.scrubbed(str(error))) from None
            self.running[name] = server
        return self.running[name]

    async def stop(self, name: str) -> None:
        await self.running.pop(name).close()

    async def close(self) -> None:
        """Stop the servers, and delete the copy of the folder."""
        for name in list(self.running):
            await self.stop(name)
        if self.scratch:
            shutil.rmtree(self.scratch, ignore_errors=True)
            self.scratch = None


class Spares:
    """A pool of instances that start in the background, since starting is most of a reset."""

    def __init__(self, settings: McpSettings, home: Path) -> None:
        self._settings, self._home = settings, home
        self._starting: list[asyncio.Task[Instance | None]] = []
        self._ending: set[asyncio.Task[None]] = set()
        # A spare would start before the reset command, and could read the old state.
        self.usable = not settings.has_reset_script and all(
            server.command and settings.isolates(name) for name, server in settings.servers.items()
        )

    async def _start_spare(self) -> Instance | None:
        """Return a new instance with all of its servers running, or None if one does not start."""
        spare = Instance(self._settings, self._home)
        try:
            for name in self._settings.servers:
                await spare.server(name)
        except FactoryError:
            await spare.close()
            return None
        return spare

    async def swap(self, used: Instance) -> Instance:
        """Return a fresh instance in exchange for a used one, which is closed in the background."""
        ending = asyncio.create_task(used.close())
        self._ending.add(ending)
        ending.add_done_callback(self._ending.discard)
        while len(self._starting) <= min(os.cpu_count() or 1, MOST_SPARES):
            self._starting.append(asyncio.create_task(self._start_spare()))
        if spare := await self._starting.pop(0):
            return spare
        # It may hold a port or a lock, and so run only once at a time.
        self.usable = False
        await self.close()
        return Instance(self._settings, self._home)

    async def close(self) -> None:
        spares = await asyncio.gather(*self._starting)
        self._starting = []
        await asyncio.gather(*self._ending, *(spare.close() for spare in spares if spare))
