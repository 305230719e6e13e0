"""Starts the proxy in front of the scripted server, and talks to it as a bare client would.

Run as a program, it is the proxy with a handler that shows what the transports tell it.
"""

import asyncio
import json
import socket
import sys
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path

import aiohttp

SCRIPTED = [sys.executable, str(Path(__file__).with_name("scripted_server.py"))]
PROXY = [sys.executable, "-m", "reflex_factory", "proxy"]
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}
EVERY_WAY = [(front, back) for front in ("stdio", "http") for back in ("stdio", "http")]
PATIENCE_SECONDS = 60


class Probe:
    """Adds to each reply what it was told of the call, under `probe`."""

    methods = ("tools/call",)

    def __init__(self):
        self.changes, self.deliveries = 0, []

    async def handle(self, exchange):
        from reflex_factory.protect.proxy.exchange import Reply

        name, seen = exchange.request["params"]["name"], {}
        if name == "crash":
            raise KeyError("oops")
        if name == "confirm":
            seen["answer"] = await exchange.ask_client("elicitation/create", {"message": "Sure?"})
        if name == "announce":
            exchange.notify_clients("notifications/tools/list_changed")
        if name == "tracked":
            exchange.on_delivery(self.deliveries.append)
        if name == "twice":
            await exchange.forward()
        if name == "look":
            reply = await exchange.ask_server("tools/call", {"name": "whoami", "arguments": {}})
        else:
            reply = await exchange.forward()
        if name == "refuse" and "own words" in str(reply.message):
            reply = Reply({"jsonrpc": "2.0", "result": {"content": [], "isError": True}})
        seen |= asdict(exchange.caller) | {"changes": self.changes, "deliveries": self.deliveries}
        seen |= {"delivery": reply.delivery, "retry_after": reply.retry_after}
        return replace(reply, message=reply.message | {"probe": seen}, line=None)

    def tools_changed(self):
        self.changes += 1

    async def close(self):
        pass


def value_of(reply):
    return json.loads(reply["result"]["content"][0]["text"])


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


