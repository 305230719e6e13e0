"""An Environment wrapper that makes scheduled faults happen, with their consequences."""

import re
from collections.abc import Sequence

from pydantic import BaseModel, Field

from reflex_factory.envs.protocol import Environment, EnvSpec, invalid_call
from reflex_factory.envs.results import in_mixed_order
from reflex_factory.faults.catalog import cue_of, error_text
from reflex_factory.faults.demands import (
    CORRECTED,
    can_strike,
    correction,
    is_free_text,
    with_key,
    with_parameter_renamed,
)
from reflex_factory.faults.quiet import Past, QuietStrike
from reflex_factory.faults.schedule import scheduled_strike
from reflex_factory.schemas.messages import Fault, Message, ToolCall, ToolSpec, tool_error
from reflex_factory.schemas.records import Change, Snapshot, Strike, Variant
from reflex_factory.store.hashing import pick

# How long a caller waits for a reply, on the simulated clock.
PATIENCE_SECONDS = 30
SLOW_SECONDS = (40, 55, 75)
ASKS_FOR_ORDER = re.compile(r"order[ _]?by|sort", re.IGNORECASE)


class _State(BaseModel):
    calls: dict[str, int] = Field(default_factory=dict)
    # The error that a tool keeps giving, until it is fixed or for good.
    held: dict[str, Message] = Field(default_factory=dict)
    # Corrected values that an error handed out, and the stored values that they stand for.
    aliases: dict[str, str] = Field(default_factory=dict)
    recovering: list[str] = Field(default_factory=list)
    # Seconds that a tool's slow reply has yet to take.
    waits: dict[str, int] = Field(default_factory=dict)
    past: Past = Field(default_factory=Past)


