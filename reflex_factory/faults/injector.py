"""An Environment wrapper that makes scheduled faults happen, with their consequences."""

from collections.abc import Sequence

from pydantic import BaseModel

from reflex_factory.envs.protocol import Environment, EnvSpec, invalid_call
from reflex_factory.faults.catalog import CUES, error_text
from reflex_factory.faults.schedule import scheduled_strike
from reflex_factory.schemas.messages import Cue, Fault, Message, ToolCall, tool_error
from reflex_factory.schemas.records import Change, Snapshot, Strike, Variant
from reflex_factory.store.hashing import pick


class _State(BaseModel):
    calls: dict[str, int] = {}
    # The error that a tool keeps giving, until it is fixed or for good.
    held: dict[str, Message] = {}
    # Corrected values that an error handed out, and the stored values that they stand for.
    aliases: dict[str, str] = {}
    recovering: list[str] = []


def correction(call: ToolCall, cue: Cue, spec: EnvSpec, key: object) -> tuple[str, str] | None:
    """The argument that a `moved` or `rejected` error refuses, and the value that it asks for."""
    texts = {
        name: value for name, value in sorted(call.arguments.items()) if isinstance(value, str)
    }
    if cue == "moved":
        name = spec.traits(call.name).id_argument
        suffix = pick(["-B", "-v2", "-R1", "-new", "-02"], key, "moved")
        return (name, texts[name] + suffix) if name in texts else None
    cased = [name for name, value in texts.items() if value.upper() != value.lower()]
    if not cased:
        return None
    name = min(cased, key=lambda name: len(texts[name]))
    value = texts[name]
    return name, value.upper() if value.islower() else value.lower()


class FaultInjector:
    def __init__(self, inner: Environment, spec: EnvSpec, variant: Variant) -> None:
        self.tools = inner.tools
        self._inner = inner
        self._spec = spec
        self._variant = variant
        self._state = _State()

    async def call(self, call: ToolCall) -> Message:
        state = self._state
        stored = self._with_stored_values(call)
        if invalid_call(stored, self.tools):
            return await self._inner.call(stored)
        if (held := state.held.get(call.name)) and self._still_refused(call, held):
            return held
        if not (self._variant.spare_recovery and self._is_recovery(call.name)):
            occurrence = state.calls.get(call.name, 0)
            state.calls[call.name] = occurrence + 1
            if strike := scheduled_strike(self._variant, call.name, occurrence):
                return await self._strike(stored, strike)
        result = await self._inner.call(stored)
        if not result.error:
            self._note_success(call.name)
        return result

    def _with_stored_values(self, call: ToolCall) -> ToolCall:
        arguments = {
            name: self._state.aliases.get(value, value) if isinstance(value, str) else value
            for name, value in call.arguments.items()
        }
        return call.model_copy(update={"arguments": arguments})

    def _still_refused(self, call: ToolCall, held: Message) -> bool:
        fault = held.fault
        if fault is None or fault.argument is None or fault.replacement is None:
            return True
        return bool(call.arguments.get(fault.argument) == self._state.aliases[fault.replacement])

    def _is_recovery(self, tool: str) -> bool:
        for struck in self._state.recovering:
            traits = self._spec.traits(struck)
            if tool in (struck, traits.read_back, traits.alternative, self._spec.refresh_tool):
                return True
        return False

    def _note_success(self, tool: str) -> None:
        state = self._state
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

    async def _strike(self, call: ToolCall, strike: Strike) -> Message:
        state = self._state
        key = (self._variant.seed, self._variant.id, strike.tool, strike.occurrence)
        fault = Fault(family=strike.family, kind=strike.kind, cue=CUES[strike.kind][strike.family])
        value, ran = "", None
        if fault.cue in ("moved", "rejected"):
            fix = correction(call, fault.cue, self._spec, key)
            if fix is None:
                return await self._postpone(call)
            value = call.arguments[fix[0]]
            state.aliases[fix[1]] = value
            fault = fault.model_copy(update={"argument": fix[0], "replacement": fix[1]})
        elif strike.kind == "committed":
            result = await self._inner.call(call)
            if result.error:
                state.calls[call.name] -= 1
                return result
            ran = result.ran
        text = error_text(fault, self._variant.wordings, call.name, value, key)
        error = tool_error(text, fault, ran)
        if strike.kind in ("fixable", "lasting"):
            state.held[call.name] = error
        if call.name not in state.recovering:
            state.recovering.append(call.name)
        return error

    async def _postpone(self, call: ToolCall) -> Message:
        """The call has no argument that the fault could refuse, so the fault waits for the next."""
        self._state.calls[call.name] -= 1
        return await self._inner.call(call)

    async def changes(self, checks: Sequence[ToolCall] = ()) -> list[Change]:
        return await self._inner.changes(checks)

    async def snapshot(self) -> Snapshot:
        faults = self._state.model_dump(mode="json", exclude_defaults=True)
        return {"inner": await self._inner.snapshot(), "faults": faults}

    async def restore(self, snapshot: Snapshot) -> None:
        await self._inner.restore(snapshot["inner"])
        self._state = _State.model_validate(snapshot["faults"])
