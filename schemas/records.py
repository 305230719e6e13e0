"""The records that stages store. Each type is one Parquet table, with a shard per environment."""

from typing import Any, Literal

from reflex_factory.schemas.messages import Cue, Family, Kind, Message, Record, ToolCall, ToolSpec

FORMAT_VERSION = 1
# The reason given for work that a model outage cut short. Such work is tried again next run.
OUTAGE = "model outage"
ANY_TOOL = "*"

Snapshot = dict[str, Any]
Split = Literal["sft", "rl", "dev", "test"]
WordingPool = Literal["train", "dev", "test"]
Outcome = Literal["answered", "empty", "cut_off", "call_cap", "excluded"]
Recovery = Literal["retry", "verify_first", "fix_call", "switch", "ask_user", "abort"]
RowKind = Literal["SR", "KR", "UR", "OWN"]
CorrectionStyle = Literal["direct", "hint", "ambiguous", "wrong"]


class Stored(Record):
    id: str
    env_id: str


class Dropped(Stored):
    """Something that a filter removed, and why."""

    reason: str
    detail: str = ""


class Change(Record):
    """One row that differs from the initial state. An update holds only the changed columns."""

    table: str
    operation: Literal["insert", "update", "delete"]
    row: int
    values: dict[str, Any] = {}


class Task(Stored):
    instruction: str
    # Empty for an imported task that has checks and no reference plan.
    plan: list[ToolCall]
    changes: list[Change] = []
    facts: list[str] = []
    split: Split = "sft"
    # What the user says after each answer, in order.
    follow_ups: list[str] = []
    # Read-only calls that show the state, where it cannot be read directly.
    checks: list[ToolCall] = []
    # For each call of the plan, how many follow-ups come before it. Empty means none do.
    plan_turns: list[int] = []
    # Tools that are offered only after that many follow-ups.
    late_tools: dict[str, int] = {}

    def turns(self) -> list[tuple[int, ToolCall]]:
        return list(zip(self.plan_turns or [0] * len(self.plan), self.plan, strict=True))


class Strike(Record):
    """The fault that meets the `occurrence`-th valid call (from 0) to one tool, or to ANY_TOOL."""

    tool: str
    occurrence: int
    family: Family
    kind: Kind


class Variant(Stored):
    """The noise that a task runs under. With no strike it is the clean run."""

    task_id: str
    strike: Strike | None = None
    seed: int = 0
    rate: float = 0.0
    spare_recovery: bool = True
    wordings: WordingPool = "train"


class Verdict(Record):
    checks: dict[str, bool]
    duplicated_write: bool = False

    @property
    def passed(self) -> bool:
        return all(self.checks.values())


class Trajectory(Stored):
    task_id: str
    variant_id: str
    model: str
    messages: list[Message]
    outcome: Outcome
    success: bool | None = None
    verdict: Verdict | None = None
    judge_success: bool | None = None
    exclusion: str | None = None


class Pair(Stored):
    """`t_star` indexes the failure's messages; `snapshot` is the state just before that turn."""

    task_id: str
    variant_id: str
    success_id: str
    failure_id: str
    success_source: Literal["pool", "reflexion", "reference"]
    t_star: int
    snapshot: Snapshot
    faulted: bool
    error: str | None = None


class Trigger(Record):
    tool: str
    cue: Cue


class Step(Record):
    """One move of a recovery; a step with no tool ends it with an answer.

    `when` makes the step depend on whether the preceding read showed the failed write.
    """

    say: str
    tool: str | None = None
    when: Literal["always", "write_found", "write_missing"] = "always"


class Validation(Record):
    replays: int
    passed_with: int
    passed_without: int


class Skill(Stored):
    trigger: Trigger
    families: list[Family]
    diagnosis: str
    recovery: Recovery
    steps: list[Step]
    reversible: bool
    partial_effect: bool
    analyzer: str
    pair_ids: list[str]
    validation: Validation | None = None


class LibraryEntry(Stored):
    """What the analyzer found in one environment, apart from its skills."""

    description: str
    tools: list[ToolSpec]
    bad_patterns: list[str]


class Conversation(Stored):
    """Loss falls on the messages whose `train` is true."""

    tools: list[ToolSpec]
    messages: list[Message]


class Row(Conversation):
    """A training conversation that the factory made and verified."""

    kind: RowKind
    task_id: str
    variant_id: str
    model: str
    skill_id: str | None = None
    pair_id: str | None = None
    correction_style: CorrectionStyle | None = None
