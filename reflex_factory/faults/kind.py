"""Defines a kind of fault, and what it is given. Each built-in kind is a module in kinds/."""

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

# What to do after a fault: make a call, treat the step as "done", or "stop" and tell the user.
Move = ToolCall | Literal["done", "stop"]


class Past(BaseModel):
    """Holds the earlier state from which a stale read is served."""

    before_write: Snapshot = Field(default_factory=dict)
    # A live server has no snapshots, so this holds what each read gave the last time.
    reads: dict[str, str] = Field(default_factory=dict)


class OpenWrite(BaseModel):
    """A write that gave an error, and whose fault goes on to affect later calls."""

    kind: str
    write: ToolCall
    # This call would show whether the write happened.
    read_back: ToolCall
    # This is true while the write has yet to run.
    pending: bool = False
    # Reads that miss the write are served from this snapshot or, on a live server, this result.
    state_before: Snapshot = Field(default_factory=dict)
    read_before: str | None = None
    # If the write was stored as failed, its read-back lists this record.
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
    """Holds what the faults of one episode remember between calls. Snapshots include it."""

    # How often each tool has been called. The schedule picks calls by this number.
    calls: dict[str, int] = Field(default_factory=dict)
    # The error that a tool keeps giving, until it is fixed or for good.
    held: dict[str, Message] = Field(default_factory=dict)
    # Corrected values that an error handed out, and the stored values that they stand for.
    aliases: dict[str, str] = Field(default_factory=dict)
    # The tools that met a fault and have not succeeded since.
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
    # If true, no simulated user is there, and a real server's data may be at stake.
    live: bool

    async def run(self) -> Message:
        """Run the call with no fault, and return its true result."""
        return await self.env.call(self.call)

    def fault(self, **details: Any) -> Fault:
        """Return the record of this fault, which is attached to the tool's result."""
        way = self.strike.model_dump(include={"family", "kind", "form"})
        return Fault(**way, cue=cue_of(self.strike), **details)

    def error(self, *, hold: bool = False, ran: ToolCall | None = None, **details: Any) -> Message:
        """Return the error that the agent sees. `ran` is the call that took effect, if any.

        With `hold`, the tool gives the same error for as long as the kind `still_refuses`.
        """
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
    # This runs a scripted agent, given by its habit, on a variant.
    play: Callable[[Any, Variant], Awaitable[Trajectory]]

    async def passed_by(self, habit: str) -> bool:
        """Return whether a scripted agent with this habit passes the variant."""
        return bool((await self.play(habit, self.variant)).success)


class FaultKind:
    """Says where a fault applies, what it does, and how to recover from it.

    By default the call fails once without running, and the right response is a retry.
    """

    registry = FAULT_KINDS
    name: str
    order = 100
    # Maps each family of errors that it can look like (for a quiet kind, each form of distortion)
    # to its cue, which is what that tells the agent.
    ways: dict[str, Cue]
    # What `env check` says of an environment in which it finds no place.
    needs = "a task that leaves room for a retry within environments.max_calls"
    # Its own error texts, by pool. With none, it uses those of its family and cue.
    wordings: dict[str, list[str]] = {}
    # Sentences by pool. One of them is added to its error, whichever wording that has.
    caveats: dict[str, list[str]] = {}
    # The kind with the same error and another truth, which is drawn along with it.
    twin: str | None = None
    hides_tool = changes_tools = reads_past = damages_data = False

    @property
    def quiet(self) -> bool:
        """Return whether this kind shows no error, and changes a result instead."""
        return not set(self.ways) & set(FAMILIES)

    def applies(self, strike: Strike, call: ToolCall, spec: EnvSpec) -> bool:
        """Return whether the fault can happen to this call."""
        return True

    def is_recoverable(self, strike: Strike, traits: ToolTraits, *, after_write: bool) -> bool:
        """Return whether an agent could recover if this struck a step of a task's plan."""
        return True

    async def strike(self, hit: Hit) -> Message:
        """Make the fault happen, and return the result that the agent sees."""
        return hit.error()

    async def affect(self, write: OpenWrite, later: LaterCall) -> Message:
        """Return what a later call shows, while a write that this kind struck is open."""
        return later.result

    def still_refuses(self, call: ToolCall, fault: Fault, state: FaultState) -> bool:
        """Return whether a tool whose error is held gives it again for this call."""
        return True

    def renaming(self, fault: Fault) -> tuple[str, str] | None:
        """Return the old and new name of a parameter, if this fault renames one."""
        return None

    def recovery(self, step: ToolCall, fault: Fault, env: Source, since: set[str]) -> Move:
        """Return the right response to the fault, once any read-back has been made.

        `since` holds the tools that have succeeded since the fault.
        """
        return step

    async def unfairness(self, trial: Trial) -> str | None:
        """Return why a variant that the scripted recovery passes is still unfit, or None."""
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
    """Return one strike on a call for each family or form that the kind has."""
    kind, where = kind_named(name), {"tool": tool, "occurrence": occurrence, "kind": name}
    ways = [{"family": None, "form": way} if kind.quiet else {"family": way} for way in kind.ways]
    return [Strike.model_validate(where | way) for way in ways]


def cue_of(strike: Strike) -> Cue:
    """Return what a strike tells the agent, such as "not_run" or "outcome_unknown"."""
    return kind_named(strike.kind).ways[strike.family or strike.form or ""]