async def until(condition):
    """Return the first true value of `condition`, which may be a coroutine function."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        while True:
            found = condition()
            if found := (await found if asyncio.iscoroutine(found) else found):
                return found
            await asyncio.sleep(0.02)


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class BareClient:
    def __init__(self, stateless):
        self.stateless, self.heard, self.waiting, self.numbers = stateless, [], {}, count(1)

    def take(self, line):
        with suppress(ValueError):
            if "method" in (message := json.loads(line)):
                self.heard.append(message)
            elif reply := self.waiting.pop(message.get("id"), None):
                self.last_line = line
                reply.set_result(message)

    async def begin(self, method, **params):
        """Send a request, and return the future of its reply."""
        if self.stateless:
            params["_meta"] = params.get("_meta", {}) | ENVELOPE
        self.last_id = next(self.numbers)
        reply = self.waiting[self.last_id] = asyncio.get_running_loop().create_future()
        await self.send(id=self.last_id, method=method, params=params)
        return reply

    async def ask(self, method, **params):
        return await asyncio.wait_for(await self.begin(method, **params), PATIENCE_SECONDS)

    async def begin_call(self, name, **arguments):
        meta = {"progressToken": "same for all"} if "steps" in arguments else {}
        return await self.begin("tools/call", name=name, arguments=arguments, _meta=meta)

    async def call(self, name, **arguments):
        return await asyncio.wait_for(await self.begin_call(name, **arguments), PATIENCE_SECONDS)

    async def wait_for_journal(self, entry):
        async def has_it():
            return entry in value_of(await self.call("journal"))

        await until(has_it)

    async def cancel(self, number):
        await self.send(method="notifications/cancelled", params={"requestId": number})

    async def shake_hands(self, version="2025-11-25"):
        capabilities = {"elicitation": {}}
        self.greeting = await self.ask(
            "initialize", protocolVersion=version, capabilities=capabilities
        )
        await self.send(method="notifications/initialized")

    def told(self, word):
        return [message for message in self.heard if word in json.dumps(message)]


class StdioClient(BareClient):
    def __init__(self, process, stateless):
        super().__init__(stateless)
        self.process, self.reading = process, asyncio.create_task(self.read())

    async def read(self):
        async for line in self.process.stdout:
            self.take(line)

    async def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")


class HttpClient(BareClient):
    def __init__(self, url, headers, stateless):
        super().__init__(stateless)
        self.url, self.headers, self.streams = url, dict(headers), {}
        self.http = aiohttp.ClientSession(read_bufsize=1 << 25)

    async def read(self, response):
        self.response = response
        if session := response.headers.get("mcp-session-id"):
            self.headers["mcp-session-id"] = session
        if response.content_type != "text/event-stream":
            return self.take(await response.read())
        async for line in response.content:
            if line.startswith(b"data: "):
                self.take(line[6:])
        return None

    async def post(self, message):
        async with self.http.post(self.url, json=message, headers=self.headers) as response:
            await self.read(response)

    async def send(self, **message):
        posting = self.post({"jsonrpc": "2.0", **message})
        if "id" in message and "method" in message:
            self.streams[message["id"]] = asyncio.create_task(posting)
        else:
            await posting

    async def cancel(self, number):
        if self.stateless:
            self.streams[number].cancel()
        else:
            await super().cancel(number)

    async def listen(self):
        response = await self.http.get(self.url, headers=self.headers)
        assert response.status == 200
        self.streams["listen"] = asyncio.create_task(self.read(response))

    async def close(self):
        for stream in self.streams.values():
            stream.cancel()
        await asyncio.gather(*self.streams.values(), return_exceptions=True)
        await self.http.close()


class Setup:
    def __init__(self, stack, front):
        self.stack, self.front = stack, front
        self.port, self.server_port = free_port(), free_port()
        self.url = f"http://127.0.0.1:{self.port}/mcp"

    async def start(self, *command):
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            *map(str, command), stdin=pipe, stdout=pipe, limit=1 << 25
        )
        self.stack.push_async_callback(self.kill, process)
        return process

    @staticmethod
    async def kill(process):
        with suppress(ProcessLookupError):
            process.kill()
        process.stdin.close()
        await process.wait()

    async def start_server(self, unknown_session_status=404):
        self.server = await self.start(*SCRIPTED, self.server_port, unknown_session_status)
        await until(lambda: is_open(self.server_port))

    async def start_proxy(self):
        self.proxy = await self.start(*self.command)
        if self.front == "http":
            await until(lambda: is_open(self.port))

    async def client(self, headers=(), stateless=False, version="2025-11-25"):
        if self.front == "stdio":
            client = StdioClient(self.proxy, stateless)
        else:
            client = HttpClient(self.url, headers, stateless)
            self.stack.push_async_callback(client.close)
        if not stateless:
            await client.shake_hands(version)
        return client

    async def page(self, path, **headers):
        url = f"http://127.0.0.1:{self.port}{path}"
        async with aiohttp.request("GET", url, headers=headers) as response:
            return response.status, await response.text()


@asynccontextmanager
async def proxied(front, back, *flags, probe=None, server=SCRIPTED):
    """With `probe`, a dict of options for `run_proxy`, the proxy has the `Probe` handler."""
    async with AsyncExitStack() as stack:
        setup = Setup(stack, front)
        if back == "http":
            await setup.start_server()
            server = [f"http://127.0.0.1:{setup.server_port}/mcp"]
        if probe is None:
            port = ["--port", setup.port] if front == "http" else []
            setup.command = [*PROXY, *flags, *port, "--", *server]
        else:
            ports = {"port": setup.port} if front == "http" else {"status_port": setup.port}
            setup.command = [sys.executable, __file__, json.dumps(ports | probe), *server]
        await setup.start_proxy()
        yield setup


if __name__ == "__main__":
    sys.path.pop(0)
    from reflex_factory.protect.proxy.run import run_proxy

    options = {"headers": {}, "port": None, "transcript": None} | json.loads(sys.argv[1])
    problem = options.pop("problem", None)
    options |= {"health": lambda: problem, "metrics": lambda: "probe_up 1\n"}
    sys.exit(asyncio.run(run_proxy(sys.argv[2:], handler=Probe(), **options)))
