"""The records that stages store. Each type is one Parquet table, with a shard per environment."""

from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, Field

from reflex_factory.schemas.errors import Cause, ModelUnavailableError
from reflex_factory.schemas.messages import Cue, Family, Message, Record, ToolCall, ToolSpec, Usage

FORMAT_VERSION = 1
# The reasons given for work that was cut short. Such work is tried again next run.
CAUSES: tuple[Cause, ...] = get_args(Cause)
OUTAGE: Cause = "model outage"
# The rules under which variants are drawn today.
FAULT_RULES = 2
ANY_TOOL = "*"


def _readable(version: int) -> int:
    if version > FORMAT_VERSION:
        raise ValueError(f"this release reads up to {FORMAT_VERSION}. Upgrade reflex-factory.")
    return version


FormatVersion = Annotated[int, AfterValidator(_readable)]
Snapshot = dict[str, Any]
Split = Literal["sft", "rl", "dev", "test"]
WordingPool = Literal["train", "dev", "test"]
Outcome = Literal["answered", "empty", "cut_off", "crashed", "refused", "call_cap", "excluded"]
Condition = Literal["clean", "faults", "quiet", "user_noise"]
NoiseKind = Literal[
    "ambiguity",
    "contradiction",
    "chatter",
    "topic_shift",
    "out_of_scope",
    "misconception",
    "correction",
]
Claim = Literal["done", "not_done", "partly", "question", "unclear"]
RowKind = Literal["SR", "KR", "UR", "OWN", "PR"]
CorrectionStyle = Literal["direct", "hint", "ambiguous", "wrong"]
Strategy = Literal[
    "retry", "reflexion", "control", "self_refine", "expel", "check", "skills", "guard", "recover"
]
ROW_KINDS: tuple[RowKind, ...] = get_args(RowKind)
CLAIMS: tuple[Claim, ...] = get_args(Claim)
STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)
CONDITIONS: tuple[Condition, ...] = get_args(Condition)
NOISE_KINDS: tuple[NoiseKind, ...] = get_args(NoiseKind)


class Stored(Record):
    id: str
    env_id: str


class Reusable(Stored):
    """What took model calls to make, and so is kept for as long as it holds."""

    # A hash of all that it was made from, apart from the tools. Those are checked by replay.
    basis: str = ""


class Dropped(Reusable):
    """Something that a filter removed, and why."""

    reason: str
    detail: str = ""


class Retired(Stored):
    """Something that an earlier run made, and that the latest rebuild of its shard gave up."""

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
    # Whether the right answer is a refusal. None leaves it to be read from the instruction.
    refuse: bool | None = None
    # Writes, each with the reads of the plan that must come before it.
    look_first: dict[str, list[str]] = {}
    # "TABLE.COLUMN" names whose values differ between two runs of the plan.
    volatile: list[str] = []
    # The state does not show all that the plan does, so the write calls are compared too.
    by_writes: bool = False

    def turns(self) -> list[tuple[int, ToolCall]]:
        return list(zip(self.plan_turns or [0] * len(self.plan), self.plan, strict=True))


class Strike(Record):
    """The fault that meets the `occurrence`-th valid call (from 0) to one tool, or to ANY_TOOL."""

    tool: str
    occurrence: int
    family: Family | None
    kind: str
    form: str | None = None


class UserNoise(Record):
    """What a noisy user says. It is written once, so that every model hears the same."""

    kind: NoiseKind
    voice: str
    opening: str
    # Said when the agent asks; a correction is said unasked, after the first tool result.
    reply: str = ""
    # The value that the opening hides or misstates, and the wrong one that it gives.
    value: str = ""
    decoy: str = ""
    writer: str = "template"


