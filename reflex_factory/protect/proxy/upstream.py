"""The real server as an Environment, so that the injector and the guard wrap it unchanged."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass

from reflex_factory.envs.protocol import EnvSpec
from reflex_factory.envs.safe_tools import listed_tool, safe_schema
from reflex_factory.protect.proxy.exchange import Exchange, Handler, Json, Reply
from reflex_factory.protect.proxy.replies import as_message, is_interim
from reflex_factory.protect.proxy.wire import URL_ELICITATION_REQUIRED, value_at
from reflex_factory.schemas.messages import Message, ToolCall, ToolSpec
from reflex_factory.schemas.records import Change, Snapshot
from reflex_factory.schemas.traits import TRAITS_KEY, ToolTraits


@dataclass
class Trip:
    """One tool call of a client's, while faults and the guard work on it."""

    exchange: Exchange
    # What this client's reads gave the last time, which is all that a stale fault may replay.
    past_reads: dict[str, str]
    first_reply: Reply | None = None


class UnfinishedCallError(Exception):
    """The server wants input or has started a task, so there is no result to work on yet."""


current_trip: ContextVar[Trip] = ContextVar("current_trip")


def _traits_of(definition: Json, *, read_only: bool) -> ToolTraits:
    """Return a tool's traits. Those in its `_meta` overrule its hints."""
    idempotent = value_at(definition, "annotations", "idempotentHint") is True
    hinted = {"read_only": read_only, "idempotent": idempotent}
    with suppress(TypeError, ValueError):
        return ToolTraits.model_validate(hinted | value_at(definition, "_meta", TRAITS_KEY))
    return ToolTraits.model_validate(hinted)


class Upstream:
    id = "proxy"

    def __init__(self, declared: Mapping[str, ToolTraits], inner: Handler | None) -> None:
        """`declared` has the traits that the user gave, which overrule the server's."""
        self.spec = EnvSpec(description="")
        self.spec.tools.update(declared)
        self.output_schemas: dict[str, Json | None] = {}
        self._declared, self._inner = declared, inner
        self._tools: dict[str, ToolSpec] = {}

    @property
    def tools(self) -> list[ToolSpec]:
        return list(self._tools.values())

    def learn(self, listed: list[Json]) -> None:
        """Add one page of the server's tool list."""
        for definition in listed:
            tool = listed_tool("", definition)
            parameters = safe_schema(tool.schema)[0]
            self._tools[tool.name] = ToolSpec(
                name=tool.name, description=tool.description, parameters=parameters
            )
            self.output_schemas[tool.name] = (
                definition.get("outputSchema") and safe_schema(definition["outputSchema"])[0]
            )
            own = _traits_of(definition, read_only=tool.read_only)
            self.spec.tools[tool.name] = self._declared.get(tool.name, own)

    def forget_tools(self) -> None:
        self._tools.clear()
        self.output_schemas.clear()

    async def reply_to(self, exchange: Exchange) -> Reply:
        """Return the reply to the unchanged request, by way of the inner handler if it takes it."""
        if self._inner and exchange.request["method"] in self._inner.methods:
            return await self._inner.handle(exchange)
        return await exchange.forward()

    async def call(self, call: ToolCall) -> Message:
        trip = current_trip.get()
        exchange, params = trip.exchange, trip.exchange.request["params"]
        if call.name != params["name"]:
            other = {"name": call.name, "arguments": call.arguments}
            return as_message(call, (await exchange.ask_server("tools/call", other)).message)
        if call.arguments == (params.get("arguments") or {}):
            reply = await self.reply_to(exchange)
        else:
            reply = await exchange.forward(params | {"arguments": call.arguments})
        if trip.first_reply is None:
            trip.first_reply = reply
            wants_visit = value_at(reply.message, "error", "code") == URL_ELICITATION_REQUIRED
            if wants_visit or is_interim(reply.message):
                raise UnfinishedCallError
        return as_message(call, reply.message)

    async def changes(self, checks: Sequence[ToolCall] = ()) -> list[Change]:
        raise NotImplementedError("Nothing is verified behind a proxy.")

    async def snapshot(self) -> Snapshot:
        """Return an empty snapshot, which tells the injector that a live server has none."""
        return {}

    async def restore(self, snapshot: Snapshot) -> None:
        raise NotImplementedError("A live server cannot be restored.")
