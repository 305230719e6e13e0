"""Starts the proxy's two sides, and shuts them down without losing a reply."""

import asyncio
import signal
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from reflex_factory.protect.proxy.calls import GRACE_SECONDS, Link
from reflex_factory.protect.proxy.client_exchange import ClientExchange, report_failure
from reflex_factory.protect.proxy.clients import Client
from reflex_factory.protect.proxy.exchange import Handler
from reflex_factory.protect.proxy.relay import Relay
from reflex_factory.protect.proxy.status import Status
from reflex_factory.protect.proxy.stdio_front import StandardOutput, serve_stdio
from reflex_factory.protect.proxy.wire import LISTEN

if TYPE_CHECKING:
    from reflex_factory.protect.proxy.transcript import Transcript

SILENCE_SECONDS = 300.0
# With the grace that follows it, this ends inside the 30 s that Kubernetes allows by default.
DRAIN_SECONDS = 20.0


def is_url(server: list[str]) -> bool:
    return len(server) == 1 and server[0].startswith(("http://", "https://"))


def _link(
    server: list[str],
    headers: dict[str, str],
    only_client: Client | None,
    handler: Handler | None,
    silence_seconds: float,
) -> Link:
    """Return the connection to the server: a URL, one client's process or a shared process."""

    def tools_changed() -> None:
        try:
            if handler:
                handler.tools_changed()
        except Exception as error:  # The server's lines must go on being read.
            report_failure(error)

    if is_url(server):
        from reflex_factory.protect.proxy.http_link import HttpLink

        return HttpLink(server[0], headers, tools_changed if handler else None, silence_seconds)
    from reflex_factory.protect.proxy.process_link import ProcessLink
    from reflex_factory.protect.proxy.shared_process import SharedProcess

    if only_client:
        return ProcessLink(server, only_client, tools_changed, silence_seconds)
    return SharedProcess(server, tools_changed, silence_seconds)


def _transcript(path: Path | None) -> "Transcript | None":
    if path is None:
        return None
    from reflex_factory.protect.proxy.transcript import Transcript

    return Transcript(path)


def _is_awaited(exchange: ClientExchange) -> bool:
    return exchange.request["method"] != LISTEN and not exchange.cancelled.is_set()


async def _close_handler(handler: Handler | None) -> None:
    try:
        if handler:
            await asyncio.wait_for(handler.close(), GRACE_SECONDS)
    except Exception as error:  # The server must still be stopped.
        report_failure(error)


async def _end_calls(relay: Relay) -> None:
    """End the calls that are left as lost, and let their handlers record that and answer."""
    relay.link.stop_calls("The proxy has stopped.")
    for exchange in relay.exchanges:
        exchange.drop_questions()
    await relay.wait_for(lambda _: True, GRACE_SECONDS)
    for task in relay.exchanges.values():
        task.cancel()
    await relay.wait_for(lambda _: True, 1)


async def _after_input_closed(relay: Relay, server_ended: asyncio.Task[int], has_url: bool) -> None:
    """Let the last calls finish. A process hears of the end at once, unless a handler needs it."""
    for exchange in relay.exchanges:
        exchange.drop_questions()
    if has_url or relay.handler:
        await relay.wait_for(_is_awaited, GRACE_SECONDS)
    else:
        # The process gives no reply to what it leaves undone, and so neither does the proxy.
        relay.has_nobody_left = True
        await relay.link.close()
        await asyncio.wait([server_ended], timeout=GRACE_SECONDS)


async def run_proxy(
    server: list[str],
    *,
    headers: dict[str, str],
    port: int | None,
    handler: Handler | None,
    transcript: Path | None,
    status_port: int | None = None,
    metrics: Callable[[], str] | None = None,
    health: Callable[[], str | None] | None = None,
    silence_seconds: float = SILENCE_SECONDS,
    drain_seconds: float = DRAIN_SECONDS,
) -> int:
    """Relay until the client or the server ends, or SIGTERM comes, and return the exit status.

    `server` is a command, or one URL. Clients come on `port`, or else on standard input.
    `health` returns a problem or None, and `metrics` returns Prometheus text.
    """
    record = _transcript(transcript)
    output = None if port else StandardOutput()
    only_client = Client(output, record) if output else None
    link = _link(server, headers, only_client, handler, silence_seconds)
    relay = Relay(link, handler)
    status, terminated = Status(relay, metrics, health), asyncio.Event()
    # Windows has no SIGTERM to catch.
    with suppress(NotImplementedError):
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, terminated.set)

    async with AsyncExitStack() as stack:
        await link.open()
        server_ended = asyncio.create_task(link.ended())
        stack.push_async_callback(link.close)
        if status_port:
            stack.callback((await status.serve(status_port)).close)
        told_to_stop = asyncio.create_task(terminated.wait())
        endings: list[asyncio.Task[object]] = [server_ended, told_to_stop]
        reading = None
        if output and only_client:
            relay.sessions[only_client.id] = only_client
            endings.append(reading := asyncio.create_task(serve_stdio(relay, only_client, output)))
        elif port:
            from reflex_factory.protect.proxy.http_front import HttpFront

            front = HttpFront(relay, status, record, has_url=is_url(server))
            await front.open(port)
            stack.push_async_callback(front.close)
        stack.push_async_callback(_close_handler, handler)
        stack.push_async_callback(_end_calls, relay)

        await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
        relay.is_draining = True
        was_terminated = told_to_stop.done() and not server_ended.done()
        if was_terminated:
            await relay.wait_for(_is_awaited, drain_seconds)
        elif reading and reading.done():
            reading.result()
            await _after_input_closed(relay, server_ended, is_url(server))
    if output:
        with suppress(TimeoutError):
            await asyncio.wait_for(output.flush(), GRACE_SECONDS)
    await asyncio.wait([server_ended], timeout=GRACE_SECONDS)
    return server_ended.result() if server_ended.done() and not was_terminated else 0