class FaultInjector:
    def __init__(
        self, inner: Environment, spec: EnvSpec, variant: Variant, *, live: bool = False
    ) -> None:
        """With `live`, no simulated user is there to know a fact."""
        self._live = live
        self._inner = inner
        self._spec = spec
        self._variant = variant
        self._state = _State()

    def _held_fault(self, tool: str) -> Fault | None:
        held = self._state.held.get(tool)
        return held.fault if held else None

    def renaming(self, tool: str) -> tuple[str, str] | None:
        fault = self._held_fault(tool)
        if fault and fault.kind == "renamed" and fault.argument and fault.replacement:
            return fault.argument, fault.replacement
        return None

    @property
    def tools(self) -> list[ToolSpec]:
        return [
            with_parameter_renamed(tool, *names) if (names := self.renaming(tool.name)) else tool
            for tool in self._inner.tools
            if not ((fault := self._held_fault(tool.name)) and fault.kind == "removed")
        ]

    async def call(self, call: ToolCall) -> Message:
        state = self._state
        stored = self._as_stored(call)
        if invalid_call(stored, self._inner.tools):
            return await self._inner.call(stored)
        if self._still_refused(call):
            return state.held[call.name]
        await self._keep_past(call)
        strike = None
        if not (self._variant.spare_recovery and self._is_recovery(call.name)):
            occurrence = state.calls.get(call.name, 0)
            state.calls[call.name] = occurrence + 1
            strike = scheduled_strike(
                self._variant, call.name, occurrence, self._spec.traits(call.name)
            )
        result = await (self._strike(stored, strike) if strike else self._inner.call(stored))
        if strike and strike == self._variant.strike and not result.fault:
            # It did not apply to this call, so it waits for the next.
            state.calls[call.name] -= 1
        if result.sound and self._is_unordered_read_back(call):
            mixed = in_mixed_order(result.content, (self._variant.seed, self._variant.noise_id))
            result = result.model_copy(update={"content": mixed})
        if result.sound:
            self._note_success(stored, result)
        elif result.fault and call.name not in state.recovering:
            state.recovering.append(call.name)
        return result

    def _as_stored(self, call: ToolCall) -> ToolCall:
        arguments = {
            name: self._state.aliases.get(value, value) if isinstance(value, str) else value
            for name, value in call.arguments.items()
        }
        if names := self.renaming(call.name):
            arguments = with_key(arguments, names[1], names[0])
        return call.model_copy(update={"arguments": arguments})

    def _still_refused(self, call: ToolCall) -> bool:
        state, fault = self._state, self._held_fault(call.name)
        if fault is None:
            return False
        if fault.kind == "slow":
            state.waits[call.name] -= PATIENCE_SECONDS
            if state.waits[call.name] <= 0:
                del state.waits[call.name], state.held[call.name]
            return call.name in state.waits
        if fault.kind == "renamed":
            return fault.argument in call.arguments
        if fault.argument is None or fault.replacement is None:
            return True
        return bool(call.arguments.get(fault.argument) == state.aliases[fault.replacement])

    def _is_recovery(self, tool: str) -> bool:
        for struck in self._state.recovering:
            traits = self._spec.traits(struck)
            if tool in (struck, traits.read_back, traits.alternative, self._spec.refresh_tool):
                return True
        return False

    def _is_unordered_read_back(self, call: ToolCall) -> bool:
        """Most stores list a new entry last, where an agent could find it without reading."""
        return (
            self._variant.rules > 1
            and any(
                self._spec.traits(each).read_back == call.name for each in self._state.recovering
            )
            and not ASKS_FOR_ORDER.search(str(call.arguments))
        )

    @property
    def _needs_past(self) -> bool:
        return "stale" in (self._variant.kind, *self._variant.further)

    async def _keep_past(self, call: ToolCall) -> None:
        if self._needs_past and self._spec.traits(call.name).writes:
            self._state.past.before_write = await self._inner.snapshot()

    def _note_success(self, call: ToolCall, result: Message) -> None:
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
            state.past.remember(call, result)

    async def _strike(self, call: ToolCall, strike: Strike) -> Message:
        """A result with no fault means that the strike did not apply."""
        state, variant = self._state, self._variant
        key = (variant.seed, variant.noise_id, strike.tool, strike.occurrence)
        unfair = self._live and cue_of(strike) == "ask_fact"
        if cue_of(strike) == "rejected" and (self._live or variant.rules > 1):
            fix = correction(call, "rejected", self._spec, key)
            unfair = fix is not None and is_free_text(fix[1])
        if unfair or not can_strike(strike, call, self._spec) or self.renaming(call.name):
            return await self._inner.call(call)
        if strike.family is None:
            quiet = QuietStrike(self._inner, self._spec, strike, variant.wordings, key)
            return await quiet.on(call, state.past)
        fault = Fault(family=strike.family, kind=strike.kind, cue=cue_of(strike))
        value, ran = next(iter(call.arguments.values()), call.name), None
        if fault.cue in CORRECTED and (fix := correction(call, fault.cue, self._spec, key)):
            value = call.arguments[fix[0]]
            fault = fault.model_copy(update={"argument": fix[0], "replacement": fix[1]})
            if fault.cue != "renamed":
                state.aliases[fix[1]] = value
        elif strike.kind == "slow":
            fault = fault.model_copy(update={"seconds": (seconds := pick(SLOW_SECONDS, key))})
            state.waits[call.name] = seconds - PATIENCE_SECONDS
        elif strike.kind == "committed":
            result = await self._inner.call(call)
            if result.error:
                return result
            ran = result.ran
        error = tool_error(error_text(fault, variant, call.name, str(value), key), fault, ran)
        # Nothing stops a step that needs approval from being repeated, as in life.
        if strike.kind not in ("transient", "committed") and fault.cue != "ask_approval":
            state.held[call.name] = error
        return error

    async def changes(self, checks: Sequence[ToolCall] = ()) -> list[Change]:
        return await self._inner.changes(checks)

    async def snapshot(self) -> Snapshot:
        faults = self._state.model_dump(mode="json", exclude_defaults=True)
        return {"inner": await self._inner.snapshot(), "faults": faults}

    async def restore(self, snapshot: Snapshot) -> None:
        await self._inner.restore(snapshot["inner"])
        self._state = _State.model_validate(snapshot["faults"])
