"""The real server as an Environment, so that the injector and the guard wrap it unchanged."""

import asyncio
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from uuid import uuid4

from reflex_factory.envs.protocol import EnvSpec, ToolTraits
from reflex_factory.envs.safe_tools import listed_tool, safe_schema
from reflex_factory.protect.proxy.knowledge import Knowledge
from reflex_factory.protect.proxy.replies import CANCELLED, Json, as_line, as_message, error_line
from reflex_factory.schemas.messages import Message, ToolCall, ToolSpec
from reflex_factory.schemas.records import Change, Snapshot
from reflex_factory.schemas.traits import TRAITS_KEY

MOST_PAGES = 100
LISTING_SECONDS = 10
MOST_WAITING = 10_000


@dataclass
class Trip:
    """One request of the client's, and the lines that the server has sent back for it."""

    request: Json
    line: bytes
    replies: list[bytes] = field(default_factory=list)
    abandoned: bool = False


current_trip: ContextVar[Trip] = ContextVar("current_trip")


def _declared(definition: Json, *, read_only: bool) -> ToolTraits:
    traits = ToolTraits()
    with suppress(KeyError, TypeError, ValueError):
        traits = ToolTraits.model_validate(definition["_meta"][TRAITS_KEY])
    hints = definition.get("annotations")
    idempotent = isinstance(hints, dict) and hints.get("idempotentHint") is True
    return traits.model_copy(update={"read_only": read_only, "idempotent": idempotent})


def _envelope(request: Json) -> Json:
    """The protocol details of a client's request, for one of our own."""
    meta = request["params"].get("_meta")
    kept = {k: v for k, v in meta.items() if k != "progressToken"} if isinstance(meta, dict) else {}
    return {"_meta": kept} if kept else {}


class Upstream:
    id = "proxy"

    def __init__(
        self, send: Callable[[bytes], None], knowledge: Knowledge, timeout: float | None = None
    ) -> None:
        self.spec = EnvSpec(description="", tools=knowledge.traits({}))
        self.output_schemas: dict[str, Json | None] = {}
        self._send, self._knowledge, self._timeout = send, knowledge, timeout
        self._waiting: dict[str, asyncio.Future[bytes]] = {}
        self._tools: dict[str, ToolSpec] = {}
        self._declared: dict[str, ToolTraits] = {}

    @property
    def tools(self) -> list[ToolSpec]:
        return list(self._tools.values())

    def learn(self, listed: list[Json]) -> None:
        for definition in listed:
            tool = listed_tool("", definition)
            parameters = safe_schema(tool.schema)[0]
            self._tools[tool.name] = ToolSpec(
                name=tool.name, description=tool.description, parameters=parameters
            )
            self.output_schemas[tool.name] = (
                definition.get("outputSchema") and safe_schema(definition["outputSchema"])[0]
            )
            self._declared[tool.name] = _declared(definition, read_only=tool.read_only)
        self.spec.tools.update(self._knowledge.traits(self._declared))

    def takes(self, key: str, line: bytes) -> bool:
        """Whether this reply is to a request sent here, even one that was given up."""
        if (reply := self._waiting.pop(key, None)) and not reply.done():
            reply.set_result(line)
        return reply is not None

    async def _ask(self, request: Json, line: bytes | None, seconds: float | None) -> bytes:
        if len(self._waiting) >= MOST_WAITING:
            self._waiting = {key: each for key, each in self._waiting.items() if not each.done()}
        reply: asyncio.Future[bytes] = asyncio.get_running_loop().create_future()
        self._waiting[repr(request["id"])] = reply
        self._send(line or as_line(request))
        try:
            async with asyncio.timeout(seconds):
                return await reply
        except TimeoutError:
            params = {"requestId": request["id"]}
            self._send(as_line({"jsonrpc": "2.0", "method": CANCELLED, "params": params}))
            return error_line(request["id"], f"No reply came in {seconds:g} s.")

    async def list_tools(self, like: Json) -> None:
        """For a client that calls without listing. `like` lends its protocol details."""
        params = _envelope(like)
        for _ in range(MOST_PAGES):
            request = like | {"id": uuid4().hex, "method": "tools/list", "params": params}
            page = json.loads(await self._ask(request, None, LISTING_SECONDS)).get("result") or {}
            self.learn(page.get("tools") or [])
            if page.get("nextCursor") in (None, params.get("cursor")):
                return
            params = params | {"cursor": page["nextCursor"]}

    async def reply_to(self, call: ToolCall) -> Json:
        trip = current_trip.get()
        request, params = trip.request, trip.request["params"]
        line: bytes | None = trip.line
        if not (own := call.name == params["name"]):
            params = _envelope(request) | {"name": call.name}
        if not own or call.arguments != (params.get("arguments") or {}):
            request, line = request | {"params": params | {"arguments": call.arguments}}, None
        # The client's own id goes first, so that it can cancel. An id may not be used twice.
        if trip.replies or not own:
            request, line = request | {"id": uuid4().hex}, None
        reply = await self._ask(request, line, self._timeout)
        trip.replies += [reply] * own
        return dict(json.loads(reply))

    async def call(self, call: ToolCall) -> Message:
        return as_message(call, await self.reply_to(call))

    async def changes(self, checks: Sequence[ToolCall] = ()) -> list[Change]:
        raise NotImplementedError("Nothing is verified behind a proxy.")

    async def snapshot(self) -> Snapshot:
        """A live server has none, and the injector takes an empty one to mean so."""
        return {}

    async def restore(self, snapshot: Snapshot) -> None:
        raise NotImplementedError("A live server cannot be restored.")
