"""One request of a client's, from its arrival until its reply has been written."""

import asyncio
import sys
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from reflex_factory.protect.caller import Caller
from reflex_factory.protect.proxy.calls import Call
from reflex_factory.protect.proxy.clients import Client, Head, Outlet, can_answer
from reflex_factory.protect.proxy.exchange import Handler, Json, Reply
from reflex_factory.protect.proxy.identity import caller_of, identity_headers
from reflex_factory.protect.proxy.wire import (
    CANCELLED,
    CAPABILITIES_KEY,
    INTERNAL_ERROR,
    META_PREFIX,
    STATUS_OF_ERROR,
    VERSION_KEY,
    as_line,
    error_message,
    failure,
    is_stateless,
    own_id,
    rpc,
    value_at,
)
from reflex_factory.store.secrets import without_keys

if TYPE_CHECKING:
    from reflex_factory.protect.proxy.relay import Relay

ENVELOPE_KEYS = (VERSION_KEY, CAPABILITIES_KEY, f"{META_PREFIX}clientInfo")


def report_failure(error: BaseException) -> str:
    """Print an error of the proxy's own, and return the same words for the client."""
    text = without_keys(f"reflex-factory proxy: {type(error).__name__}: {error}")
    print(text, file=sys.stderr)
    return text


def tell_delivery(callbacks: list[Callable[[bool], None]], *, delivered: bool) -> None:
    for callback in callbacks:
        try:
            callback(delivered)
        except Exception as error:  # One handler's fault must not stop the others.
            report_failure(error)


