"""Takes clients by streamable HTTP, on loopback."""

import sys
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING
from uuid import uuid4
from weakref import WeakKeyDictionary

from aiohttp import web

from reflex_factory.protect.proxy.clients import Client, Head
from reflex_factory.protect.proxy.event_streams import EVENT_STREAM
from reflex_factory.protect.proxy.exchange import Json
from reflex_factory.protect.proxy.http_outlet import HttpOutlet
from reflex_factory.protect.proxy.identity import identity_headers
from reflex_factory.protect.proxy.mirrored_headers import SESSION_HEADER, refusal_of
from reflex_factory.protect.proxy.relay import DRAINING, Relay
from reflex_factory.protect.proxy.status import (
    LOOPBACK_ONLY,
    PATHS,
    PLAIN_TEXT,
    Status,
    is_local,
    port_in_use,
)
from reflex_factory.protect.proxy.wire import (
    OWN_PREFIX,
    STATUS_OF_ERROR,
    error_message,
    is_request,
    is_stateless,
    one_line,
    own_id,
    parsed,
)
from reflex_factory.store.hashing import digest

if TYPE_CHECKING:
    from reflex_factory.protect.proxy.transcript import Transcript

NOT_FORWARDED = {"host", "origin", "connection", "keep-alive", "content-length", "content-encoding",
                 "transfer-encoding", "accept-encoding", "upgrade", "te", "expect", "last-event-id",
                 "proxy-authorization", SESSION_HEADER}  # fmt: skip
LONGEST_BODY = 64 << 20
MOST_SESSIONS = 2000


def _forwarded(request: web.Request) -> dict[str, str]:
    headers = request.headers
    return {
        name: ("; " if name == "cookie" else ", ").join(headers.getall(name))
        for name in map(str.lower, headers)
        if name not in NOT_FORWARDED
    }


def _bare(head: Head, success: int) -> web.Response:
    return web.Response(status=head.status if head.status >= 400 else success, headers=head.headers)


