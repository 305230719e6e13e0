"""Takes each message of a client to where it belongs: a handler, the server, or a waiting call.

A line that no handler has changed goes on as the very bytes that came in.
"""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable, Mapping

from reflex_factory.protect.proxy.calls import Link
from reflex_factory.protect.proxy.client_exchange import ClientExchange, tell_delivery
from reflex_factory.protect.proxy.clients import Client, Head, Outlet
from reflex_factory.protect.proxy.exchange import Handler, Json
from reflex_factory.protect.proxy.wire import (
    CANCELLED,
    LISTEN,
    OWN_PREFIX,
    SUBSCRIPTION_KEY,
    as_line,
    is_stateless,
    rpc,
    value_at,
)

# How many delivered replies are remembered, in case a cancellation crosses one on its way.
MOST_DELIVERED = 1024
DRAINING = "The proxy is shutting down, so the request was not sent. Send it again shortly."


def _is_well_formed(request: Json) -> bool:
    """Return False for a tool call that only the server can refuse properly."""
    return request["method"] != "tools/call" or (
        isinstance(value_at(request, "params", "name"), str)
        and isinstance(request["params"].get("arguments") or {}, dict)
    )


def _request_key(client: Client, request_id: object) -> tuple[str, str]:
    return client.id if client.has_session else "", repr(request_id)


class Relay:
    """Holds the requests in flight, and gives each to the handler or straight to the server."""

    def __init__(self, link: Link, handler: Handler | None) -> None:
        self.link, self.handler = link, handler
        self.is_draining = False
        # Set when the only client has closed its input and the server has ended too.
        self.has_nobody_left = False
        self.sessions: dict[str, Client] = {}
        self.exchanges: dict[ClientExchange, asyncio.Task[None]] = {}
        self.own_questions: dict[str, tuple[Client, asyncio.Future[Json]]] = {}
        self._delivered: OrderedDict[tuple[str, str], list[Callable[[bool], None]]] = OrderedDict()

    def handler_for(self, request: Json) -> Handler | None:
        if self.handler and request["method"] in self.handler.methods and _is_well_formed(request):
            return self.handler
        return None

    def start(
        self,
        client: Client,
        request: Json,
        line: bytes,
        headers: Mapping[str, str],
        outlet: Outlet,
        arrived: float,
    ) -> ClientExchange:
        """Begin to answer a request."""
        client.record("client", request)
        client.last_active = time.monotonic()
        declared = value_at(request, "params", "capabilities")
        if request["method"] == "initialize" and isinstance(declared, dict):
            client.capabilities = declared
        self._delivered.pop(_request_key(client, request["id"]), None)
        exchange = ClientExchange(self, client, request, line, headers, outlet, arrived)
        client.request_outlets.append(outlet)
        self.exchanges[exchange] = asyncio.create_task(self._answer(exchange))
        return exchange

    async def _answer(self, exchange: ClientExchange) -> None:
        """Answer one request, and tell its handler whether the reply was delivered."""
        client, delivered = exchange.client, False
        try:
            delivered = await exchange.answer(self.handler_for(exchange.request))
        finally:
            del self.exchanges[exchange]
            client.request_outlets.remove(exchange.outlet)
            client.last_active = time.monotonic()
            tell_delivery(exchange.delivery_callbacks, delivered=delivered)
        if delivered and exchange.delivery_callbacks and client.has_session:
            key = _request_key(client, exchange.request["id"])
            self._delivered[key] = exchange.delivery_callbacks
            if len(self._delivered) > MOST_DELIVERED:
                self._delivered.popitem(last=False)
        for method in exchange.announcements:
            self.announce(method)

    async def pass_on(
        self, client: Client, message: Json, line: bytes, headers: Mapping[str, str]
    ) -> Head:
        """Deal with a line that is not a request."""
        client.record("client", message)
        if message.get("method") == CANCELLED and self._cancels(client, message, line, headers):
            return Head()
        if "id" in message and "method" not in message:
            client.close_question(answered := message["id"])
            if isinstance(answered, str) and answered in self.own_questions:
                asked, answer = self.own_questions[answered]
                if (asked is client or not asked.has_session) and not answer.done():
                    answer.set_result(message)
                return Head()
            if str(answered).startswith(OWN_PREFIX) and client.has_session:
                return Head()
        return await self.link.pass_on(client, message, line, headers)

    def _cancels(
        self, client: Client, message: Json, line: bytes, headers: Mapping[str, str]
    ) -> bool:
        """Cancel the request that a notification names, and return whether one was running."""
        key = _request_key(client, value_at(message, "params", "requestId"))
        named = [
            exchange
            for exchange in self.exchanges
            if _request_key(exchange.client, exchange.request["id"]) == key
        ]
        if not client.has_session:
            # Ids repeat between clients, so with no session only a sole match can be trusted.
            named = [
                exchange
                for exchange in named
                if exchange.has_identity(headers)
                and not (is_stateless(exchange.request) or exchange.cancelled.is_set())
            ]
            if len(named) > 1:
                return True
        for exchange in named:
            exchange.cancel(line)
        tell_delivery(self._delivered.pop(key, []), delivered=False)
        return bool(named)

    def exchanges_of(self, client: Client) -> list[ClientExchange]:
        return [exchange for exchange in self.exchanges if exchange.client is client]

    def announce(self, method: str) -> None:
        """Send a notification such as `notifications/tools/list_changed` to all who listen."""
        subscribers = set()
        wanted = f"{method.split('/')[1]}ListChanged"
        for exchange in self.exchanges:
            request = exchange.request
            if request["method"] == LISTEN and not exchange.cancelled.is_set():
                subscribers.add(exchange.client)
                if value_at(request, "params", "notifications", wanted):
                    stamped = rpc(
                        method=method, params={"_meta": {SUBSCRIPTION_KEY: request["id"]}}
                    )
                    exchange.client.tell(stamped, as_line(stamped), exchange.outlet)
        message = rpc(method=method)
        for client in set(self.sessions.values()) - subscribers:
            client.tell(message, as_line(message))

    async def wait_for(self, wanted: Callable[[ClientExchange], bool], seconds: float) -> None:
        """Wait until the exchanges of a kind are over, but no longer than `seconds`."""
        if tasks := [task for exchange, task in self.exchanges.items() if wanted(exchange)]:
            await asyncio.wait(tasks, timeout=seconds)
