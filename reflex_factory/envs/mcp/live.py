"""An environment's running servers, and the one state that they hold."""

import asyncio
import shutil
import subprocess
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from reflex_factory.envs.mcp.connection import Connection
from reflex_factory.envs.mcp.folder import Files, contents, unpack
from reflex_factory.envs.mcp.settings import FOLDER, McpSettings, Server, expanded
from reflex_factory.envs.mcp.volatile import in_texts, with_fixed_time
from reflex_factory.envs.safe_tools import ListedTool
from reflex_factory.schemas.errors import FactoryError, ServerUnavailableError
from reflex_factory.store.hashing import digest

# What the model is shown in place of the working folder's real path.
ROOT = "/workspace"


class LiveServers:
    def __init__(self, settings: McpSettings, home: Path) -> None:
        self._settings = settings
        self._home = home
        self._scratch: Path | None = None
        self._connections: dict[str, Connection] = {}
        self._since = datetime.now(UTC)
        urls = [server.url for server in settings.servers.values()]
        name = f"reflex-factory-{digest(settings.reset, urls, home.resolve())}.lock"
        self._sole_user = FileLock(Path(tempfile.gettempdir()) / name, thread_local=False)

    def _folder(self) -> Path:
        if self._settings.folder is None:
            return self._home
        if self._scratch is None:
            self._scratch = Path(tempfile.mkdtemp(prefix="reflex-factory-")).resolve()
            unpack(self._home / self._settings.folder, self._scratch)
        return self._scratch

    async def _connection(self, name: str) -> Connection:
        if name not in self._connections:
            settings = self._settings
            connection = Connection(name, settings.servers[name], self._folder(), settings.timeout)
            try:
                await connection.open()
            except ServerUnavailableError as error:
                raise ServerUnavailableError(settings.scrubbed(str(error))) from None
            self._connections[name] = connection
        return self._connections[name]

    async def list_tools(self) -> list[ListedTool]:
        return [
            tool
            for name in self._settings.servers
            for tool in await (await self._connection(name)).list_tools()
        ]

    def steady(self, text: str) -> str:
        text = text.replace(str(self._scratch), ROOT) if self._scratch else text
        return with_fixed_time(self._settings.scrubbed(text), self._since)

    def _real_path(self, text: str) -> str:
        inside = self._scratch and f"{text}/".startswith(f"{ROOT}/")
        return f"{self._scratch}{text.removeprefix(ROOT)}" if inside else text

    async def call(self, tool: ListedTool, arguments: dict[str, Any]) -> tuple[str, bool]:
        connection = await self._connection(tool.server)
        try:
            text, failed = await connection.call(tool.name, in_texts(arguments, self._real_path))
        except ServerUnavailableError as error:
            await self._connections.pop(tool.server).close()
            raise ServerUnavailableError(self._settings.scrubbed(str(error))) from None
        return self.steady(text), failed

    async def files(self, earlier: Files) -> Files:
        if not self._settings.folder:
            return {}
        # What a server writes as it starts is no episode's doing.
        for name, server in self._settings.servers.items():
            if server.uses_folder:
                await self._connection(name)
        return contents(self._folder(), earlier)

    async def reset(self) -> None:
        settings = self._settings
        for name in list(self._connections):
            # A server may hold state in memory, or have a file of the old copy open.
            stale = settings.servers[name].command and settings.isolates(name)
            if stale and not settings.keep_running:
                await self._connections.pop(name).close()
        if settings.folder and self._scratch:
            unpack(self._home / settings.folder, self._scratch)
        if settings.reset:
            await self._run_reset()

    async def _run_reset(self) -> None:
        settings = self._settings
        try:
            if not self._sole_user.is_locked:
                self._sole_user.acquire(timeout=0)
        except Timeout:
            raise FactoryError(
                f"Another process is using the servers of {self._home.name}, which hold one state. "
                "Wait for it, and train with launch.processes: 1."
            ) from None
        command = [expanded(each).replace(FOLDER, str(self._folder())) for each in settings.reset]
        try:
            process = await asyncio.create_subprocess_exec(
                *command,
                cwd=self._home,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
        except OSError as error:
            raise FactoryError(
                f"The reset command {settings.reset[0]} cannot run: {error.strerror}."
            ) from error
        try:
            output = (await asyncio.wait_for(process.communicate(), settings.timeout))[0]
        except TimeoutError:
            process.kill()
            output = b"it took longer than mcp.timeout"
        if await process.wait():
            said = settings.scrubbed(output.decode(errors="replace")).strip()[-300:]
            raise ServerUnavailableError(f"The reset command of {self._home.name} failed: {said}")

    async def close(self) -> None:
        while self._connections:
            await self._connections.popitem()[1].close()
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)
            self._scratch = None
        self._sole_user.release()


def list_once(servers: dict[str, Server]) -> list[ListedTool]:
    async def listing() -> list[ListedTool]:
        live = LiveServers(McpSettings.model_construct(servers=servers), Path.cwd())
        try:
            return await live.list_tools()
        finally:
            await live.close()

    return asyncio.run(listing())
