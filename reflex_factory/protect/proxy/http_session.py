"""A server behind a URL, and one client's session with it."""

import asyncio
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

import aiohttp
from yarl import URL

from reflex_factory.protect.proxy.clients import Client, Head, Outlet
from reflex_factory.protect.proxy.event_streams import EVENT_STREAM, EventReader
from reflex_factory.protect.proxy.exchange import Json
from reflex_factory.protect.proxy.identity import identity_headers
from reflex_factory.protect.proxy.mirrored_headers import MIRRORED, SESSION_HEADER, VERSION_HEADER
from reflex_factory.protect.proxy.status import LOOPBACK
from reflex_factory.protect.proxy.wire import TOOLS_CHANGED, one_line, parsed, value_at

ACCEPTS = {"accept": f"application/json, {EVENT_STREAM}", "content-type": "application/json"}
RETURNED_HEADERS = ("www-authenticate", "retry-after", "allow")
NETWORK_ERRORS = (aiohttp.ClientError, OSError, ValueError)
CONNECT_SECONDS = 30
# Under the 5 s after which common servers close an idle connection. A request that crosses that
# closing cannot be told from one that ran.
KEEP_ALIVE_SECONDS = 2
LONGEST_RETRY_SECONDS = 30
# Many HTTP clients leave without ending their session, and each listener holds a connection.
IDLE_SECONDS = 300


def head_of(response: aiohttp.ClientResponse) -> Head:
    headers = response.headers
    kept = {name: ", ".join(headers.getall(name)) for name in RETURNED_HEADERS if name in headers}
    return Head(response.status, kept)


class Endpoint:
    """Makes HTTP requests to the server's URL, with our own headers added."""

    def __init__(self, url: str, headers: Mapping[str, str], tools_changed: Callable[[], None]):
        self._url, self._headers, self.tools_changed = URL(url), headers, tools_changed
        self._was_down = False

    def open(self) -> None:
        self._http = aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=KEEP_ALIVE_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            trust_env=self._url.host not in LOOPBACK,
        )

    async def close(self) -> None:
        await self._http.close()

    async def request(
        self, method: str, headers: Mapping[str, str], body: bytes | None = None
    ) -> aiohttp.ClientResponse:
        """Follow a redirect only within the server, which alone may see the headers."""

        async def request_to(url: URL) -> aiohttp.ClientResponse:
            sent = {**headers, **self._headers}
            return await self._http.request(
                method, url, data=body, headers=sent, allow_redirects=False
            )

        try:
            response = await request_to(self._url)
        except aiohttp.ClientConnectionError:
            self._was_down = True
            raise
        if self._was_down:
            # It may have come back as another version.
            self._was_down = False
            self.tools_changed()
        target = self._url.join(URL(response.headers.get("location", "")))
        if response.status in (307, 308) and target.origin() == self._url.origin():
            response.release()
            return await request_to(target)
        return response

    async def hand_on(
        self, client: Client, message: Json, line: bytes, outlet: Outlet | None = None
    ) -> None:
        """Give a client a notification or a question, and wait if it is behind with its reading."""
        if message["method"] == TOOLS_CHANGED:
            self.tools_changed()
        client.tell(message, line, outlet)
        if (outlet := outlet or client.outlet) and outlet.is_open:
            await outlet.wait_for_room()


