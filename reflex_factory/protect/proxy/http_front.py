"""Takes clients by streamable HTTP, on loopback."""

import asyncio
import sys
from contextlib import suppress
from uuid import uuid4

import aiohttp
from aiohttp import web
from yarl import URL

from reflex_factory.protect.proxy.callers import Caller, current_caller
from reflex_factory.protect.proxy.http_link import LOOPBACK, RETURNED, SESSION, HttpLink
from reflex_factory.protect.proxy.relay import Relay
from reflex_factory.protect.proxy.replies import CANCELLED, Json, as_line, one_line, parsed
from reflex_factory.schemas.errors import FactoryError

OF_ONE_HOP = {"host", "origin", "connection", "keep-alive", "content-length", "content-encoding",
              "transfer-encoding", "accept-encoding", "upgrade", "te", "expect"}  # fmt: skip
LONGEST_BODY = 64 << 20
MOST_WAITING = 10_000


def _forwarded(request: web.Request) -> dict[str, str]:
    return {k.lower(): v for k, v in request.headers.items() if k.lower() not in OF_ONE_HOP}


def _progress_token(message: Json) -> object:
    with suppress(KeyError, TypeError, AttributeError):
        return (
            message["params"].get("_meta", {}).get("progressToken")
            or message["params"]["progressToken"]
        )
    return None


async def _stream(
    request: web.Request, caller: Caller, line: bytes | None = b""
) -> web.StreamResponse:
    response = web.StreamResponse(
        headers=caller.reply_headers | {"content-type": "text/event-stream"}
    )
    await response.prepare(request)
    while line is not None:
        if line:
            await response.write(b"event: message\ndata: " + line.rstrip(b"\r\n") + b"\n\n")
        line = await caller.lines.get()
    return response


class HttpFront:
    """All clients share one server. An id that another is using is swapped for a new one."""

    def __init__(self, port: int, link: HttpLink | None) -> None:
        self._port, self._link = port, link
        # By the id that the server sees. One that was given up stays, as its id is still taken.
        self._waiting: dict[str, tuple[object, Caller]] = {}
        self._connected: list[Caller] = []

    def send(self, line: bytes) -> None:
        if not (message := parsed(line)):
            return
        if "method" in message:
            if caller := current_caller.get() or self._hearer(message):
                caller.lines.put_nowait(line)
        elif waiting := self._waiting.pop(repr(message.get("id")), None):
            sent_as, caller = waiting
            own = caller.message["id"]
            caller.lines.put_nowait(line if sent_as == own else as_line(message | {"id": own}))
            caller.lines.put_nowait(None)

    def _hearer(self, message: Json) -> Caller | None:
        """A server on standard output does not say whom a notification is for."""
        token = _progress_token(message)
        asked = [
            each for each in self._connected if token and _progress_token(each.message) == token
        ]
        listeners = [each for each in self._connected if not each.message]
        return next(reversed(asked or listeners or self._connected), None)

    def _cancellation(self, caller: Caller, line: bytes) -> bytes:
        params = caller.message.get("params")
        wanted = (caller.headers.get(SESSION), isinstance(params, dict) and params.get("requestId"))
        for sent_as, each in reversed(self._waiting.values()):
            if params and (each.headers.get(SESSION), each.message["id"]) == wanted:
                each.lines.put_nowait(None)
                swapped = caller.message | {"params": params | {"requestId": sent_as}}
                return line if sent_as == wanted[1] else as_line(swapped)
        # On a shared process it could cancel another client's request.
        return line if self._link else b""

    async def _answered(
        self, request: web.Request, caller: Caller, line: bytes
    ) -> web.StreamResponse:
        sent_as = caller.message["id"]
        if repr(sent_as) in self._waiting:
            line = as_line(caller.message | {"id": (sent_as := uuid4().hex)})
        if len(self._waiting) >= MOST_WAITING:
            self._waiting.pop(next(iter(self._waiting)))[1].lines.put_nowait(None)
        self._waiting[repr(sent_as)] = sent_as, caller
        if caller.message["method"] == "initialize" and not self._link:
            caller.reply_headers[SESSION] = uuid4().hex
        self._relay.from_client(line)
        try:
            first = await caller.lines.get()
            if first is None or "method" in (reply := parsed(first)):
                return await _stream(request, caller, first)
        except (asyncio.CancelledError, ConnectionError):
            self._relay.abandon(sent_as)
            raise
        return web.Response(
            body=first.rstrip(b"\r\n"),
            status=caller.status if "error" in reply and caller.status >= 400 else 200,
            headers=caller.reply_headers,
            content_type="application/json",
        )

    async def _posted(self, request: web.Request, caller: Caller) -> web.StreamResponse:
        if not caller.message:
            raise web.HTTPBadRequest(text="Send one JSON-RPC message, as application/json.")
        line = one_line(await request.read())
        if "id" in caller.message and "method" in caller.message:
            return await self._answered(request, caller, line)
        if caller.message.get("method") != CANCELLED or (line := self._cancellation(caller, line)):
            self._relay.from_client(line)
        # The relay sends it at the loop's next turn.
        await asyncio.sleep(0)
        await asyncio.gather(*map(asyncio.shield, caller.posts))
        return web.Response(status=max(202, caller.status), headers=caller.reply_headers)

    async def _passed_on(self, request: web.Request, link: HttpLink) -> web.StreamResponse:
        try:
            theirs = await link.request(request.method, _forwarded(request))
        except aiohttp.ClientError:
            raise web.HTTPBadGateway from None
        async with theirs:
            kept = {
                n: theirs.headers[n] for n in (*RETURNED, "content-type") if n in theirs.headers
            }
            response = web.StreamResponse(status=theirs.status, headers=kept)
            await response.prepare(request)
            with suppress(aiohttp.ClientError):
                async for chunk in theirs.content.iter_any():
                    await response.write(chunk)
        return response

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        # A web page must not reach the tools through the user's browser.
        origin = URL(request.headers.get("origin", "http://localhost"))
        if request.url.host not in LOOPBACK or origin.host not in LOOPBACK:
            raise web.HTTPForbidden(text="The proxy serves loopback only.")
        if self._link and request.method in ("GET", "DELETE"):
            return await self._passed_on(request, self._link)
        if request.method not in ("GET", "POST"):
            raise web.HTTPMethodNotAllowed(request.method, ["GET", "POST"])
        is_json = request.method == "POST" and request.content_type == "application/json"
        caller = Caller(parsed(await request.read()) if is_json else {}, _forwarded(request))
        token = current_caller.set(caller)
        self._connected.append(caller)
        try:
            return await (_stream if request.method == "GET" else self._posted)(request, caller)
        finally:
            self._connected.remove(caller)
            current_caller.reset(token)

    async def serve(self, relay: Relay) -> None:
        self._relay = relay
        app = web.Application(client_max_size=LONGEST_BODY)
        app.router.add_route("*", "/mcp{slash:/?}", self._handle)
        runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=1, access_log=None)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", self._port).start()
            print(f"Serving at http://127.0.0.1:{self._port}/mcp", file=sys.stderr, flush=True)
            await asyncio.Event().wait()
        except OSError as error:
            raise FactoryError(f"Port {self._port} cannot be used. Choose another.") from error
        finally:
            await runner.cleanup()
