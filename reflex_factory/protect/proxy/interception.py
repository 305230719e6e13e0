"""What the proxy does to a tool call, and to the list of tools."""

import json
import time

from reflex_factory.envs.protocol import Environment
from reflex_factory.faults.arguments import with_parameter_renamed
from reflex_factory.faults.injector import FaultInjector
from reflex_factory.protect.checks.guard import Guard, warned
from reflex_factory.protect.proxy.protected import ProtectedUpstream
from reflex_factory.protect.proxy.replies import (
    Json,
    as_line,
    as_message,
    changed_result,
    own_result,
)
from reflex_factory.protect.proxy.upstream import Trip, Upstream, current_trip
from reflex_factory.schemas.guard_rules import Rules
from reflex_factory.schemas.messages import Message, ToolCall, ToolSpec
from reflex_factory.schemas.records import Variant

# Live data changes behind the guard's back, so after a pause it starts afresh.
FORGET_SECONDS = 60


class Interception:
    def __init__(self, upstream: Upstream, variant: Variant | None, rules: Rules | None) -> None:
        self.upstream = upstream
        self._recovers, self._listed = isinstance(upstream, ProtectedUpstream), False
        self.injector = (
            FaultInjector(upstream, upstream.spec, variant, live=True) if variant else None
        )
        inner: Environment = self.injector or upstream
        self._guard = Guard(inner, rules) if rules else None
        self._env = self._guard or inner
        self._last_call = time.monotonic()

    def listing(self, tools: list[Json]) -> list[Json]:
        """The server's own list, less what faults have removed or renamed."""
        self.upstream.learn(tools)
        offered = {tool.name for tool in self._env.tools}
        listed = []
        for tool in (each for each in tools if each["name"] in offered):
            if names := self.injector and self.injector.renaming(tool["name"]):
                schema = {"properties": {}} | tool["inputSchema"]
                spec = ToolSpec(name=tool["name"], description="", parameters=schema)
                tool = tool | {"inputSchema": with_parameter_renamed(spec, *names).parameters}
            listed.append(tool)
        return listed

    async def answer(self, trip: Trip) -> tuple[bytes, Json]:
        """The line for the client, and notes on it for the transcript."""
        request, params = trip.request, trip.request["params"]
        call = ToolCall(name=params["name"], arguments=params.get("arguments") or {})
        unknown = call.name not in self.upstream.output_schemas
        if unknown and (self.injector or (self._recovers and not self._listed)):
            await self.upstream.list_tools(request)
            self._listed = True
        if self._guard and time.monotonic() - self._last_call > FORGET_SECONDS:
            self._guard.forget()
        current_trip.set(trip)
        shown = await self._env.call(call)
        self._last_call = time.monotonic()
        # Recovery goes by the last of its tries, and the guard by the first of two reads.
        line = trip.replies[-1 if self._recovers else 0] if trip.replies else None
        reply = json.loads(line) if line else None
        true = reply and as_message(call, reply)
        if reply and reply["id"] != request["id"]:
            line = as_line(reply | {"id": request["id"]})
        if line and true and true.content == shown.content and not shown.doubts:
            return line, {}
        # An error that a server did not flag has no form that a success could take.
        replaced = self._recovers and true and not shown.content.startswith(true.content)
        if line and reply and true and not (shown.error or true.error or replaced):
            if (result := self._changed(call, reply["result"], true, shown)) is None:
                return line, {}
        else:
            result = own_result(shown, self.upstream.output_schemas.get(call.name))
        notes: Json = {"doubts": shown.doubts} if shown.doubts else {}
        if shown.fault:
            notes["fault"] = shown.fault.model_dump(exclude_none=True)
        return as_line({"jsonrpc": "2.0", "id": request["id"], "result": result}), notes

    def _changed(self, call: ToolCall, result: Json, true: Message, shown: Message) -> Json | None:
        schema = self.upstream.output_schemas.get(call.name)
        text = shown.content
        changed = (
            result if text == true.content else changed_result(result, true.content, text, schema)
        )
        if changed and shown.doubts:
            return changed_result(changed, text, warned(shown).content, schema)
        return changed
