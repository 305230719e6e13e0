"""Relays JSON-RPC lines between clients and a server.

A line that no fault, guard or recovery has changed goes on as the very bytes that came in.
"""

import asyncio
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol

from reflex_factory.faults.kind import kind_named
from reflex_factory.protect.holds import HOLD_SECONDS, MOST_ANSWERED
from reflex_factory.protect.proxy.interception import Interception
from reflex_factory.protect.proxy.process_link import GRACE_SECONDS
from reflex_factory.protect.proxy.replies import CANCELLED, Json, as_line, error_line, parsed
from reflex_factory.protect.proxy.transcript import Transcript
from reflex_factory.protect.proxy.upstream import Trip

LIST_CHANGED = b'{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}\n'


class Link(Protocol):
    """The server's side."""

    async def open(self, receive: Callable[[bytes], None]) -> None: ...

    def send(self, line: bytes) -> None: ...

    async def ended(self) -> int:
        """Its exit status."""
        ...

    async def close(self) -> None: ...


class Front(Protocol):
    """The clients' side."""

    def send(self, line: bytes) -> None: ...

    async def serve(self, relay: "Relay") -> None: ...


def _is_tool_call(message: Json) -> bool:
    params = message.get("params")
    return (
        message.get("method") == "tools/call"
        and "id" in message
        and isinstance(params, dict)
        and isinstance(params.get("name"), str)
        and isinstance(params.get("arguments") or {}, dict)
    )


class Relay:
    def __init__(
        self,
        front: Front,
        link: Link,
        interception: Interception | None,
        transcript: Transcript | None,
    ) -> None:
        self._front, self._link = front, link
        self._interception, self._transcript = interception, transcript
        self._listings: set[str] = set()
        self._calls: dict[asyncio.Task[None], Trip] = {}
        self._answered: deque[Trip] = deque(maxlen=MOST_ANSWERED)

    def _record(self, sender: str, line: bytes, **notes: Any) -> None:
        if self._transcript and (message := parsed(line)):
            try:
                self._transcript.add(sender, message, **notes)
            except (OSError, RecursionError) as error:
                # The agent matters more than the record of it.
                print(f"A message was left out of the transcript: {error}", file=sys.stderr)

    def _to_client(self, line: bytes, **notes: Any) -> None:
        self._record("server", line, **notes)
        self._front.send(line)

    def abandon(self, request_id: object) -> None:
        """Its reply is still of use for a while, to answer a repeat with."""
        for task, trip in self._calls.items():
            if trip.request["id"] == request_id and not trip.abandoned:
                trip.abandoned = True
                asyncio.get_running_loop().call_later(HOLD_SECONDS, task.cancel)
                return
        for trip in reversed(self._answered):
            if trip.request["id"] == request_id:
                trip.abandoned = True
                return

    def from_client(self, line: bytes) -> None:
        self._record("client", line)
        message = parsed(line) if self._interception else {}
        if self._interception and _is_tool_call(message):
            trip = Trip(message, line)
            task = asyncio.create_task(self._answer(self._interception, trip))
            self._calls[task] = trip
            task.add_done_callback(lambda _: self._answered.append(self._calls.pop(task)))
            return
        if message.get("method") == "tools/list":
            self._listings.add(repr(message.get("id")))
        if message.get("method") == CANCELLED and isinstance(message.get("params"), dict):
            self.abandon(message["params"].get("requestId"))
        # After any call that came just before it, whose task has yet to start.
        asyncio.get_running_loop().call_soon(self._link.send, line)

    async def _answer(self, interception: Interception, trip: Trip) -> None:
        try:
            line, notes = await interception.answer(trip)
        except Exception as error:  # A reply of an unexpected shape must not hang the client.
            cause = f"reflex-factory proxy: {type(error).__name__}: {error}"
            line, notes = error_line(trip.request["id"], cause, -32603), {}
        self._to_client(line, **notes)
        if (fault := notes.get("fault")) and kind_named(fault["kind"]).changes_tools:
            self._to_client(LIST_CHANGED)

    def _from_server(self, line: bytes) -> None:
        message = parsed(line) if self._interception else {}
        key = None if "method" in message else repr(message.get("id"))
        if self._interception and key and self._interception.upstream.takes(key, line):
            return
        if self._interception and key in self._listings:
            self._listings.remove(key)
            with suppress(KeyError, TypeError, AttributeError):
                result = message["result"]
                if (tools := self._interception.listing(result["tools"])) != result["tools"]:
                    line = as_line(message | {"result": result | {"tools": tools}})
        self._to_client(line)

    async def _serve(self) -> None:
        await self._front.serve(self)
        if awaited := [task for task, trip in self._calls.items() if not trip.abandoned]:
            await asyncio.wait(awaited, timeout=GRACE_SECONDS)
        await asyncio.sleep(0)
        await self._link.close()

    async def run(self) -> int:
        """Returns the server's exit status."""
        await self._link.open(self._from_server)
        serving, ending = (
            asyncio.create_task(self._serve()),
            asyncio.create_task(self._link.ended()),
        )
        await asyncio.wait([serving, ending], return_when=asyncio.FIRST_COMPLETED)
        if serving.done():
            serving.result()
        return await ending
