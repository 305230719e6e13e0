"""Wraps an environment so that the scheduled faults happen, with all their consequences."""

import re
from collections.abc import Sequence

from reflex_factory.envs.protocol import Environment, EnvSpec, invalid_call
from reflex_factory.envs.results import in_mixed_order
from reflex_factory.faults.arguments import with_key, with_parameter_renamed
from reflex_factory.faults.kind import FaultState, Hit, LaterCall, kind_named
from reflex_factory.faults.schedule import scheduled_strike
from reflex_factory.schemas.messages import Fault, Message, ToolCall, ToolSpec
from reflex_factory.schemas.records import Change, Snapshot, Strike, Variant
from reflex_factory.store.hashing import digest
from reflex_factory.store.migrations import is_from_first_release

ASKS_FOR_ORDER = re.compile(r"order[ _]?by|sort", re.IGNORECASE)
READS_REMEMBERED = 256


class FaultInjector:
    """An environment that passes calls on to `inner`, and injects a variant's faults."""

    def __init__(
        self, inner: Environment, spec: EnvSpec, variant: Variant, *, live: bool = False
    ) -> None:
        """Set `live` when serving a real agent, with no simulated user and no verifier."""
        self._live = live
        self._inner = inner
        self._spec = spec
        self._variant = variant
        self._state = FaultState()
        kinds = [*variant.further, *([variant.strike.kind] if variant.strike else [])]
        self._needs_past = any(kind_named(name).reads_past for name in kinds)

    def _held_fault(self, tool: str) -> Fault | None:
        """Return the fault whose error a tool keeps giving, if there is one."""
        held = self._state.held.get(tool)
        return held.fault if held else None

    def renaming(self, tool: str) -> tuple[str, str] | None:
        """Return the old and new name of the tool's parameter that a fault renamed, if any."""
        fault = self._held_fault(tool)
        return kind_named(fault.kind).renaming(fault) if fault else None

    @property
    def tools(self) -> list[ToolSpec]:
        return [
            with_parameter_renamed(tool, *names) if (names := self.renaming(tool.name)) else tool
            for tool in self._inner.tools
            if not ((fault := self._held_fault(tool.name)) and kind_named(fault.kind).hides_tool)
        ]

    async def call(self, call: ToolCall) -> Message:
        """Return the result that the agent sees for a call, after any fault."""
        state = self._state
        stored = self._as_stored(call)
        if invalid_call(stored, self._inner.tools):
            return await self._inner.call(stored)
        held = self._held_fault(call.name)
        if held and kind_named(held.kind).still_refuses(call, held, state):
            return state.held[call.name]
        if self._needs_past and self._spec.traits(call.name).writes:
            state.past.before_write = await self._inner.snapshot()
        strike = None
        if not (self._variant.spare_recovery and self._is_recovery(call.name)):
            occurrence = state.calls.get(call.name, 0)
            state.calls[call.name] = occurrence + 1
            strike = scheduled_strike(
                self._variant, call.name, occurrence, self._spec.traits(call.name), live=self._live
            )
        result = await (self._strike(stored, strike) if strike else self._inner.call(stored))
        if strike and strike == self._variant.strike and not result.fault:
            # The planned strike did not apply to this call, so it waits for the next one.
            state.calls[call.name] -= 1
        for write in list(state.open_writes):
            if result.sound:
                later = LaterCall(stored, result, self._inner, self._spec, state)
                result = await kind_named(write.kind).affect(write, later)
        if result.sound and self._is_unordered_read_back(call):
            mixed = in_mixed_order(result.content, (self._variant.seed, self._variant.noise_id))
            result = result.model_copy(update={"content": mixed})
        if result.sound:
            self._note_success(stored, result)
        elif result.fault and call.name not in state.recovering:
            state.recovering.append(call.name)
        return result

    def _as_stored(self, call: ToolCall) -> ToolCall:
        """Return the call with the names and values that faults handed out translated back."""
        arguments = {
            name: self._state.aliases.get(value, value) if isinstance(value, str) else value
            for name, value in call.arguments.items()
        }
        if names := self.renaming(call.name):
            arguments = with_key(arguments, names[1], names[0])
        return call.model_copy(update={"arguments": arguments})

    def _is_recovery(self, tool: str) -> bool:
        """Return whether a call to this tool is part of recovering from an earlier fault."""
        for struck in self._state.recovering:
            traits = self._spec.traits(struck)
            if tool in (struck, traits.read_back, traits.alternative, self._spec.refresh_tool):
                return True
        return False

    def _is_unordered_read_back(self, call: ToolCall) -> bool:
        """Return whether a call is a read-back whose records should be shuffled.

        Most stores list a new entry last, where an agent could find it without reading. A live
        server's order is left alone.
        """
        if self._live or is_from_first_release(self._variant):
            return False
        read_backs = {self._spec.traits(tool).read_back for tool in self._state.recovering}
        return call.name in read_backs and not ASKS_FOR_ORDER.search(str(call.arguments))

    def _note_success(self, call: ToolCall, result: Message) -> None:
        """Record what a successful call settles: a recovery, a refreshed credential or a read."""
        state, tool = self._state, call.name
        state.recovering = [
            struck
            for struck in state.recovering
            if tool not in (struck, self._spec.traits(struck).alternative)
        ]
        if tool == self._spec.refresh_tool:
            state.held = {
                name: held
                for name, held in state.held.items()
                if held.fault and held.fault.cue != "expired"
            }
        if self._needs_past and self._spec.traits(tool).read_only:
            state.past.reads[digest(call.name, call.arguments)] = result.content
            if len(state.past.reads) > READS_REMEMBERED:
                del state.past.reads[next(iter(state.past.reads))]

    async def _strike(self, call: ToolCall, strike: Strike) -> Message:
        """Apply a strike to a call. If it does not apply, the result carries no fault."""
        variant, kind = self._variant, kind_named(strike.kind)
        if self.renaming(call.name) or not kind.applies(strike, call, self._spec):
            return await self._inner.call(call)
        key = (variant.seed, variant.noise_id, strike.tool, strike.occurrence)
        hit = Hit(call, self._inner, self._spec, strike, variant, self._state, key, self._live)
        return await kind.strike(hit)

    async def changes(self, checks: Sequence[ToolCall] = ()) -> list[Change]:
        # A late write lands even if the agent has stopped, so the verifier must see it.
        for write in self._state.open_writes:
            await write.land(self._inner)
        return await self._inner.changes(checks)

    async def snapshot(self) -> Snapshot:
        faults = self._state.model_dump(mode="json", exclude_defaults=True)
        return {"inner": await self._inner.snapshot(), "faults": faults}

    async def restore(self, snapshot: Snapshot) -> None:
        await self._inner.restore(snapshot["inner"])
        self._state = FaultState.model_validate(snapshot["faults"])
