"""The handler that injects faults into tool calls, and checks their results with the guard."""

import asyncio
import time
from collections import OrderedDict, UserDict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import cast

from reflex_factory.faults.arguments import with_parameter_renamed
from reflex_factory.faults.injector import FaultInjector
from reflex_factory.faults.kind import kind_named
from reflex_factory.protect.checks.guard import Guard, warned
from reflex_factory.protect.proxy.client_exchange import ClientExchange
from reflex_factory.protect.proxy.exchange import Exchange, Handler, Json, Reply
from reflex_factory.protect.proxy.replies import as_message, changed_result, own_result
from reflex_factory.protect.proxy.upstream import Trip, UnfinishedCallError, Upstream, current_trip
from reflex_factory.protect.proxy.wire import TOOLS_CHANGED, rpc
from reflex_factory.schemas.guard_rules import Rules
from reflex_factory.schemas.messages import Message, ToolCall, ToolSpec
from reflex_factory.schemas.records import Variant
from reflex_factory.schemas.traits import ToolTraits

# Live data changes behind the guard's back, so after a pause it starts afresh.
FORGET_SECONDS = 60
MOST_CLIENTS = 256
MOST_PAGES = 100
LISTING_SECONDS = 10


class _ReadsOfCurrentClient(UserDict[str, str]):
    def __init__(self) -> None:
        """Keep no data, since each client's is with its trip."""

    @property
    def data(self) -> dict[str, str]:  # type: ignore[override]
        return current_trip.get().past_reads


class _ServerFaults(FaultInjector):
    """The faults that one user of the server meets. They last when that user connects again."""

    def __init__(self, upstream: Upstream, variant: Variant, call_counts: dict[str, int]) -> None:
        """All users share `call_counts`, so that a strike on a tool's first call comes once."""
        super().__init__(upstream, upstream.spec, variant, live=True)
        self._state.calls = call_counts
        self._state.past.reads = cast("dict[str, str]", _ReadsOfCurrentClient())


@dataclass
class _ClientMemory:
    injector: FaultInjector | None
    guard: Guard | None
    past_reads: dict[str, str] = field(default_factory=dict)
    last_call: float = field(default_factory=time.monotonic)


