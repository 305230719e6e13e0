"""What the proxy's transports offer to the handlers that work on a client's request."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from reflex_factory.protect.caller import Caller

Json = dict[str, Any]
# answered: the server sent this JSON-RPC reply.
# not_sent: it provably never took the request. No connection was made, or HTTP itself refused.
# lost: anything else, such as a dropped connection, a 5xx or a reply that cannot be parsed.
Delivery = Literal["answered", "not_sent", "lost"]


@dataclass(frozen=True)
class Reply:
    """A JSON-RPC reply. Where the server gave none, it is an error that says what happened."""

    message: Json
    # The server's own bytes, which reach the client unchanged. None if it was made here.
    line: bytes | None = None
    delivery: Delivery = "answered"
    # The seconds that an HTTP Retry-After header asked for.
    retry_after: float | None = None


class Exchange(Protocol):
    """One request of one client, from its arrival until it has been answered."""

    @property
    def request(self) -> Json: ...

    @property
    def caller(self) -> Caller: ...

    @property
    def arrived(self) -> float:
        """Return the Unix time at which the request was read, before it waited in any queue."""
        ...

    @property
    def capabilities(self) -> Json:
        """Return what the client declared, in its handshake or in this request's `_meta`."""
        ...

    @property
    def cancelled(self) -> asyncio.Event:
        """Return an event that is set when the client cancels or goes away.

        The handler is not interrupted. The server is told to cancel a forwarded request, unless
        the client only lost its connection in a session, which the protocol says is no cancelling.
        """
        ...

    async def forward(self, params: Json | None = None) -> Reply:
        """Send the request to the server, with other `params` if given, and return the reply.

        It may be called again, and never raises for a failure of the server. After the client has
        cancelled, it sends nothing, and returns as soon as no reply can come any more: for a
        process, that is when the call has been silent for too long. If the task that awaits it is
        cancelled, the server is told to cancel.
        """
        ...

    async def ask_server(self, method: str, params: Json) -> Reply:
        """Send a request of our own, with this client's session, credentials and protocol version.

        It works after the client has been answered too.
        """
        ...

    async def ask_client(self, method: str, params: Json) -> Json | None:
        """Put a request, such as an elicitation, to this client alone, and return its result.

        Returns None if the client cannot be asked, answers with an error or goes away.
        """
        ...

    def notify_clients(self, method: str) -> None:
        """Send a notification to every listening client, after this exchange's reply."""
        ...

    def add_notes(self, notes: Json) -> None:
        """Add fields to the transcript's line for this exchange's reply."""
        ...

    def on_delivery(self, callback: Callable[[bool], None]) -> None:
        """Call `callback` with whether the reply was written to a client that still wanted it.

        A cancellation can cross the reply on its way. The callback then gets False after True.
        """
        ...


class Handler(Protocol):
    """Answers some of the clients' requests. Everything else passes through unchanged."""

    @property
    def methods(self) -> Collection[str]: ...

    async def handle(self, exchange: Exchange) -> Reply:
        """Return the reply for the client. The transport gives it the request's id."""
        ...

    def tools_changed(self) -> None:
        """Forget the server's tools: it has said that they changed, or it has restarted."""
        ...

    async def close(self) -> None:
        """Finish any background work, before the proxy exits."""
        ...
