"""Carries lines to an HTTP client, as one JSON body or as server-sent events."""

import asyncio
from collections import deque
from collections.abc import Callable

from aiohttp import web

from reflex_factory.protect.proxy.clients import Head
from reflex_factory.protect.proxy.event_streams import EVENT_STREAM
from reflex_factory.protect.proxy.wire import CHUNK_BYTES

# A shared server cannot wait for one slow client, so past this its oldest notifications go.
MOST_QUEUED_BYTES = 16 << 20
# What is kept for a session that is not listening, and may never come back.
MOST_KEPT_BYTES = 16 << 10


def _length_without_break(line: bytes) -> int:
    return len(line) - len(line[-2:]) + len(line[-2:].rstrip(b"\r\n"))


async def _write(response: web.StreamResponse, line: bytes, before: bytes, after: bytes) -> None:
    """Write a line without its line break. A long one goes in pieces, so that it is not copied."""
    end = _length_without_break(line)
    for start in range(0, end, CHUNK_BYTES):
        stop = min(start + CHUNK_BYTES, end)
        piece = line[start:stop].replace(b"\r", b" ")
        await response.write((b"" if start else before) + piece + (after if stop == end else b""))


class HttpOutlet:
    """The response to one POST, or the stream that a session opens with GET."""

    def __init__(self, *, is_open: bool) -> None:
        self.is_open = is_open
        self._lines: deque[bytes] = deque()
        self._queued_bytes = 0
        self._reply: tuple[bytes, Head] | None = None
        self._is_ended = False
        self._news, self._room = asyncio.Event(), asyncio.Event()
        self._written: asyncio.Future[bool] = asyncio.get_running_loop().create_future()

    def send(self, line: bytes) -> None:
        limit = MOST_QUEUED_BYTES if self.is_open else MOST_KEPT_BYTES
        while self._queued_bytes > limit:
            self._queued_bytes -= len(self._lines.popleft())
        self._lines.append(line)
        self._queued_bytes += len(line)
        self._news.set()

    def take_over(self, earlier: "HttpOutlet") -> None:
        """End an earlier stream of the same session, and send what it has not."""
        earlier.end_request()
        while earlier._lines:
            self.send(earlier._lines.popleft())
        earlier._queued_bytes = 0

    async def wait_for_room(self) -> None:
        while self.is_open and self._queued_bytes > CHUNK_BYTES:
            self._room.clear()
            await self._room.wait()

    async def send_reply(self, line: bytes, head: Head) -> bool:
        if self._is_ended:
            return False
        self._reply, self.is_open = (line, head), False
        self._news.set()
        return await asyncio.shield(self._written)

    def end_request(self) -> None:
        self._is_ended, self.is_open = True, False
        self._news.set()
        self._room.set()

    async def _wait_for_news(self) -> None:
        while not (self._lines or self._reply or self._is_ended):
            self._news.clear()
            await self._news.wait()

    async def respond(
        self,
        request: web.Request,
        more_headers: Callable[[bytes | None], dict[str, str]] = lambda _: {},
    ) -> web.StreamResponse:
        """Write the response. `more_headers` gets the reply, if that is the first thing to go."""
        response, is_written = web.StreamResponse(), False
        try:
            if request.method == "POST":
                await self._wait_for_news()
            if self._reply and not self._lines:
                line, head = self._reply
                response.set_status(head.status)
                response.headers.update({**head.headers, **more_headers(line)})
                response.content_type = "application/json"
                response.content_length = _length_without_break(line)
                await response.prepare(request)
                await _write(response, line, b"", b"")
            else:
                response.headers.update({"cache-control": "no-cache", **more_headers(None)})
                response.content_type = EVENT_STREAM
                await response.prepare(request)
                await self._stream(response)
            await response.write_eof()
            is_written = self._reply is not None
        except ConnectionError:
            pass
        finally:
            self._reply = None
            self.end_request()
            self._written.set_result(is_written)
        return response

    async def _stream(self, response: web.StreamResponse) -> None:
        """Write queued messages as server-sent events, and then the reply."""
        while True:
            await self._wait_for_news()
            if not self._lines:
                break
            self._queued_bytes -= len(line := self._lines.popleft())
            self._room.set()
            await _write(response, line, b"event: message\ndata: ", b"\n\n")
        if self._reply:
            await _write(response, self._reply[0], b"event: message\ndata: ", b"\n\n")

    @property
    def has_replied(self) -> bool:
        return self._written.done() and self._written.result()
