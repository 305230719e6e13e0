"""Takes one client, on standard input and output.

Both stay blocking, since other processes may share them. What could block is left to a thread.
"""

import asyncio
import os
import select
import threading
import time
from contextlib import suppress
from queue import SimpleQueue

from reflex_factory.protect.proxy.clients import Client, Head
from reflex_factory.protect.proxy.relay import DRAINING, Relay
from reflex_factory.protect.proxy.wire import (
    as_line,
    error_message,
    is_request,
    json_value,
    read_lines,
)

MOST_UNWRITTEN_BYTES = 1 << 20
READ_BYTES = 1 << 16


def _fits_at_once(line: bytes) -> bool:
    """Return whether standard output would take this line without blocking."""
    if os.name != "posix" or len(line) > select.PIPE_BUF:
        return False
    return bool(select.select([], [1], [], 0)[1])


def _write(line: bytes) -> bool:
    """Write to standard output, and return False if the client has gone."""
    rest = memoryview(line)
    with suppress(OSError):
        while rest:
            try:
                rest = rest[os.write(1, rest) :]
            except BlockingIOError:
                select.select([], [1], [])
    return not rest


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
        """Write queued lines on a thread of their own, so that a slow client blocks nothing."""
        # The loop has closed when the proxy is about to exit.
        with suppress(RuntimeError):
            while True:
                line, outcome = self._lines.get()
                self._loop.call_soon_threadsafe(
                    self._note_written, len(line), outcome, _write(line)
                )
                del line

    def _note_written(self, size: int, outcome: asyncio.Future[bool], is_whole: bool) -> None:
        self._unwritten_bytes -= size
        self.is_open &= is_whole
        outcome.set_result(is_whole)

    def send(self, line: bytes) -> None:
        # A server that dies can leave half a line, which would spoil the next one.
        if self._is_mid_line:
            line = b"\n" + line
        self._is_mid_line = not line.endswith(b"\n")
        is_next = self._unwritten_bytes == 0
        self._unwritten_bytes += len(line)
        self._last_write = self._loop.create_future()
        # On a busy machine, waking the thread costs more than all else that a call takes here.
        if is_next and _fits_at_once(line):
            self._note_written(len(line), self._last_write, _write(line))
        else:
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


class StandardInput:
    """Reads without pause, so that each line's time of arrival is known."""

    def __init__(self) -> None:
        self.arrived = 0.0
        self._loop = asyncio.get_running_loop()
        self._chunks: asyncio.Queue[tuple[bytes, float]] = asyncio.Queue()
        try:
            self._loop.add_reader(0, self._read_ready)
        except (OSError, NotImplementedError):
            # The loop cannot watch a file, nor any standard input on Windows.
            threading.Thread(target=self._read_all, daemon=True).start()

    def _read_ready(self) -> None:
        self._chunks.put_nowait((chunk := _read_chunk(), time.time()))
        if not chunk:
            self._loop.remove_reader(0)

    def _read_all(self) -> None:
        with suppress(RuntimeError):
            while chunk := _read_chunk():
                self._loop.call_soon_threadsafe(self._chunks.put_nowait, (chunk, time.time()))
            self._loop.call_soon_threadsafe(self._chunks.put_nowait, (b"", 0.0))

    async def read(self, _: int) -> bytes:
        chunk, arrived = await self._chunks.get()
        self.arrived = arrived or self.arrived
        return chunk


def _read_chunk() -> bytes:
    """Return what has come, or nothing if the client has closed or broken its end."""
    try:
        return os.read(0, READ_BYTES)
    except OSError:
        return b""


async def serve_stdio(relay: Relay, client: Client, output: StandardOutput) -> None:
    """Relay the client's lines until it closes its input."""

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

    source = StandardInput()
    async for line in read_lines(source.read):
        value = json_value(line)
        # A call inside a batch, as protocol 2025-03-26 allowed, must not slip past the handler.
        if relay.handler and isinstance(value, list) and _are_messages(value):
            for message in value:
                await take(message, as_line(message), source.arrived)
        else:
            await take(value, line, source.arrived)


def _are_messages(batch: list[object]) -> bool:
    return bool(batch) and all(isinstance(message, dict) for message in batch)
