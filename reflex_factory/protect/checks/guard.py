"""The guard as an Environment wrapper."""

from collections.abc import Sequence

from pydantic import BaseModel

from reflex_factory.envs.protocol import Environment
from reflex_factory.protect.checks.doubts import Memory, differences, doubts
from reflex_factory.protect.checks.reading import Reading
from reflex_factory.schemas.guard_rules import Rules, ToolRules
from reflex_factory.schemas.messages import GuardNote, Message, ToolCall, ToolSpec
from reflex_factory.schemas.records import Change, Snapshot
from reflex_factory.store.hashing import digest

DOUBTS_SHOWN = 3


def warned(result: Message) -> Message:
    """Return the result with the guard's warning added, as a model is to see it."""
    if not result.doubts:
        return result
    warning = (
        f"Guard: do not trust this result: {'; '.join(result.doubts[:DOUBTS_SHOWN])}. "
        "Read it again before you use it, and do not repeat a write."
    )
    return result.model_copy(update={"content": f"{result.content}\n{warning}"})


class _State(BaseModel):
    memory: Memory = Memory()
    # Calls to a tool that brought an error, a doubt or a repeat, since anything brought news.
    fruitless: dict[str, int] = {}
    last_exchange: str = ""


class Guard:
    """Wraps an environment, checks each result against the rules and stops fruitless loops."""

    def __init__(self, inner: Environment, rules: Rules) -> None:
        self._inner = inner
        self._rules = rules
        self._state = _State()

    @property
    def tools(self) -> list[ToolSpec]:
        return self._inner.tools

    def forget(self) -> None:
        self._state = _State()

    async def call(self, call: ToolCall) -> Message:
        """Make the call, unless its tool has used up its budget, and attach any doubts."""
        state, rules = self._state, self._rules.tools.get(call.name, ToolRules())
        spent = state.fruitless.get(call.name, 0)
        if spent >= (rules.budget or self._rules.budget):
            text = (
                f"Guard: {spent} calls to {call.name} have brought nothing new, so this one was "
                "not made. Use another tool, or tell the user what is blocked."
            )
            return Message(role="tool", content=text, error=True, guard=GuardNote(refused=True))
        result = await self._inner.call(call)
        note = GuardNote() if result.error else await self._check(rules, call, result.content)
        if result.error and not rules.read_only:
            # A write that failed may still have run.
            state.memory.reads = {}
        exchange = digest(call.name, call.arguments, result.content)
        if result.error or note.doubts or exchange == state.last_exchange:
            state.fruitless[call.name] = spent + 1
        else:
            state.fruitless = {}
        state.last_exchange = exchange
        return result if note == GuardNote() else result.model_copy(update={"guard": note})

    async def _check(self, rules: ToolRules, call: ToolCall, text: str) -> GuardNote:
        """Check a successful result, and read it a second time if the rules ask for that."""
        memory, reading = self._state.memory, Reading(call.name, call.arguments, text)
        found = doubts(rules, reading, memory)
        twice = rules.read_only and rules.read_twice and not found
        if twice and not (second := await self._inner.call(call)).error:
            changed = differences(
                rules, reading, Reading(call.name, call.arguments, second.content)
            )
            found = [f"{path} differs between two reads" for path in changed]
        if found:
            # Nothing later is held to a doubted value, or to the one that it contradicts.
            memory.forget(reading, read_only=rules.read_only)
        else:
            memory.add(reading, read_only=rules.read_only)
        return GuardNote(doubts=found, read_twice=twice)

    async def changes(self, checks: Sequence[ToolCall] = ()) -> list[Change]:
        return await self._inner.changes(checks)

    async def snapshot(self) -> Snapshot:
        guard = self._state.model_dump(mode="json", exclude_defaults=True)
        return {"inner": await self._inner.snapshot(), "guard": guard}

    async def restore(self, snapshot: Snapshot) -> None:
        await self._inner.restore(snapshot["inner"])
        self._state = _State.model_validate(snapshot["guard"])