class HttpFront:
    """Takes clients by streamable HTTP on loopback, and keeps their sessions."""

    def __init__(
        self, relay: Relay, status: Status, transcript: "Transcript | None", *, has_url: bool
    ) -> None:
        """With `has_url`, the server keeps sessions of its own, which outlive the proxy."""
        self._relay, self._status, self._transcript = relay, status, transcript
        self._has_url = has_url
        self._sessions = relay.sessions
        self._connections: WeakKeyDictionary[object, str] = WeakKeyDictionary()

    def _new_session(self) -> Client:
        return Client(HttpOutlet(is_open=False), self._transcript, is_http=True)

    def _origin(self, request: web.Request, headers: Mapping[str, str]) -> str:
        """Return what ties requests with no session: their credential, or else their connection."""
        if identity := identity_headers(headers):
            return digest(identity)
        return self._connections.setdefault(request.transport or self, uuid4().hex)

    def _session(self, request: web.Request) -> Client | None:
        """Return the client whose session the request names, or None if it names none."""
        if (name := request.headers.get(SESSION_HEADER)) is None:
            return None
        if (client := self._sessions.get(name)) is None:
            if not self._has_url:
                raise web.HTTPNotFound(text="No such session. Send initialize again.")
            # It was opened before the proxy restarted, and the server says whether it still holds.
            client = self._sessions[name] = self._new_session()
            client.server_session = None if name.startswith(OWN_PREFIX) else name
        return client

    def _sender(self, request: web.Request, message: Json, headers: Mapping[str, str]) -> Client:
        if message.get("method") == "initialize" and is_request(message):
            return self._new_session()
        if not is_stateless(message) and (client := self._session(request)):
            return client
        origin = self._origin(request, headers)
        return Client(None, self._transcript, is_http=True, has_session=False, origin=origin)

    async def _end_idlest_sessions(self) -> None:
        if len(self._sessions) <= MOST_SESSIONS:
            return
        idle = [
            (client.last_active, name)
            for name, client in self._sessions.items()
            if not (client.request_outlets or (client.outlet and client.outlet.is_open))
        ]
        for _, name in sorted(idle)[: MOST_SESSIONS // 10]:
            if client := self._sessions.pop(name, None):
                await self._relay.link.end_session(client, None)

    async def _post(self, request: web.Request) -> web.StreamResponse:
        """Take one JSON-RPC message from a client."""
        body = await request.read() if request.content_type == "application/json" else b""
        arrived, headers = time.time(), _forwarded(request)
        if not (message := parsed(body)):
            raise web.HTTPBadRequest(text="Send one JSON-RPC message, as application/json.")
        await self._end_idlest_sessions()
        if is_request(message) and self._relay.is_draining:
            draining = error_message(message["id"], DRAINING)
            return web.json_response(draining, status=503, headers={"retry-after": "1"})
        if is_request(message) and not self._has_url and (refusal := refusal_of(message, headers)):
            status = STATUS_OF_ERROR.get(refusal["error"]["code"], 400)
            return web.json_response(refusal, status=status)
        client = self._sender(request, message, headers)
        if is_request(message):
            return await self._answer(request, client, message, one_line(body), headers, arrived)
        return _bare(await self._relay.pass_on(client, message, one_line(body), headers), 202)

    async def _answer(
        self,
        request: web.Request,
        client: Client,
        message: Json,
        line: bytes,
        headers: Mapping[str, str],
        arrived: float,
    ) -> web.StreamResponse:
        """Start work on a client's request, and stream what comes of it as the response."""
        name = None

        def session_header(reply: bytes | None) -> dict[str, str]:
            nonlocal name
            if message["method"] != "initialize" or (reply and "result" not in parsed(reply)):
                return {}
            # The server's own id is kept, so that the session outlasts a restart of the proxy.
            name = client.server_session
            if name is None or name in self._sessions:
                name = own_id()
            self._sessions[name] = client
            return {SESSION_HEADER: name}

        accepted = headers.get("accept", "*/*")
        outlet = HttpOutlet(is_open=EVENT_STREAM in accepted or "*/*" in accepted)
        exchange = self._relay.start(client, message, line, headers, outlet, arrived)
        try:
            return await outlet.respond(request, session_header)
        finally:
            # In a session a broken connection does not cancel, as the protocol of the time says.
            if not outlet.has_replied and client.has_session:
                exchange.abandon()
            elif not outlet.has_replied:
                exchange.cancel()
            if message["method"] == "initialize" and name is None:
                await self._relay.link.end_session(client, None)

    async def _listen(self, request: web.Request) -> web.StreamResponse:
        """Open the stream on which a session gets the server's own messages."""
        if (client := self._session(request)) is None:
            raise web.HTTPMethodNotAllowed("GET", ["POST"])
        head = await self._relay.link.listen(client, _forwarded(request))
        if head.status != 200:
            return _bare(head, 200)
        assert isinstance(client.outlet, HttpOutlet)
        outlet = HttpOutlet(is_open=True)
        outlet.take_over(client.outlet)
        client.outlet = outlet
        try:
            return await outlet.respond(request)
        finally:
            client.last_active = time.monotonic()

    async def _end_session(self, request: web.Request) -> web.StreamResponse:
        if (client := self._session(request)) is None:
            raise web.HTTPMethodNotAllowed("DELETE", ["POST"])
        head = await self._relay.link.end_session(client, _forwarded(request))
        if head.status not in (401, 403):
            self._sessions.pop(request.headers[SESSION_HEADER], None)
            for exchange in self._relay.exchanges_of(client):
                exchange.cancel()
            if client.outlet:
                client.outlet.end_request()
        return _bare(head, 200)

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        """Refuse requests from elsewhere than this machine, and route the rest by their verb."""
        if not is_local(request.host, request.headers.get("origin")):
            raise web.HTTPForbidden(text=LOOPBACK_ONLY)
        if request.path in PATHS:
            status, text = self._status.page(request.path)
            return web.Response(status=status, text=text, headers={"content-type": PLAIN_TEXT})
        verbs = {"POST": self._post, "GET": self._listen, "DELETE": self._end_session}
        if request.method not in verbs:
            raise web.HTTPMethodNotAllowed(request.method, list(verbs))
        return await verbs[request.method](request)

    async def open(self, port: int) -> None:
        app = web.Application(client_max_size=LONGEST_BODY)
        app.router.add_route("*", "/mcp{slash:/?}", self._handle)
        for path in PATHS:
            app.router.add_get(path, self._handle)
        self._runner = web.AppRunner(
            app, handler_cancellation=True, shutdown_timeout=1, access_log=None
        )
        await self._runner.setup()
        try:
            await web.TCPSite(self._runner, "127.0.0.1", port).start()
        except OSError as error:
            await self._runner.cleanup()
            raise port_in_use(port) from error
        print(f"Serving at http://127.0.0.1:{port}/mcp", file=sys.stderr, flush=True)

    async def close(self) -> None:
        for client in self._sessions.values():
            if client.outlet:
                client.outlet.end_request()
        await self._runner.cleanup()
