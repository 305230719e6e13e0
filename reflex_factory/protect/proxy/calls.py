"""One request on its way to the server, and the link that carries it there."""

import asyncio
import json
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace

from reflex_factory.protect.proxy.clients import Client, Head, Outlet
from reflex_factory.protect.proxy.exchange import Delivery, Json, Reply
from reflex_factory.protect.proxy.wire import (
    CANCELLED,
    LISTEN,
    as_line,
    failure,
    own_id,
    rpc,
    value_at,
    with_member,
)

GRACE_SECONDS = 5
# How long a call may stay silent while its client has a question to answer.
QUESTION_SECONDS = 3600
TOKEN_PATH = ("params", "_meta", "progressToken")


class Call:
    """The server may see another id and progress token than the client chose."""

    def __init__(
        self,
        client: Client,
        request: Json,
        line: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        outlet: Outlet | None = None,
    ) -> None:
        """`line` is the client's own text of the request. `outlet` takes its progress."""
        self.client, self.request, self.outlet = client, request, outlet
        self.headers = headers or {}
        self.is_verbatim = line is not None
        self.line = line or as_line(request)
        self.sent_id = request["id"]
        self.sent_token = value_at(request, *TOKEN_PATH)
        self.head = Head()
        self.is_cancelled = False
        self.last_heard = time.monotonic()
        self.reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._swapped: dict[str, object] = {}

    @property
    def method(self) -> str:
        return str(self.request["method"])

    def _swap(self, *path: str) -> str:
        stand_in = own_id()
        self._swapped[stand_in] = value_at(self.request, *path)
        self.line = with_member(self.line, path, stand_in)
        return stand_in

    def swap_id(self) -> None:
        self.sent_id = self._swap("id")

    def swap_token(self) -> None:
        self.sent_token = self._swap(*TOKEN_PATH)

    def restored(self, line: bytes) -> bytes:
        """Return a line of the server's with the client's own id and progress token."""
        for stand_in, original in self._swapped.items():
            line = line.replace(f'"{stand_in}"'.encode(), json.dumps(original).encode())
        return line

    def cancellation(self, clients_line: bytes | None) -> bytes:
        """Return the notification that cancels this call, in the client's words if it sent any."""
        if clients_line is None:
            return as_line(rpc(method=CANCELLED, params={"requestId": self.sent_id}))
        if self.sent_id == self.request["id"]:
            return clients_line
        return with_member(clients_line, ("params", "requestId"), self.sent_id)

    def finish(self, reply: Reply) -> None:
        if not self.reply.done():
            message = reply.message | {"id": self.request["id"]}
            line = reply.line and self.restored(reply.line)
            self.reply.set_result(replace(reply, message=message, line=line))

    def fail(self, delivery: Delivery, text: str) -> None:
        self.finish(failure(self.request, delivery, text))


class Link(ABC):
    """The server's side of the proxy."""

    # Identity that the server gets whoever calls: headers of ours, or the variables it inherits.
    proofs: Mapping[str, str] = {}

    def __init__(self, silence_seconds: float) -> None:
        self._silence_seconds = silence_seconds
        self._timers: dict[Call, asyncio.TimerHandle] = {}
        self._refusal: str | None = None

    async def complete(self, call: Call) -> Reply:
        """Send the call and return its reply, or what stands in for one."""
        if self._refusal:
            return failure(call.request, "not_sent", self._refusal)
        self._watch(call, self._silence_seconds)
        try:
            self._start(call)
            return await call.reply
        except asyncio.CancelledError:
            self.cancel(call)
            raise
        finally:
            self._timers.pop(call).cancel()
            self._forget(call)

    def _watch(self, call: Call, seconds: float) -> None:
        self._timers[call] = asyncio.get_running_loop().call_later(seconds, self._check, call)

    def _check(self, call: Call) -> None:
        """Give the call up if nothing has been heard of it for too long."""
        client, limit = call.client, self._silence_seconds
        is_asking = client.open_questions and not call.is_cancelled
        deadline = max(
            call.last_heard + limit,
            client.last_question + (QUESTION_SECONDS if is_asking else limit),
        )
        if (left := deadline - time.monotonic()) > 0:
            self._watch(call, min(left, limit))
        elif call.method != LISTEN:
            self.cancel(call)
            call.fail("lost", f"No reply or progress came in {limit:g} s. The call may have run.")

    def cancel(self, call: Call, clients_line: bytes | None = None) -> None:
        """Tell the server to stop. A reply that it sends all the same still ends the call."""
        if call.is_cancelled:
            return
        call.is_cancelled = True
        # The protocol does not allow a handshake to be cancelled.
        if call.method != "initialize":
            self._cancel(call, call.cancellation(clients_line))
        if call.method == LISTEN:
            call.fail("lost", "The subscription was cancelled.")

    def stop_calls(self, cause: str) -> None:
        """End the calls in flight as lost, and send no more."""
        self._refusal = self._refusal or f"{cause} The request was not sent."
        for call in list(self._timers):
            self.cancel(call)
            call.fail("lost", f"No reply: {cause} The call may have run.")

    @abstractmethod
    async def open(self) -> None: ...

    @abstractmethod
    def _start(self, call: Call) -> None: ...

    @abstractmethod
    def _cancel(self, call: Call, notification: bytes) -> None: ...

    @abstractmethod
    def _forget(self, call: Call) -> None: ...

    @abstractmethod
    async def pass_on(
        self, client: Client, message: Json, line: bytes, headers: Mapping[str, str]
    ) -> Head:
        """Send a line that gets no reply: a notification, or the answer to a question."""

    @abstractmethod
    async def ended(self) -> int:
        """Wait until the server has ended or the link is closed, and return the exit status."""

    @abstractmethod
    async def close(self) -> None: ...

    def own_answer(self, client: Client, request: Json) -> Json | None:
        """Return the reply to a client's request that must not reach the server."""
        return None

    def shown_reply(self, client: Client, request: Json, reply: Reply) -> Reply:
        """Return the reply as this client may see it."""
        return reply

    async def listen(self, client: Client, headers: Mapping[str, str]) -> Head:
        """Start to pass on what the server says to this client outside any request."""
        return Head()

    async def end_session(self, client: Client, headers: Mapping[str, str] | None) -> Head:
        """Forget a client. With `headers`, it has asked for that, and the server is told."""
        return Head()
