"""Takes one client, on standard input and output.

Threads do the reading and writing, since either may be a file, or a pipe that must stay blocking.
"""

import asyncio
import os
import threading
import time
from contextlib import suppress
from queue import SimpleQueue

from reflex_factory.protect.proxy.clients import Client, Head
from reflex_factory.protect.proxy.relay import DRAINING, Relay
from reflex_factory.protect.proxy.wire import as_line, error_message, is_request, json_value

MOST_UNWRITTEN_BYTES = 1 << 20


class StandardOutput:
    """The outlet to the client. A client that stops reading does not stop the event loop."""

    def __init__(self) -> None:
        self.is_open = True
        self._loop = asyncio.get_running_loop()
        self._lines: SimpleQueue[tuple[bytes, asyncio.Future[bool]]] = SimpleQueue()
        self._unwritten_bytes = 0
        self._last_write: asyncio.Future[bool] | None = None
        self._is_mid_line = False
        threading.Thread(target=self._write_all, daemon=True).start()

    def _write_all(self) -> None:
        # The loop has closed when the proxy is about to exit.
        with suppress(RuntimeError):
            while True:
                self._write(*self._lines.get())

    def _write(self, line: bytes, outcome: asyncio.Future[bool]) -> None:
        rest = memoryview(line)
        with suppress(OSError):
            while rest:
                rest = rest[os.write(1, rest) :]
        self._loop.call_soon_threadsafe(self._note_written, len(line), outcome, not rest)

    def _note_written(self, size: int, outcome: asyncio.Future[bool], is_whole: bool) -> None:
        self._unwritten_bytes -= size
        self.is_open &= is_whole
        outcome.set_result(is_whole)

    def send(self, line: bytes) -> None:
        # A server that dies can leave half a line, which would spoil the next one.
        if self._is_mid_line:
            line = b"\n" + line
        self._is_mid_line = not line.endswith(b"\n")
        self._unwritten_bytes += len(line)
        self._last_write = self._loop.create_future()
        self._lines.put((line, self._last_write))

    async def flush(self) -> bool:
        """Wait for all lines so far, and return whether the last was written."""
        return self._last_write is None or await asyncio.shield(self._last_write)

    async def wait_for_room(self) -> None:
        if self._unwritten_bytes > MOST_UNWRITTEN_BYTES:
            await self.flush()

    async def send_reply(self, line: bytes, head: Head) -> bool:
        self.send(line)
        return await self.flush()

    def end_request(self) -> None:
        """Do nothing, since all requests share this stream."""


async def serve_stdio(relay: Relay, client: Client, output: StandardOutput) -> None:
    """Relay the client's lines until it closes its input."""
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[tuple[bytes, float]] = asyncio.Queue()

    def read() -> None:
        # Not sys.stdin, whose lock a blocked thread would still hold at exit.
        with suppress(RuntimeError), open(0, "rb", closefd=False) as stream:
            for line in stream:
                loop.call_soon_threadsafe(lines.put_nowait, (line, time.time()))
            loop.call_soon_threadsafe(lines.put_nowait, (b"", 0.0))

    async def take(value: object, line: bytes, arrived: float) -> None:
        message = value if isinstance(value, dict) else {}
        if not is_request(message):
            await relay.pass_on(client, message, line, {})
        elif relay.is_draining:
            output.send(as_line(error_message(message["id"], DRAINING)))
        else:
            relay.start(client, message, line, {}, output, arrived)
            # The request must be on its way to the server before the next line overtakes it.
            await asyncio.sleep(0)

    threading.Thread(target=read, daemon=True).start()
    while True:
        line, arrived = await lines.get()
        if not line:
            return
        value = json_value(line)
        # A call inside a batch, as protocol 2025-03-26 allowed, must not slip past the handler.
        if relay.handler and isinstance(value, list) and _are_messages(value):
            for message in value:
                await take(message, as_line(message), arrived)
        else:
            await take(value, line, arrived)


def _are_messages(batch: list[object]) -> bool:
    return bool(batch) and all(isinstance(message, dict) for message in batch)
