"""Serves /health and /metrics on loopback, with no web framework."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from reflex_factory.protect.proxy.client_exchange import report_failure
from reflex_factory.protect.proxy.relay import Relay
from reflex_factory.protect.proxy.wire import LISTEN
from reflex_factory.schemas.errors import FactoryError

LOOPBACK = ("127.0.0.1", "localhost", "::1")
PATHS = ("/health", "/metrics")
PLAIN_TEXT = "text/plain; version=0.0.4; charset=utf-8"
LOOPBACK_ONLY = "The proxy serves loopback only.\n"
READ_SECONDS = 5


def is_local(host: str, origin: str | None) -> bool:
    """Return False for a request that a web page has sent through the user's browser."""
    try:
        names = urlsplit(f"//{host}").hostname, urlsplit(origin or "//localhost").hostname
    except ValueError:
        return False
    return all(name in LOOPBACK for name in names)


def port_in_use(port: int) -> FactoryError:
    return FactoryError(f"Port {port} cannot be used. Choose another.")


@dataclass
class Status:
    """Serves `/health` and `/metrics`."""

    relay: Relay
    metrics: Callable[[], str] | None
    health: Callable[[], str | None] | None

    def _health_page(self) -> tuple[int, str]:
        if self.relay.is_draining:
            return 503, "draining\n"
        problem = self.health() if self.health else None
        return (503, f"{problem}\n") if problem else (200, "ok\n")

    def _metrics_page(self) -> tuple[int, str]:
        requests = [exchange.request for exchange in self.relay.exchanges]
        gauges = {
            "requests_in_flight": sum(request["method"] != LISTEN for request in requests),
            "sessions": len(self.relay.sessions),
            "draining": int(self.relay.is_draining),
        }
        own = "".join(
            f"# TYPE reflex_proxy_{name} gauge\nreflex_proxy_{name} {value}\n"
            for name, value in gauges.items()
        )
        return 200, own + (self.metrics() if self.metrics else "")

    def page(self, path: str) -> tuple[int, str]:
        """Return the HTTP status and the text for a path."""
        if path not in PATHS:
            return 404, f"Ask for {' or '.join(PATHS)}.\n"
        try:
            return self._health_page() if path == "/health" else self._metrics_page()
        except Exception as error:  # A check that fails is itself news of bad health.
            return 503, f"{report_failure(error)}\n"

    async def _respond(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Answer one HTTP request on the status port."""
        with suppress(OSError, EOFError, ValueError, asyncio.LimitOverrunError):
            async with asyncio.timeout(READ_SECONDS):
                head = await reader.readuntil(b"\r\n\r\n")
            first, *fields = head.decode("latin-1").lower().strip().split("\r\n")
            verb, target, _ = first.split(" ")
            headers = {
                name: value.strip() for name, _, value in (text.partition(":") for text in fields)
            }
            status, text = 403, LOOPBACK_ONLY
            if is_local(headers.get("host", "localhost"), headers.get("origin")):
                status, text = self.page(urlsplit(target).path)
            body = text.encode()
            writer.write(
                f"HTTP/1.1 {status} \r\nContent-Type: {PLAIN_TEXT}\r\n"
                f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n".encode()
            )
            if verb != "head":
                writer.write(body)
        writer.close()

    async def serve(self, port: int) -> asyncio.Server:
        try:
            return await asyncio.start_server(self._respond, "127.0.0.1", port)
        except OSError as error:
            raise port_in_use(port) from error
