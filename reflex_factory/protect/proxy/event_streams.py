"""Reads the messages of an HTTP response, be it one JSON body or server-sent events."""

from collections.abc import AsyncIterator

import aiohttp

from reflex_factory.protect.proxy.wire import parsed, read_lines

EVENT_STREAM = "text/event-stream"


async def _json_bodies(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    """Yield the body. Some servers stream notifications ahead of it, one on each line."""
    lines: list[bytes] = []
    async for line in read_lines(response.content.read):
        if not lines and b'"method"' in line[:200] and "method" in parsed(line):
            yield line
        else:
            lines.append(line)
    yield b"".join(lines)


class EventReader:
    """Remembers where a stream stopped, so that another response can take it up from there."""

    def __init__(self) -> None:
        self.last_event_id: str | None = None
        self.retry_seconds = 1.0

    @property
    def resumption(self) -> dict[str, str]:
        """Return the header that asks for what came after the last event."""
        return {"last-event-id": self.last_event_id} if self.last_event_id else {}

    async def bodies(self, response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
        """Yield the text of each message, as soon as it is whole."""
        if response.content_type != EVENT_STREAM:
            async for body in _json_bodies(response):
                yield body
            return
        data: list[bytes] = []
        event_id, is_message = self.last_event_id, True
        async for line in read_lines(response.content.read):
            name, _, value = line.rstrip(b"\r\n").partition(b":")
            value = value.removeprefix(b" ")
            if name == b"data":
                data.append(value)
            elif name == b"id":
                event_id = value.decode(errors="replace")
            elif name == b"event":
                is_message = value in (b"", b"message")
            elif name == b"retry" and value.isdigit():
                self.retry_seconds = int(value) / 1000
            elif not line.strip():
                # An event counts only once it is whole, or a resumed stream would skip it.
                self.last_event_id = event_id
                if is_message and any(data):
                    yield b"\n".join(data)
                data, is_message = [], True
