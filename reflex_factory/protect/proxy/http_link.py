"""The way to a server behind a URL, by streamable HTTP. Each client has its own session there."""

import asyncio
import re
import time
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from typing import Any

import aiohttp

from reflex_factory.protect.proxy.calls import GRACE_SECONDS, Call, Link
from reflex_factory.protect.proxy.clients import Client, Head
from reflex_factory.protect.proxy.event_streams import EVENT_STREAM, EventReader
from reflex_factory.protect.proxy.exchange import Delivery, Json, Reply
from reflex_factory.protect.proxy.http_session import (
    CONNECT_SECONDS,
    NETWORK_ERRORS,
    Endpoint,
    HttpSession,
    head_of,
)
from reflex_factory.protect.proxy.identity import identity_headers
from reflex_factory.protect.proxy.mirrored_headers import (
    SESSION_HEADER,
    VERSION_HEADER,
    Mirror,
    mirrored_headers,
    mirrors_in,
)
from reflex_factory.protect.proxy.wire import (
    INITIALIZED,
    METHOD_NOT_FOUND,
    PROGRESS,
    as_line,
    error_message,
    failure,
    is_reply,
    is_stateless,
    one_line,
    own_id,
    parsed,
    rpc,
    value_at,
)
from reflex_factory.runtime.retry_after import retry_after_seconds
from reflex_factory.store.secrets import without_keys

# With these, HTTP itself has turned the request away before any tool saw it.
REFUSALS = {400, 401, 403, 404, 405, 406, 413, 415, 429}
# The protocol asks for 404, but many servers answer a session that they do not know with 400.
UNKNOWN_SESSION = re.compile(r"session|not initiali[sz]ed", re.IGNORECASE)
MOST_FAILED_RESUMPTIONS = 3
# A cancellation travels on another connection, and must not arrive before its request.
HEAD_START_SECONDS = 0.05
RENEWED = (
    "The server had lost this session, as it does when it restarts, so the call was not run. "
    "A new session is open, without the old one's state. Send the call again."
)


async def _unsuccessful_reply(call: Call, response: aiohttp.ClientResponse) -> Reply:
    """Return the reply for a response whose status is no success."""
    body, message = b"", {}
    with suppress(*NETWORK_ERRORS):
        async for body in EventReader().bodies(response):
            if is_reply(message := parsed(body)):
                break
    is_ours = is_reply(message) and message.get("id") == call.sent_id
    if is_ours and "result" in message:
        return Reply(message, one_line(body))
    delivery: Delivery = "not_sent" if response.status in REFUSALS else "lost"
    wait = response.headers.get("retry-after")
    if "jsonrpc" not in message or not isinstance(message.get("error"), dict):
        pause = f" Retry-After: {wait}." if wait else ""
        detail = without_keys(body[:10_000].decode(errors="replace"))[:300]
        text = f"HTTP {response.status} {response.reason}.{pause} {detail}".strip()
        message, is_ours = error_message(call.sent_id, text), False
    return Reply(
        message, one_line(body) if is_ours else None, delivery, retry_after_seconds(wait or "")
    )


def _has_lost_session(call: Call, reply: Reply) -> bool:
    error = reply.message.get("error")
    if reply.delivery != "not_sent" or value_at(error, "code") == METHOD_NOT_FOUND:
        return False
    says_so = UNKNOWN_SESSION.search(str(value_at(error, "message")))
    return call.head.status == 404 or (call.head.status == 400 and says_so is not None)