class HttpSession:
    """Holds what it takes to open the session again, and listens to what is said outside calls."""

    def __init__(self, endpoint: Endpoint, client: Client) -> None:
        self._endpoint, self._client = endpoint, client
        self.version: str | None = None
        self.handshake: Json | None = None
        # The requests that set the session up, such as subscriptions.
        self.settings: dict[str, Json] = {}
        # Held during a handshake, which nothing may overtake.
        self.opening = asyncio.Lock()
        self.wants_listener = False
        self._latest_headers: Mapping[str, str] = {}
        self._listener: asyncio.Task[None] | None = None
        self._listener_head: asyncio.Future[Head] | None = None
        self._listener_identity: dict[str, str] = {}
        self._is_resting = False

    def headers(self, clients: Mapping[str, str], *, mirrored: bool = False) -> dict[str, str]:
        """Return the client's headers with this session's. Those that mirror a body can stay."""
        self._latest_headers = clients
        headers = ACCEPTS | {
            name: value
            for name, value in clients.items()
            if mirrored or not name.startswith(MIRRORED)
        }
        if self.version:
            headers.setdefault(VERSION_HEADER, self.version)
        if self._client.server_session:
            headers[SESSION_HEADER] = self._client.server_session
        return headers

    def note_success(self, request: Json, result: object) -> None:
        method, uri = request["method"], value_at(request, "params", "uri")
        if method == "initialize":
            self.handshake, self.version = request, value_at(result, "protocolVersion")
        elif method in ("logging/setLevel", "resources/subscribe"):
            self.settings[repr(uri)] = request
        elif method == "resources/unsubscribe":
            self.settings.pop(repr(uri), None)

    def listen(self) -> asyncio.Future[Head]:
        """Start the listener unless it runs, and return how the server answered its request."""
        # The server must judge another credential before its bearer gets the stream.
        if (identity := identity_headers(self._latest_headers)) != self._listener_identity:
            self.stop_listening()
            self._listener_identity = identity
        if self._listener is None or self._listener_head is None or self._listener.done():
            self._listener_head = asyncio.get_running_loop().create_future()
            self._listener = asyncio.create_task(self._listen(self._listener_head))
            self._rest_if_idle(self._listener)
        return self._listener_head

    def wake(self) -> None:
        """Listen again for a client that has come back, and allow for what was missed."""
        if self._is_resting:
            self._is_resting = False
            self._endpoint.tools_changed()
            self.listen()

    def stop_listening(self) -> None:
        if self._listener:
            self._listener.cancel()
        if self._listener_head and not self._listener_head.done():
            self._listener_head.set_result(Head(503))
        self._listener = None

    def _rest_if_idle(self, listener: asyncio.Task[None]) -> None:
        """Close the listening stream of a client that has gone quiet."""
        client = self._client
        if listener.done():
            return
        is_busy = client.request_outlets or (client.outlet and client.outlet.is_open)
        if is_busy or time.monotonic() - client.last_active < IDLE_SECONDS:
            asyncio.get_running_loop().call_later(IDLE_SECONDS, self._rest_if_idle, listener)
        else:
            self._is_resting = True
            self.stop_listening()

    async def _listen(self, first_head: asyncio.Future[Head]) -> None:
        """Pass on the server's own messages for this session, reconnecting when the stream ends."""
        reader, pause = EventReader(), 0.0
        while True:
            headers = self.headers(self._latest_headers) | reader.resumption
            head, has_stream = Head(502), False
            with suppress(*NETWORK_ERRORS):
                async with await self._endpoint.request("GET", headers) as response:
                    head = head_of(response)
                    has_stream = head.status == 200 and response.content_type == EVENT_STREAM
                    if head.status < 400 and not has_stream:
                        head = Head(405)
                    if not first_head.done():
                        first_head.set_result(head)
                    if has_stream:
                        await self._hand_on_all(reader, response)
            if not first_head.done():
                first_head.set_result(head)
            if first_head.result().status != 200:
                return
            # A conflict means that the server has not yet noticed the end of the last stream.
            if 400 <= head.status < 500 and head.status not in (408, 409, 429):
                if self._client.outlet:
                    self._client.outlet.end_request()
                return
            pause = reader.retry_seconds if has_stream else max(2 * pause, 1)
            await asyncio.sleep(min(max(pause, 0.05), LONGEST_RETRY_SECONDS))

    async def _hand_on_all(self, reader: EventReader, response: aiohttp.ClientResponse) -> None:
        async for body in reader.bodies(response):
            if "method" in (message := parsed(body)):
                await self._endpoint.hand_on(self._client, message, one_line(body))