class ClientExchange:
    """Implements `Exchange`, which documents the methods that handlers call."""

    def __init__(
        self,
        relay: "Relay",
        client: Client,
        request: Json,
        line: bytes,
        headers: Mapping[str, str],
        outlet: Outlet,
        arrived: float,
    ) -> None:
        self._relay, self._link = relay, relay.link
        self.client, self.request, self.arrived, self.outlet = client, request, arrived, outlet
        self._line, self._headers = line, headers
        self.cancelled = asyncio.Event()
        self.delivery_callbacks: list[Callable[[bool], None]] = []
        self.announcements: list[str] = []
        self._forwarded: set[Call] = set()
        self._has_forwarded = self._is_over = False
        self._head = Head()
        self._notes: Json = {}
        self._questions: set[asyncio.Future[Json]] = set()

    @cached_property
    def caller(self) -> Caller:
        proofs = {**identity_headers(self._headers), **self._link.proofs}
        has_own_state = self.client.is_http and self.client.server_session is not None
        return caller_of(self.client.id, proofs, has_own_state=has_own_state)

    def has_identity(self, headers: Mapping[str, str]) -> bool:
        """Return whether other headers show the same identity as this request's."""
        return identity_headers(headers) == identity_headers(self._headers)

    @property
    def capabilities(self) -> Json:
        declared = value_at(self.request, "params", "_meta", CAPABILITIES_KEY)
        return declared if isinstance(declared, dict) else self.client.capabilities

    async def forward(self, params: Json | None = None) -> Reply:
        if self.cancelled.is_set():
            return failure(self.request, "not_sent", "The client cancelled before it was sent.")
        if params is None or params == self.request.get("params"):
            call = Call(self.client, self.request, self._line, self._headers, self.outlet)
        else:
            changed = self.request | {"params": params}
            call = Call(self.client, changed, None, self._headers, self.outlet)
        # An id may be used only once in a session.
        if self._has_forwarded:
            call.swap_id()
        self._has_forwarded = True
        self._forwarded.add(call)
        try:
            return await self._link.complete(call)
        finally:
            self._forwarded.discard(call)
            self._head = call.head

    async def ask_server(self, method: str, params: Json) -> Reply:
        if is_stateless(self.request):
            meta = self.request["params"]["_meta"]
            envelope = {key: meta[key] for key in ENVELOPE_KEYS if key in meta}
            params = params | {"_meta": envelope | params.get("_meta", {})}
        request = rpc(id=own_id(), method=method, params=params)
        # An Idempotency-Key header names the client's request, and not this one.
        headers = {name: text for name, text in self._headers.items() if "idempoten" not in name}
        call = Call(self.client, request, None, headers)
        reply = await self._link.complete(call)
        if call.head.status == 401 and not self._has_forwarded:
            self._head = call.head
        return reply

    async def ask_client(self, method: str, params: Json) -> Json | None:
        client = self.client
        is_reachable = self.outlet.is_open or (client.outlet and client.outlet.is_open)
        if self.cancelled.is_set() or is_stateless(self.request) or not is_reachable:
            return None
        if not can_answer(self.capabilities, method):
            return None
        question = rpc(id=own_id(), method=method, params=params)
        answer: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self._relay.own_questions[question["id"]] = client, answer
        self._questions.add(answer)
        client.tell(question, as_line(question), self.outlet)
        try:
            result = (await answer).get("result")
        except asyncio.CancelledError:
            withdrawal = rpc(method=CANCELLED, params={"requestId": question["id"]})
            client.tell(withdrawal, as_line(withdrawal), self.outlet)
            raise
        finally:
            del self._relay.own_questions[question["id"]]
            self._questions.discard(answer)
            client.close_question(question["id"])
        return result if isinstance(result, dict) else None

    def notify_clients(self, method: str) -> None:
        if self._is_over:
            self._relay.announce(method)
        else:
            self.announcements.append(method)

    def add_notes(self, notes: Json) -> None:
        self._notes |= notes

    def on_delivery(self, callback: Callable[[bool], None]) -> None:
        self.delivery_callbacks.append(callback)

    def drop_questions(self) -> None:
        """Stop waiting for answers that the client can no longer give."""
        for answer in self._questions:
            if not answer.done():
                answer.set_result({})

    def abandon(self) -> None:
        """Note that the reply can no longer reach the client. The server goes on working."""
        self.cancelled.set()
        self.drop_questions()

    def cancel(self, clients_line: bytes | None = None) -> None:
        """Note that the client has cancelled, and tell the server."""
        self.abandon()
        self.outlet.end_request()
        for call in list(self._forwarded):
            self._link.cancel(call, clients_line)

    async def _reply(self, handler: Handler | None) -> Reply:
        try:
            if answer := self._link.own_answer(self.client, self.request):
                return Reply(answer)
            reply = await (handler.handle(self) if handler else self.forward())
            reply = self._link.shown_reply(self.client, self.request, reply)
            if reply.line and repr(reply.message.get("id")) == repr(self.request["id"]):
                return reply
            message = reply.message | {"id": self.request["id"]}
            return Reply(message, as_line(message), reply.delivery)
        except (Exception, asyncio.CancelledError) as error:  # The client must get a reply.
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            message = error_message(self.request["id"], report_failure(error), INTERNAL_ERROR)
            return Reply(message, delivery="lost")

    def _head_for(self, message: Json) -> Head:
        """Return the HTTP status for the reply. A demand to sign in outlasts any handler."""
        head = self._head
        is_challenge = head.status == 401 or "www-authenticate" in head.headers
        if head.status >= 400 and (is_challenge or "error" in message):
            return head
        code = value_at(message, "error", "code")
        if is_stateless(self.request) and isinstance(code, int):
            return Head(STATUS_OF_ERROR.get(code, 200))
        return Head()

    async def answer(self, handler: Handler | None) -> bool:
        """Work out the reply, write it, and return whether it reached a client that wanted it."""
        try:
            reply = await self._reply(handler)
            is_wanted = not self.cancelled.is_set()
            is_unheard = not is_wanted or self._relay.has_nobody_left
            if is_unheard and reply.delivery != "answered":
                return False
            self.client.record("server", reply.message, self._notes)
            line, head = reply.line or as_line(reply.message), self._head_for(reply.message)
            # The parsed copy of a large reply need not wait for a slow client.
            del reply
            return await self.outlet.send_reply(line, head) and not self.cancelled.is_set()
        finally:
            self._is_over = True
