"""The way to a server behind a URL, by streamable HTTP."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import suppress
from typing import Any

import aiohttp
from mcp.shared import inbound
from yarl import URL

from reflex_factory.protect.proxy.callers import current_caller
from reflex_factory.protect.proxy.process_link import GRACE_SECONDS
from reflex_factory.protect.proxy.replies import LONGEST_LINE, Json, error_line, one_line, parsed
from reflex_factory.store.secrets import without_keys

SESSION, VERSION = "mcp-session-id", inbound.MCP_PROTOCOL_VERSION_HEADER
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
ACCEPTS = {"accept": "application/json, text/event-stream", "content-type": "application/json"}
LOOPBACK = ("127.0.0.1", "localhost", "::1")
RETURNED = (SESSION, "www-authenticate", "retry-after")


async def _messages(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    if response.content_type != "text/event-stream":
        yield await response.read()
        return
    data: list[bytes] = []
    async for line in response.content:
        if line.startswith(b"data:"):
            data.append(line[5:].rstrip(b"\r\n").removeprefix(b" "))
        elif not line.strip():
            yield b"\n".join(data)
            data = []


class HttpLink:
    """A client on standard input has its session kept here. One over HTTP keeps its own."""

    def __init__(self, url: str, headers: dict[str, str]) -> None:
        self._url = URL(url)
        self._headers = {name.lower(): value for name, value in headers.items()}
        self._session: dict[str, str] = {}
        self._schemas: dict[str, Any] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        # Nothing may overtake the handshake or a notification.
        self._barrier: asyncio.Task[None] | None = None
        self._listening: asyncio.Task[None] | None = None
        self._closed = asyncio.Event()

    async def open(self, receive: Callable[[bytes], None]) -> None:
        self._receive = receive
        self._http = aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(sock_connect=30),
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            read_bufsize=LONGEST_LINE,
            trust_env=self._url.host not in LOOPBACK,
        )

    async def request(
        self, method: str, headers: dict[str, str], body: bytes | None = None
    ) -> aiohttp.ClientResponse:
        """A redirect is followed only within the server, which alone may see the headers."""
        options: dict[str, Any] = {"headers": headers | self._headers, "allow_redirects": False}
        response = await self._http.request(method, self._url, data=body, **options)
        target = self._url.join(URL(response.headers.get("location", "")))
        if response.status in (307, 308) and target.origin() == self._url.origin():
            response.release()
            return await self._http.request(method, target, data=body, **options)
        return response

    def _started(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    def send(self, line: bytes) -> None:
        message = parsed(line)
        post = self._started(self._post(line.rstrip(b"\r\n"), message, self._barrier))
        if caller := current_caller.get():
            caller.posts.append(post)
        elif "id" not in message or message.get("method") == "initialize":
            self._barrier = post

    def _headers_for(self, message: Json) -> dict[str, str]:
        """The newest protocol repeats a request's method, name and some arguments in headers."""
        caller, method, params = current_caller.get(), message.get("method"), message.get("params")
        if caller and (caller.message.get("method"), caller.message.get("params")) == (
            method,
            params,
        ):
            return caller.headers
        headers = ACCEPTS | {
            name: value
            for name, value in (caller.headers if caller else self._session).items()
            if not name.startswith(("mcp-name", "mcp-param-", "mcp-method"))
        }
        with suppress(KeyError, TypeError, AttributeError):
            params = message["params"]
            headers |= {VERSION: params["_meta"][VERSION_KEY], "mcp-method": message["method"]}
            name = params[inbound.NAME_BEARING_METHODS[message["method"]]]
            headers["mcp-name"] = inbound.encode_header_value(name)
            mirrored = inbound.x_mcp_header_map(self._schemas[name])
            headers |= inbound.mcp_param_headers(mirrored, params["arguments"])
        return headers

    def _learn(self, request: Json, reply: Json, response: aiohttp.ClientResponse) -> None:
        with suppress(KeyError, TypeError):
            if request["method"] == "tools/list":
                self._schemas |= {t["name"]: t["inputSchema"] for t in reply["result"]["tools"]}
            elif request["method"] == "initialize" and not current_caller.get():
                self._session = {VERSION: reply["result"]["protocolVersion"]}
                self._session[SESSION] = response.headers[SESSION]

    async def _exchange(self, body: bytes, message: Json) -> str | None:
        """Hands on what the server says. Without a reply, it gives the reason."""
        async with await self.request("POST", self._headers_for(message), body) as response:
            if caller := current_caller.get():
                caller.status = response.status
                caller.reply_headers = {
                    n: response.headers[n] for n in RETURNED if n in response.headers
                }
            said, outage = b"", response.status in (408, 429) or response.status >= 500
            async for said in _messages(response):
                found = parsed(said)
                answers = "method" not in found and found.get("id") == message.get("id")
                if "jsonrpc" in found and not outage and (answers or "method" in found):
                    self._learn(message, found, response)
                    self._receive(one_line(said))
                    if answers:
                        return None
            if response.status < 300:
                return "No reply came before the server ended its response."
            wait = response.headers.get("retry-after")
            text = without_keys(said.decode(errors="replace"))[:300]
            pause = f" Retry-After: {wait}." if wait else ""
            return f"HTTP {response.status} {response.reason}.{pause} {text}".strip()

    async def _post(self, body: bytes, message: Json, after: asyncio.Task[None] | None) -> None:
        if after:
            await asyncio.wait([after])
        try:
            failure = await self._exchange(body, message)
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
            failure = "The proxy could not connect to the server, so nothing was processed."
        except (aiohttp.ClientError, OSError, ValueError):
            failure = "No reply: the connection dropped."
        if failure and "id" in message and "method" in message:
            self._receive(error_line(message["id"], failure))
        elif message.get("method") == "notifications/initialized" and SESSION in self._session:
            self._listening = asyncio.create_task(self._listen())

    async def _listen(self) -> None:
        with suppress(aiohttp.ClientError, OSError):
            async with await self.request("GET", ACCEPTS | self._session) as response:
                async for said in _messages(response):
                    if "method" in parsed(said):
                        self._receive(one_line(said))

    async def ended(self) -> int:
        try:
            await self._closed.wait()
        finally:
            for task in filter(None, (self._listening, *self._tasks)):
                task.cancel()
            await self._http.close()
        return 0

    async def close(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=GRACE_SECONDS)
        if SESSION in self._session:
            with suppress(aiohttp.ClientError, OSError):
                async with asyncio.timeout(GRACE_SECONDS):
                    (await self.request("DELETE", self._session)).release()
        self._closed.set()
