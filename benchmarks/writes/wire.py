"""Just enough of MCP over HTTP for both sides, so that the processor is left to the layers."""

import asyncio
import json
import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import aiohttp
from aiohttp import web

Json = dict[str, Any]
PROTOCOL = "2025-06-18"
SESSION = "mcp-session-id"
IDENTITY = {"name": "writes-benchmark", "version": "1"}
CONNECTION_LOST = "Connection lost before a reply came."
NO_REPLY = "The request timed out."
# The `_meta` key of an id that stays the same over the repeats of one purchase.
PURCHASE = "benchmark/purchase"
# How long a layer waits for the server.
UPSTREAM_SECONDS = 2.0


@dataclass(frozen=True)
class Reply:
    """A tool's result."""

    texts: list[str]
    is_error: bool = False
    meta: Json = field(default_factory=dict)

    @property
    def text(self) -> str:
        return "\n".join(self.texts)

    def as_result(self) -> Json:
        content = [{"type": "text", "text": text} for text in self.texts]
        return {"content": content, "isError": self.is_error}


def failure(text: str) -> Reply:
    return Reply([text], is_error=True)


Handler = Callable[[str, Json, Json], Awaitable[Reply]]


async def serve(port: int, tools: list[Json], handle: Handler) -> None:
    """Answer each call with `handle(tool, arguments, meta)`, until the process is ended."""
    fixed: Json = {
        "initialize": {
            "protocolVersion": PROTOCOL,
            "capabilities": {"tools": {}},
            "serverInfo": IDENTITY,
        },
        "tools/list": {"tools": tools},
        "ping": {},
    }

    async def posted(request: web.Request) -> web.Response:
        message = await request.json()
        if "id" not in message:
            return web.Response(status=202)
        if message["method"] == "tools/call":
            params = message["params"]
            reply = await handle(params["name"], params["arguments"], params.get("_meta", {}))
            answer = {"result": reply.as_result()}
        elif message["method"] in fixed:
            answer = {"result": fixed[message["method"]]}
        else:
            answer = {"error": {"code": -32601, "message": "Method not found"}}
        return web.json_response({"jsonrpc": "2.0", "id": message["id"], **answer})

    app = web.Application()
    app.router.add_post("/mcp", posted)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port, backlog=2048).start()
    await asyncio.Event().wait()


def connections() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))


class Client:
    """One MCP session. When its address has left `urls`, it opens another at one that is left.

    It never sends a call twice: that is for the agent to decide.
    """

    def __init__(self, http: aiohttp.ClientSession, urls: list[str], seconds: float) -> None:
        self._http, self._urls, self._seconds = http, urls, seconds
        self._url = ""
        self._headers: dict[str, str] = {}
        self._ids = count()

    async def _post(self, url: str, **message: Any) -> Json:
        async with self._http.post(
            url, json={"jsonrpc": "2.0", **message}, headers=self._headers
        ) as response:
            body = await response.text()
        if SESSION in response.headers:
            self._headers[SESSION] = response.headers[SESSION]
        if response.content_type == "text/event-stream":
            events = [line[5:] for line in body.splitlines() if line.startswith("data:")]
            if not events:
                raise aiohttp.ServerDisconnectedError
            return dict(json.loads(events[-1]))
        if response.content_type == "application/json" and body:
            return dict(json.loads(body))
        return {"error": {"message": f"{response.status} {response.reason}"}}

    async def ask(self, method: str, params: Json) -> Json:
        while self._url not in self._urls:
            await self._connect(random.choice(self._urls))
        return await self._post(self._url, id=next(self._ids), method=method, params=params)

    async def _connect(self, url: str) -> None:
        self._headers = {"accept": "application/json, text/event-stream"}
        opening = {"protocolVersion": PROTOCOL, "capabilities": {}, "clientInfo": IDENTITY}
        try:
            await self._post(url, id=next(self._ids), method="initialize", params=opening)
            self._headers["mcp-protocol-version"] = PROTOCOL
            await self._post(url, method="notifications/initialized")
        except aiohttp.ClientError:
            if url in self._urls:
                raise
        self._url = url

    async def call(self, tool: str, arguments: Json, meta: Json | None = None) -> Reply:
        params = {"name": tool, "arguments": arguments} | ({"_meta": meta} if meta else {})
        try:
            async with asyncio.timeout(self._seconds):
                answer = await self.ask("tools/call", params)
        except TimeoutError:
            return failure(NO_REPLY)
        except aiohttp.ClientError:
            return failure(CONNECTION_LOST)
        if "error" in answer:
            return failure(answer["error"]["message"])
        result = answer["result"]
        texts = [block["text"] for block in result["content"]]
        return Reply(texts, result.get("isError", False), result.get("_meta", {}))