class HttpLink(Link):
    """The connection to a server behind a URL, with one session for each client."""

    def __init__(
        self,
        url: str,
        headers: Mapping[str, str],
        tools_changed: Callable[[], None] | None,
        silence_seconds: float,
    ) -> None:
        """With `tools_changed`, it listens to the server even when the client does not."""
        super().__init__(silence_seconds)
        headers = {name.lower(): value for name, value in headers.items()}
        self.proofs = identity_headers(headers)
        self._endpoint = Endpoint(url, headers, tools_changed or (lambda: None))
        self._always_listens = tools_changed is not None
        self._sessions: dict[Client, HttpSession] = {}
        self._mirrors: dict[str, list[Mirror]] = {}
        self._posts: dict[Call, asyncio.Task[None]] = {}
        self._sent_at: dict[Call, float] = {}
        self._cancellations: set[asyncio.Task[None]] = set()
        self._closed = asyncio.Event()

    async def open(self) -> None:
        self._endpoint.open()

    def _session_of(self, client: Client) -> HttpSession:
        session = self._sessions.get(client) or HttpSession(self._endpoint, client)
        if client.has_session:
            self._sessions[client] = session
        return session

    def _start(self, call: Call) -> None:
        self._posts[call] = asyncio.create_task(self._run(call))

    def _forget(self, call: Call) -> None:
        self._sent_at.pop(call, None)
        if post := self._posts.pop(call, None):
            post.cancel()

    def _cancel(self, call: Call, notification: bytes) -> None:
        """Tell the server to cancel a call, in the way that its protocol version requires."""
        if (sent_at := self._sent_at.get(call)) is None:
            call.fail("not_sent", "The request was cancelled before it was sent.")
            return
        if not is_stateless(call.request):
            self._in_background(self._send_cancellation(call, notification, sent_at))
        # With no session, it is the closing of the stream that cancels.
        if not call.client.server_session or is_stateless(call.request):
            call.fail("lost", "The request was cancelled. The call may have run.")

    def _in_background(self, work: Coroutine[Any, Any, None]) -> None:
        self._cancellations.add(task := asyncio.create_task(work))
        task.add_done_callback(self._cancellations.discard)

    async def _send_cancellation(self, call: Call, notification: bytes, sent_at: float) -> None:
        await asyncio.sleep(sent_at + HEAD_START_SECONDS - time.monotonic())
        await self._notify(self._session_of(call.client).headers(call.headers), notification)

    async def _run(self, call: Call) -> None:
        """Send a call to the server, and always end it with a reply or a failure."""
        session = self._session_of(call.client)
        try:
            if call.method == "initialize":
                async with session.opening:
                    call.finish(await self._handshake(session, call))
            else:
                call.finish(await self._post_in_session(session, call))
        except Exception as error:  # Whatever goes wrong here, the client must get a reply.
            call.fail("lost", f"No reply: the proxy failed with {type(error).__name__}.")

    async def _handshake(self, session: HttpSession, call: Call) -> Reply:
        """Send an initialize request. The old session stays unless it succeeds."""
        before = call.client.server_session, session.version
        call.client.server_session = session.version = None
        try:
            return await self._post(session, call)
        finally:
            if session.version is None:
                call.client.server_session, session.version = before

    async def _post_in_session(self, session: HttpSession, call: Call) -> Reply:
        """Send a call, and open a new session if the server has lost the old one."""
        async with session.opening:
            used = call.client.server_session
        session.wake()
        reply = await self._post(session, call)
        is_in_session = session.handshake and not is_stateless(call.request)
        if not (used and is_in_session and _has_lost_session(call, reply)):
            return reply
        del self._sent_at[call]
        if not await asyncio.shield(self._renewed(session, call, used)):
            return reply
        call.head = Head()
        # A tool may depend on what the old session held, such as a chosen account.
        if call.method == "tools/call":
            return failure(call.request, "not_sent", RENEWED)
        return await self._post(session, call)

    async def _renewed(self, session: HttpSession, failed: Call, lost_id: str) -> bool:
        """Open a new session as the client opened the lost one, and return whether that worked."""
        client = failed.client

        def again(request: Json) -> Call:
            return Call(client, request | {"id": own_id()}, headers=failed.headers)

        async with session.opening:
            if client.server_session != lost_id or session.handshake is None:
                return True
            with suppress(TimeoutError):
                async with asyncio.timeout(CONNECT_SECONDS):
                    reply = await self._handshake(session, again(session.handshake))
                    if "result" not in reply.message:
                        return False
                    greeting = as_line(rpc(method=INITIALIZED))
                    await self._notify(session.headers(failed.headers), greeting)
                    self._endpoint.tools_changed()
                    session.stop_listening()
                    if session.wants_listener:
                        session.listen()
                    for request in list(session.settings.values()):
                        await self._post(session, again(request))
        return client.server_session != lost_id

    def _headers_for(self, session: HttpSession, call: Call) -> dict[str, str]:
        if call.is_verbatim and call.client.is_http:
            return session.headers(call.headers, mirrored=True)
        headers = session.headers(call.headers)
        if is_stateless(call.request):
            headers |= mirrored_headers(call.request, self._mirrors)
            headers.pop(SESSION_HEADER, None)
        elif call.method == "initialize":
            headers.pop(VERSION_HEADER, None)
        return headers

    async def _post(self, session: HttpSession, call: Call) -> Reply:
        """Send one HTTP request and read its reply, resuming the stream if it ends early."""
        if call in self._posts:
            self._sent_at[call] = time.monotonic()
        headers, reader = self._headers_for(session, call), EventReader()
        try:
            response = await self._endpoint.request("POST", headers, call.line.rstrip(b"\r\n"))
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
            text = "The proxy could not connect to the server, so nothing was processed."
            return failure(call.request, "not_sent", text)
        except NETWORK_ERRORS:
            return failure(call.request, "lost", "No reply: the connection dropped.")
        async with response:
            call.head = head_of(response)
            if response.status >= 300:
                return await _unsuccessful_reply(call, response)
            if call.method == "initialize":
                call.client.server_session = response.headers.get(SESSION_HEADER)
            reply = await self._read_reply(call, reader, response)
        reply = reply or await self._resumed(session, call, reader)
        if "result" in reply.message:
            self._learn(session, call.request, reply.message["result"])
        return reply

    async def _read_reply(
        self, call: Call, reader: EventReader, response: aiohttp.ClientResponse
    ) -> Reply | None:
        """Hand on what comes before the reply. Return None if the response ends without one."""
        with suppress(*NETWORK_ERRORS):
            async for body in reader.bodies(response):
                message = parsed(body)
                if "method" in message:
                    if message["method"] == PROGRESS:
                        call.last_heard = time.monotonic()
                    line = call.restored(one_line(body))
                    await self._endpoint.hand_on(call.client, message, line, call.outlet)
                elif is_reply(message) and message.get("id") == call.sent_id:
                    return Reply(message, one_line(body))
                elif "error" in message and message.get("id") is None and "jsonrpc" in message:
                    return Reply(message, delivery="lost")
                elif not is_reply(message) and body.lstrip().startswith((b"{", b"<")):
                    text = "No reply: the server sent one that could not be parsed."
                    return failure(call.request, "lost", text)
        return None

    async def _resumed(self, session: HttpSession, call: Call, reader: EventReader) -> Reply:
        """Ask for the rest of a stream that ended early, if the server numbered its events."""
        failures = 0
        while reader.last_event_id and failures < MOST_FAILED_RESUMPTIONS:
            await asyncio.sleep(max(reader.retry_seconds, HEAD_START_SECONDS))
            headers = session.headers(call.headers) | reader.resumption
            failures += 1
            with suppress(*NETWORK_ERRORS):
                async with await self._endpoint.request("GET", headers) as response:
                    if response.status == 200 and response.content_type == EVENT_STREAM:
                        failures = 0
                        if reply := await self._read_reply(call, reader, response):
                            return reply
                    elif response.status < 500 and response.status not in (409, 429):
                        break
        return failure(call.request, "lost", "No reply came before the server ended its response.")

    def _learn(self, session: HttpSession, request: Json, result: object) -> None:
        session.note_success(request, result)
        if request["method"] == "tools/list" and isinstance(
            tools := value_at(result, "tools"), list
        ):
            for tool in tools:
                mirrors = list(mirrors_in(value_at(tool, "inputSchema")))
                self._mirrors[str(value_at(tool, "name"))] = mirrors

    async def _notify(
        self, headers: Mapping[str, str], line: bytes | None, verb: str = "POST"
    ) -> Head:
        """Send a message that has no JSON-RPC reply, and return the response's status."""
        with suppress(*NETWORK_ERRORS):
            async with asyncio.timeout(2 * GRACE_SECONDS):
                body = line and line.rstrip(b"\r\n")
                async with await self._endpoint.request(verb, headers, body) as response:
                    return head_of(response)
        return Head(502)

    async def pass_on(
        self, client: Client, message: Json, line: bytes, headers: Mapping[str, str]
    ) -> Head:
        session = self._session_of(client)
        if not line.strip():
            return Head()
        if "method" in message:
            # A handshake that came just before has yet to take the lock.
            await asyncio.sleep(0)
            async with session.opening:
                pass
        head = await self._notify(session.headers(headers, mirrored=True), line)
        if message.get("method") == INITIALIZED and client.server_session:
            session.wants_listener |= self._always_listens or not client.is_http
            if session.wants_listener:
                session.listen()
        # The next request opens a new session, so the client must not take this one for ended.
        return Head() if head.status == 404 and session.handshake else head

    async def listen(self, client: Client, headers: Mapping[str, str]) -> Head:
        session = self._session_of(client)
        session.headers(headers)
        session.wants_listener = True
        return await asyncio.shield(session.listen())

    async def end_session(self, client: Client, headers: Mapping[str, str] | None) -> Head:
        session, head = self._session_of(client), Head()
        if headers is not None and client.server_session:
            head = await self._notify(session.headers(headers), None, "DELETE")
        if head.status not in (401, 403):
            session.stop_listening()
            self._sessions.pop(client, None)
        return head

    async def ended(self) -> int:
        await self._closed.wait()
        return 0

    async def close(self) -> None:
        self.stop_calls("The proxy has stopped.")
        if self._cancellations:
            await asyncio.wait(self._cancellations, timeout=GRACE_SECONDS)
        for client in list(self._sessions):
            # An HTTP client keeps its session, which goes on working once the proxy is back.
            await self.end_session(client, None if client.is_http else {})
        await self._endpoint.close()
        self._closed.set()