class Interception:
    """A `Handler`. The guard is outermost, then come the faults, then `inner` or the server."""

    def __init__(
        self,
        variant: Variant | None,
        rules: Rules | None,
        declared: Mapping[str, ToolTraits],
        inner: Handler | None = None,
    ) -> None:
        """`declared` has the traits that the user gave, which overrule the server's."""
        self.methods = {"tools/call", "tools/list", *(inner.methods if inner else ())}
        self._upstream, self._rules, self._inner = Upstream(declared, inner), rules, inner
        self._variant = variant
        self._call_counts: dict[str, int] = {}
        self._injector_of = lru_cache(MOST_CLIENTS)(self._new_injector)
        self._memories: OrderedDict[str, _ClientMemory] = OrderedDict()

    def _new_injector(self, user: str) -> FaultInjector | None:
        """Keep faults apart by user, since an error or a lagging read can show a user's data."""
        if self._variant is None:
            return None
        return _ServerFaults(self._upstream, self._variant, self._call_counts)

    def tools_changed(self) -> None:
        self._upstream.forget_tools()
        if self._inner:
            self._inner.tools_changed()

    async def close(self) -> None:
        if self._inner:
            await self._inner.close()

    async def handle(self, exchange: Exchange) -> Reply:
        if exchange.request["method"] == "tools/call":
            return await self._call(exchange)
        reply = await self._upstream.reply_to(exchange)
        if exchange.request["method"] == "tools/list":
            # A list of an unexpected shape is the client's to judge.
            with suppress(KeyError, TypeError, AttributeError):
                result = reply.message["result"]
                tools = self._listing(result["tools"], self._memory_of(exchange).injector)
                if tools != result["tools"]:
                    return Reply(reply.message | {"result": result | {"tools": tools}})
        return reply

    def _listing(self, tools: list[Json], injector: FaultInjector | None) -> list[Json]:
        """Return the server's own list, less what faults have removed or renamed."""
        self._upstream.learn(tools)
        offered = {tool.name for tool in (injector or self._upstream).tools}
        listed = []
        for tool in tools:
            if names := injector and injector.renaming(tool["name"]):
                schema = {"properties": {}} | tool["inputSchema"]
                spec = ToolSpec(name=tool["name"], description="", parameters=schema)
                tool = tool | {"inputSchema": with_parameter_renamed(spec, *names).parameters}
            if tool["name"] in offered:
                listed.append(tool)
        return listed

    async def _fetch_tools(self, exchange: Exchange) -> None:
        """Learn the tools for a client that calls without listing them."""
        params: Json = {}
        with suppress(TimeoutError, KeyError, TypeError, AttributeError):
            async with asyncio.timeout(LISTING_SECONDS):
                for _ in range(MOST_PAGES):
                    page = (await exchange.ask_server("tools/list", params)).message["result"]
                    self._upstream.learn(page["tools"])
                    if page.get("nextCursor") in (None, params.get("cursor")):
                        return
                    params = {"cursor": page["nextCursor"]}

    def _memory_of(self, exchange: Exchange) -> _ClientMemory:
        """Return this client's guard and past reads, which no other client shares."""
        # Requests with no session still add up to one client, by credential or by connection.
        key = (
            exchange.client.key if isinstance(exchange, ClientExchange) else exchange.caller.session
        )
        if (memory := self._memories.pop(key, None)) is None:
            injector = self._injector_of(exchange.caller.subject or exchange.caller.credential)
            guard = Guard(injector or self._upstream, self._rules) if self._rules else None
            memory = _ClientMemory(injector, guard)
        elif memory.guard and time.monotonic() - memory.last_call > FORGET_SECONDS:
            memory.guard.forget()
        self._memories[key] = memory
        if len(self._memories) > MOST_CLIENTS:
            self._memories.popitem(last=False)
        return memory

    async def _call(self, exchange: Exchange) -> Reply:
        """Answer one tool call through the guard and the faults."""
        params = exchange.request["params"]
        call = ToolCall(name=params["name"], arguments=params.get("arguments") or {})
        if self._variant and call.name not in self._upstream.output_schemas:
            await self._fetch_tools(exchange)
        memory = self._memory_of(exchange)
        token = current_trip.set(trip := Trip(exchange, memory.past_reads))
        try:
            shown = await (memory.guard or memory.injector or self._upstream).call(call)
        except UnfinishedCallError:
            assert trip.first_reply
            return trip.first_reply
        finally:
            current_trip.reset(token)
            memory.last_call = time.monotonic()
        return self._reply(exchange, call, trip.first_reply, shown)

    def _reply(
        self, exchange: Exchange, call: ToolCall, reply: Reply | None, shown: Message
    ) -> Reply:
        """Return the server's reply if `shown` says the same, or else one that says `shown`."""
        true = as_message(call, reply.message) if reply else None
        if reply and true and true.content == shown.content and not shown.doubts:
            return reply
        if reply and true and not (shown.error or true.error):
            if (result := self._changed(call, reply.message["result"], true, shown)) is None:
                return reply
        else:
            result = own_result(shown, self._upstream.output_schemas.get(call.name))
        if shown.doubts:
            exchange.add_notes({"doubts": shown.doubts})
        if shown.fault:
            exchange.add_notes({"fault": shown.fault.model_dump(exclude_none=True)})
            if kind_named(shown.fault.kind).changes_tools:
                exchange.notify_clients(TOOLS_CHANGED)
        return Reply(rpc(id=exchange.request["id"], result=result))

    def _changed(self, call: ToolCall, result: Json, true: Message, shown: Message) -> Json | None:
        """Return the server's result with a fault's change and the guard's warning in it."""
        schema = self._upstream.output_schemas.get(call.name)
        text = shown.content
        changed = (
            result if text == true.content else changed_result(result, true.content, text, schema)
        )
        if changed and shown.doubts:
            return changed_result(changed, text, warned(shown).content, schema)
        return changed
