"""The real server as an Environment, so that the injector and the guard wrap it unchanged."""

import asyncio
import json
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from uuid import uuid4

from reflex_factory.envs.protocol import EnvSpec, ToolTraits
from reflex_factory.envs.safe_tools import listed_tool, safe_schema
from reflex_factory.proxy.replies import Json, as_line, as_message
from reflex_factory.schemas.messages import Message, ToolCall, ToolSpec
from reflex_factory.schemas.records import Change, Snapshot

MOST_PAGES = 100


@dataclass
class Trip:
    """One request of the client's, and the lines that the server has sent back for it."""

    request: Json
    replies: list[bytes] = field(default_factory=list)


current_trip: ContextVar[Trip] = ContextVar("current_trip")


class Upstream:
    def __init__(self, send: Callable[[bytes], None], read_only: Sequence[str]) -> None:
        self.spec = EnvSpec(
            description="", tools=dict.fromkeys(read_only, ToolTraits(read_only=True))
        )
        self.output_schemas: dict[str, Json | None] = {}
        self.waiting: dict[str, asyncio.Future[bytes]] = {}
        self._send = send
        self._tools: dict[str, ToolSpec] = {}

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
            if tool.read_only:
                self.spec.tools[tool.name] = ToolTraits(read_only=True)

    async def _ask(self, request: Json) -> bytes:
        reply: asyncio.Future[bytes] = asyncio.get_running_loop().create_future()
        self.waiting[repr(request["id"])] = reply
        self._send(as_line(request))
        return await reply

    async def list_tools(self, like: Json) -> None:
        """For a client that calls without listing. `like` lends its protocol details."""
        params = {key: value for key, value in like["params"].items() if key == "_meta"}
        for _ in range(MOST_PAGES):
            request = like | {"id": uuid4().hex, "method": "tools/list", "params": params}
            page = json.loads(await self._ask(request)).get("result") or {}
            self.learn(page.get("tools") or [])
            if page.get("nextCursor") in (None, params.get("cursor")):
                return
            params = params | {"cursor": page["nextCursor"]}

    async def call(self, call: ToolCall) -> Message:
        trip = current_trip.get()
        request = trip.request
        if call.arguments != (request["params"].get("arguments") or {}):
            request = request | {"params": request["params"] | {"arguments": call.arguments}}
        # The client's own id goes first, so that it can cancel. An id may not be used twice.
        line = await self._ask(request | {"id": uuid4().hex} if trip.replies else request)
        trip.replies.append(line)
        return as_message(call, json.loads(line))

    async def changes(self, checks: Sequence[ToolCall] = ()) -> list[Change]:
        raise NotImplementedError("Nothing is verified behind a proxy.")

    async def snapshot(self) -> Snapshot:
        """A live server has none, and the injector takes an empty one to mean so."""
        return {}

    async def restore(self, snapshot: Snapshot) -> None:
        raise NotImplementedError("A live server cannot be restored.")
