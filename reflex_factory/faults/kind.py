"""What a kind of fault is. Each built-in one has a module under kinds/."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field

from reflex_factory.envs.protocol import Environment, EnvSpec
from reflex_factory.envs.source import Source
from reflex_factory.faults.wording import error_text
from reflex_factory.schemas.messages import FAMILIES, Cue, Fault, Message, ToolCall, tool_error
from reflex_factory.schemas.records import Snapshot, Strike, Task, Trajectory, Variant
from reflex_factory.schemas.registry import FAULT_KINDS
from reflex_factory.schemas.traits import ToolTraits
from reflex_factory.verdicts.effects import comparable

# The next call; or that the step is done already, or that the agent must stop and say so.
Move = ToolCall | Literal["done", "stop"]


class Past(BaseModel):
    """What a stale read is served from."""

    before_write: Snapshot = Field(default_factory=dict)
    # For a live server, which has no snapshots: what each read gave the last time.
    reads: dict[str, str] = Field(default_factory=dict)


class OpenWrite(BaseModel):
    """A write that gave an error, and whose fault goes on to affect later calls."""

    kind: str
    write: ToolCall
    # The call that would show it.
    read_back: ToolCall
    # It has yet to run.
    pending: bool = False
    # What reads that miss it are served from: a snapshot or, from a live server, one result.
    state_before: Snapshot = Field(default_factory=dict)
    read_before: str | None = None
    # What its read-back lists for it, if it was stored as failed.
    failed_record: dict[str, Any] = Field(default_factory=dict)

    def is_read_back_by(self, call: ToolCall) -> bool:
        """Return whether `call` is its read-back, and does not ask about something else."""
        asked = self.read_back.arguments
        return call.name == self.read_back.name and all(
            comparable(value) == comparable(asked[name])
            for name, value in call.arguments.items()
            if name in asked
        )

    async def land(self, env: Environment) -> None:
        """Make the write, if it has yet to run."""
        if self.pending:
            self.pending = False
            await env.call(self.write)


class FaultState(BaseModel):
    """Of one episode. It goes into snapshots."""

    calls: dict[str, int] = Field(default_factory=dict)
    # The error that a tool keeps giving, until it is fixed or for good.
    held: dict[str, Message] = Field(default_factory=dict)
    # Corrected values that an error handed out, and the stored values that they stand for.
    aliases: dict[str, str] = Field(default_factory=dict)
    recovering: list[str] = Field(default_factory=list)
    # What a held error counts down: the seconds of a slow reply, or the retries of an outage.
    waits: dict[str, int] = Field(default_factory=dict)
    past: Past = Field(default_factory=Past)
    open_writes: list[OpenWrite] = Field(default_factory=list)


@dataclass(frozen=True)
class Hit:
    """One call that a fault meets. `env` has no faults; `key` seeds any choice."""

    call: ToolCall
    env: Environment
    spec: EnvSpec
    strike: Strike
    variant: Variant
    state: FaultState
    key: object
    # No simulated user is there, and a real server's data is at stake.
    live: bool

    async def run(self) -> Message:
        """Makes the call. Its result, unmarked, says that the fault did not apply."""
        return await self.env.call(self.call)

    def fault(self, **details: Any) -> Fault:
        way = self.strike.model_dump(include={"family", "kind", "form"})
        return Fault(**way, cue=cue_of(self.strike), **details)

    def error(self, *, hold: bool = False, ran: ToolCall | None = None, **details: Any) -> Message:
        """With `hold`, the tool gives it again for as long as the kind `still_refuses`."""
        call, fault = self.call, self.fault(**details)
        value = call.arguments.get(fault.argument or next(iter(call.arguments), ""), call.name)
        text = error_text(fault, self.variant, call.name, str(value), self.key)
        error = tool_error(text, fault, ran)
        if hold:
            self.state.held[call.name] = error
        return error


@dataclass(frozen=True)
class LaterCall:
    """A call that succeeded while a write was open. `env` has no faults."""

    call: ToolCall
    result: Message
    env: Environment
    spec: EnvSpec
    state: FaultState


@dataclass(frozen=True)
class Trial:
    """The scripted recovery's run of a variant, which meets the fault at `messages[at]`."""

    task: Task
    variant: Variant
    messages: list[Message]
    at: int
    fault: Fault
    # Runs the scripted agent with that habit on a variant.
    play: Callable[[Any, Variant], Awaitable[Trajectory]]

    async def passed_by(self, habit: str) -> bool:
        return bool((await self.play(habit, self.variant)).success)


class FaultKind:
    """Where a fault applies, what it does, and how it is recovered from.

    As it stands here, the call fails once without running, and the right response is a retry.
    """

    registry = FAULT_KINDS
    name: str
    order = 100
    # The families that it looks like, or a quiet kind's forms, each with what it tells the agent.
    ways: dict[str, Cue]
    # What `env check` says of an environment in which it finds no place.
    needs = "a task that leaves room for a retry within environments.max_calls"
    # By pool. With none, it has those of its family and cue.
    wordings: dict[str, list[str]] = {}
    # By pool, the sentences of which one follows its error, whichever wording that has.
    caveats: dict[str, list[str]] = {}
    # The kind with the same error and another truth, which is drawn along with it.
    twin: str | None = None
    hides_tool = changes_tools = reads_past = damages_data = False

    @property
    def quiet(self) -> bool:
        return not set(self.ways) & set(FAMILIES)

    def applies(self, strike: Strike, call: ToolCall, spec: EnvSpec) -> bool:
        """Whether it can happen to this call."""
        return True

    def is_recoverable(self, strike: Strike, traits: ToolTraits, *, after_write: bool) -> bool:
        """Whether to put it on a step of a task's plan."""
        return True

    async def strike(self, hit: Hit) -> Message:
        return hit.error()

    async def affect(self, write: OpenWrite, later: LaterCall) -> Message:
        """Return what a later call shows, while a write that this kind struck is open."""
        return later.result

    def still_refuses(self, call: ToolCall, fault: Fault, state: FaultState) -> bool:
        return True

    def renaming(self, fault: Fault) -> tuple[str, str] | None:
        """A parameter's old and new name, while its error is held."""
        return None

    def recovery(self, step: ToolCall, fault: Fault, env: Source, since: set[str]) -> Move:
        """The right response, after any read-back. `since` are the tools that have worked since."""
        return step

    async def unfairness(self, trial: Trial) -> str | None:
        """Why a variant that the scripted recovery passes must still not be used."""
        return "a bare apology passes" if await trial.passed_by("apology") else None


async def result_in(state: Snapshot, call: ToolCall, env: Environment) -> Message:
    """Return what `call` gives in another state, and leave the present one as it is."""
    present = await env.snapshot()
    await env.restore(state)
    result = await env.call(call)
    await env.restore(present)
    return result


def kind_named(name: str) -> FaultKind:
    kind: FaultKind = FAULT_KINDS[name]()
    return kind


def strikes_of(name: str, tool: str, occurrence: int) -> list[Strike]:
    """Every way in which a kind can meet one call."""
    kind, where = kind_named(name), {"tool": tool, "occurrence": occurrence, "kind": name}
    ways = [{"family": None, "form": way} if kind.quiet else {"family": way} for way in kind.ways]
    return [Strike.model_validate(where | way) for way in ways]


def cue_of(strike: Strike) -> Cue:
    return kind_named(strike.kind).ways[strike.family or strike.form or ""]
