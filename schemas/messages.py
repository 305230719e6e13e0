"""What passes between an agent, its user and its tools."""

from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

Family = Literal[
    "unavailable",
    "auth",
    "timeout",
    "not_found",
    "invalid_input",
    "execution",
    "rate_limit",
    "connection",
]
Kind = Literal["transient", "committed", "fixable", "lasting"]
# What an error's text tells its reader. Skills are triggered by cues and never by kinds,
# because an agent cannot see whether a write that timed out was committed.
Cue = Literal["not_run", "outcome_unknown", "expired", "moved", "rejected", "permanent"]

FAMILIES: tuple[Family, ...] = get_args(Family)
KINDS: tuple[Kind, ...] = get_args(Kind)


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class ToolSpec(Record):
    name: str
    description: str
    parameters: dict[str, Any]


class ToolCall(Record):
    """Calls have no id: providers leave ids empty or repeat them, so position is the identity."""

    name: str
    arguments: dict[str, Any] = {}
    broken_arguments: str | None = None
    from_text: bool = False


class PlannedCall(Record):
    """A call as users write it in YAML."""

    tool: str
    arguments: dict[str, Any] = {}
    # How many follow-ups the user has said by then.
    turn: int = Field(default=0, ge=0)


class Fault(Record):
    """An injected error. `argument` and `replacement` repeat what its text says to correct."""

    family: Family
    kind: Kind
    cue: Cue
    argument: str | None = None
    replacement: str | None = None


class Message(Record):
    """One turn. A tool result also holds what the verifier needs and no model is shown."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str = ""
    tool_calls: list[ToolCall] = []
    reasoning: str = ""
    # Signed reasoning, which some providers demand back on the next request.
    thinking_blocks: list[dict[str, Any]] = []
    cut_off: bool = False
    train: bool = False
    correction: bool = False
    error: bool = False
    fault: Fault | None = None
    # The call that took effect, which a fault can make differ from the one requested.
    ran: ToolCall | None = None


def tool_error(text: str, fault: Fault | None = None, ran: ToolCall | None = None) -> Message:
    return Message(role="tool", content=text, error=True, fault=fault, ran=ran)


def follow_ups_heard(messages: list[Message]) -> int:
    return sum(each.role == "user" and not each.correction for each in messages) - 1


def exchanges(messages: list[Message]) -> list[tuple[ToolCall, Message]]:
    """Each requested call with its result, matched by position."""
    pending: list[ToolCall] = []
    matched = []
    for message in messages:
        if message.role == "assistant":
            pending = list(message.tool_calls)
        elif message.role == "tool":
            matched.append((pending.pop(0), message))
    return matched