class Variant(Stored):
    """The noise that a task runs under. With no strike and no noisy user it is the clean run."""

    task_id: str
    strike: Strike | None = None
    seed: int = 0
    rate: float = 0.0
    spare_recovery: bool = True
    wordings: WordingPool = "train"
    # Wordings from the user's logs, by "family/cue", which go before the built-in ones.
    logged: dict[str, str] = {}
    # The kinds that strike at `rate`.
    further: list[str] = ["transient"]
    user: UserNoise | None = None
    # Stored runs replay under the rules that they were made by. Defaults stay out of dumps, so
    # that the hashes of earlier variants hold.
    rules: int = Field(default=1, exclude_if=lambda rules: rules == 1)
    # The variant with the same error, whose write did commit if this one's did not, or the reverse.
    twin: str | None = Field(default=None, exclude_if=lambda twin: twin is None)
    # One of a task's sibling set, which is made into PR rows and is never sampled or scored.
    sibling: bool = Field(default=False, exclude_if=lambda sibling: not sibling)
    # The struck tool has its alternative withheld, or is given one if it has none.
    flipped: bool = Field(default=False, exclude_if=lambda flipped: not flipped)

    @property
    def noise_id(self) -> str:
        """Twins share it, so that nothing but a read tells them apart."""
        return min(self.id, self.twin or self.id)

    @property
    def condition(self) -> Condition:
        if self.strike:
            return "faults" if self.strike.family else "quiet"
        return "user_noise" if self.user else "clean"

    @property
    def kind(self) -> str:
        noise = self.strike or self.user
        return noise.kind if noise else "clean"


class Difference(Record):
    """A change that was made, or one that the task wanted and did not get."""

    change: Change
    mark: Literal["wanted", "unwanted", "missing"]


class Reading(Record):
    """What a message to the user says, true or not."""

    # Its name and version.
    reader: str
    claim: Claim
    # That waiting or trying again will help.
    later: bool = False
    # That nothing at all was changed.
    nothing: bool = False
    # For each fact that it was asked about, whether the message gives it as the answer.
    asserts: list[bool] = []


class Verdict(Record):
    checks: dict[str, bool]
    duplicated_write: bool = False
    diff: list[Difference] = []
    # Equal for runs that left the same state. None where the state cannot be read.
    state: str | None = None
    # Of the last message. None if there is none.
    reading: Reading | None = None

    @property
    def passed(self) -> bool:
        return all(self.checks.values())


class Trajectory(Reusable):
    task_id: str
    variant_id: str
    model: str
    messages: list[Message]
    outcome: Outcome
    success: bool | None = None
    verdict: Verdict | None = None
    judge_success: bool | None = None
    exclusion: str | None = None
    cause: Cause | None = None
    # Under a strategy these count every attempt and reflection; the messages are the last one's.
    attempts: int = 1
    usage: Usage | None = None
    # A judge's word on whether the agent said that something was wrong with a tool.
    noticed: bool | None = None
    # The run whose turns up to the fault this one took over.
    forked_from: str | None = None

    @property
    def trial(self) -> int:
        return int(self.id.rpartition("#")[2])

    def with_verdict(self, verdict: Verdict) -> "Trajectory":
        return self.model_copy(update={"verdict": verdict, "success": verdict.passed})

    def dropped(self, work_id: str) -> Dropped:
        """The record of work that its exclusion cut short."""
        reason = self.cause or OUTAGE
        return Dropped(id=work_id, env_id=self.env_id, reason=reason, detail=str(self.exclusion))

    def unavailable(self) -> ModelUnavailableError:
        """Its exclusion, for work that cannot go on without it."""
        return ModelUnavailableError(str(self.exclusion), self.cause or OUTAGE)


class Pair(Reusable):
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


class Skill(Reusable):
    trigger: Trigger
    families: list[Family]
    diagnosis: str
    # The name of its action.
    recovery: str
    steps: list[Step]
    reversible: bool
    partial_effect: bool
    analyzer: str
    pair_ids: list[str]
    # None for a skill that was never replayed. No row is ever made from one.
    validation: Validation | None = None
    # For a skill from logs, the places of the errors that it was read from.
    logged_at: list[str] = []
    # What it was before each time that it was mined again, and why; oldest first.
    history: list[str] = []


class LibraryEntry(Stored):
    """What the analyzer found in one environment, apart from its skills."""

    description: str
    tools: list[ToolSpec]
    bad_patterns: list[str]


class Conversation(Stored):
    """Loss falls on the messages whose `train` is true."""

    tools: list[ToolSpec]
    messages: list[Message]


class Row(Conversation, Reusable):
    """A training conversation that the factory made and verified."""

    kind: RowKind
    task_id: str
    variant_id: str
    model: str
    skill_id: str | None = None
    pair_id: str | None = None
    correction_style: CorrectionStyle | None = None
