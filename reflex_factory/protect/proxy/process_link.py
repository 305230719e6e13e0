"""The way to a server that speaks on its standard input and output."""

import asyncio
import shutil
from collections.abc import Callable

from reflex_factory.envs.mcp.settings import supervised
from reflex_factory.processes import stop_tree
from reflex_factory.protect.proxy.replies import LONGEST_LINE
from reflex_factory.schemas.errors import FactoryError

GRACE_SECONDS = 5


class ProcessLink:
    def __init__(self, command: list[str]) -> None:
        if (program := shutil.which(command[0])) is None:
            raise FactoryError(f"{command[0]} is not on PATH. Give the server's command after --.")
        self._command = [program, *command[1:]]

    async def open(self, receive: Callable[[bytes], None]) -> None:
        self._receive, pipe = receive, asyncio.subprocess.PIPE
        self._server = await asyncio.create_subprocess_exec(
            *supervised(*self._command),
            stdin=pipe,
            stdout=pipe,
            limit=LONGEST_LINE,
            start_new_session=True,
        )

    def send(self, line: bytes) -> None:
        assert self._server.stdin
        self._server.stdin.write(line)

    async def ended(self) -> int:
        assert self._server.stdout
        async for line in self._server.stdout:
            self._receive(line)
            # A reply that is being looked at must not be overtaken by the next line.
            await asyncio.sleep(0)
        status = await self._server.wait()
        return status if status >= 0 else 128 - status

    async def close(self) -> None:
        assert self._server.stdin
        self._server.stdin.close()
        await asyncio.sleep(GRACE_SECONDS)
        await asyncio.to_thread(stop_tree, self._server.pid, 0)
