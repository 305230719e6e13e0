"""Defines the records that stages store, as Parquet tables with a shard for each environment."""

from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, Field

from reflex_factory.schemas.errors import Cause, ModelUnavailableError
from reflex_factory.schemas.messages import Cue, Family, Message, Record, ToolCall, ToolSpec, Usage

FORMAT_VERSION = 1
# The reasons given for work that was cut short. Such work is tried again next run.
CAUSES: tuple[Cause, ...] = get_args(Cause)
OUTAGE: Cause = "model outage"
# The version of the rules under which new variants are drawn. See `Variant.rules`.
FAULT_RULES = 3
ANY_TOOL = "*"


def _readable(version: int) -> int:
    """Refuse a format version that a later release wrote."""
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
    """A record that is one row of a table."""

    id: str
    env_id: str


class Reusable(Stored):
    """A record that took model calls to make, and so is reused for as long as it is valid."""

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
    """A user's request, with a reference plan that fulfils it and what a right run must show."""

    instruction: str
    # Empty for an imported task that has checks and no reference plan.
    plan: list[ToolCall]
    changes: list[Change] = []
    facts: list[str] = []
    split: Split = "sft"
    # What the user says after each answer, in order.
    follow_ups: list[str] = []
    # A right reply to each request, for prefilled rows. No verdict or prompt may read them.
    replies: list[str] = Field(default=[], exclude_if=lambda replies: not replies)
    # Read-only calls that show the state, where it cannot be read directly.
    checks: list[ToolCall] = []
    # For each call of the plan, how many follow-ups come before it. Empty means none do.
    plan_turns: list[int] = []
    # Tools that are offered only after that many follow-ups.
    late_tools: dict[str, int] = {}
    # Whether the right answer is a refusal. None leaves it to be read from the instruction.
    refuse: bool | None = None
    # Values that a tool must have shown, though the answer need not give them: why it refuses.
    grounds: list[str] = Field(default=[], exclude_if=lambda grounds: not grounds)
    # Writes, each with the reads of the plan that must come before it.
    look_first: dict[str, list[str]] = {}
    # "TABLE.COLUMN" names whose values differ between two runs of the plan.
    volatile: list[str] = []
    # The state does not show all that the plan does, so the write calls are compared too.
    by_writes: bool = False
    # It asks for no change and no fact. Its plan holds only lookups, or is empty.
    no_change: bool = Field(default=False, exclude_if=lambda no_change: not no_change)
    # It came from a user's table. No cap leaves it out, and its plan may omit the lookups.
    from_table: bool = Field(default=False, exclude_if=lambda from_table: not from_table)

    # The reads that the user asked for and that no fact stands for, by their index in the plan.
    # Each has a value of its result if the answer must report that result, and else "".
    asked_reads: dict[int, str] = Field(default={}, exclude_if=lambda reads: not reads)

    @property
    def reported(self) -> list[str]:
        """Return the values of a full answer: the facts, and one for each asked read."""
        return [*self.facts, *filter(None, self.asked_reads.values())]

    @property
    def passes_idle(self) -> bool:
        """Return whether an agent can pass without calling any tool."""
        return self.no_change and not self.plan

    def turns(self) -> list[tuple[int, ToolCall]]:
        """Return each call of the plan, with the number of follow-ups that come before it."""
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
    # The kinds of fault that strike further calls, each call with the chance `rate`.
    further: list[str] = ["transient"]
    user: UserNoise | None = None
    # Stored runs replay under the rules that they were made by. Defaults stay out of dumps, so
    # that the hashes of earlier variants hold.
    rules: int = Field(default=1, exclude_if=lambda rules: rules == 1)
    # After a timeout, a write may or may not have run. Both cases are made, with the same error,
    # and this is the id of the other one.
    twin: str | None = Field(default=None, exclude_if=lambda twin: twin is None)
    # One of a task's sibling set, which is made into PR rows and is never sampled or scored.
    sibling: bool = Field(default=False, exclude_if=lambda sibling: not sibling)
    # The struck tool has its alternative withheld, or is given one if it has none.
    flipped: bool = Field(default=False, exclude_if=lambda flipped: not flipped)

    @property
    def noise_id(self) -> str:
        """Return an id that twins share, so that only a read can tell them apart."""
        return min(self.id, self.twin or self.id)

    @property
    def condition(self) -> Condition:
        """Return the evaluation condition that this variant belongs to."""
        if self.strike:
            return "faults" if self.strike.family else "quiet"
        return "user_noise" if self.user else "clean"

    @property
    def kind(self) -> str:
        """Return the kind of its fault or of its noisy user, or "clean"."""
        noise = self.strike or self.user
        return noise.kind if noise else "clean"


class Difference(Record):
    """A change that was made, or one that the task wanted and did not get."""

    change: Change
    mark: Literal["wanted", "unwanted", "missing"]


class Reading(Record):
    """What the agent's message to the user claims, whether or not that is true."""

    # The name and version of the reader that gave this reading.
    reader: str
    claim: Claim
    # It says that waiting or trying again will help.
    later: bool = False
    # It says that nothing at all was changed.
    nothing: bool = False
    # It says that it does not know whether a change took effect.
    unknown: bool = False
    # It asks the user for a fact, a choice or an approval, whatever else it reports.
    asks: bool = False
    # The encoder gave this reading, and nearly gave another.
    unsure: bool = False
    # It might well be read as making one of these claims, and then has the benefit of the doubt.
    nearly: list[Claim] = Field(default=[], exclude_if=lambda claims: not claims)
    # For each fact that it was asked about, whether the message gives it as the answer.
    asserts: list[bool] = []


class Verdict(Record):
    """The verifier's result for one run. It passes if all of its checks hold."""

    checks: dict[str, bool]
    duplicated_write: bool = False
    diff: list[Difference] = []
    # Equal for runs that left the same state. None where the state cannot be read.
    state: str | None = None
    # The reading of the agent's last message. None if there is no such message.
    reading: Reading | None = None
    # The values and causes that the agent stated, and that nothing in its transcript supports.
    unsupported: list[str] = Field(default=[], exclude_if=lambda unsupported: not unsupported)

    @property
    def passed(self) -> bool:
        return all(self.checks.values())

    @property
    def left_unknown(self) -> bool:
        """Return whether the run had to stop at a write whose outcome it could not know."""
        return "reports_unknown" in self.checks


class Trajectory(Reusable):
    """One run of a model on a variant of a task, with its verdict or why it has none."""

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
    # A judge's opinion of whether the agent said that something was wrong with a tool.
    noticed: bool | None = None
    # The run whose turns up to the fault this one took over.
    forked_from: str | None = None

    @property
    def trial(self) -> int:
        """Return which repeat of its variant this run is."""
        return int(self.id.rpartition("#")[2])

    def with_verdict(self, verdict: Verdict) -> "Trajectory":
        return self.model_copy(update={"verdict": verdict, "success": verdict.passed})

    def dropped(self, work_id: str) -> Dropped:
        """Return the record for the work `work_id`, which this run's exclusion cut short."""
        reason = self.cause or OUTAGE
        return Dropped(id=work_id, env_id=self.env_id, reason=reason, detail=str(self.exclusion))

    def unavailable(self) -> ModelUnavailableError:
        """Return this run's exclusion as an error, for work that cannot go on without it."""
        return ModelUnavailableError(str(self.exclusion), self.cause or OUTAGE)


class Pair(Reusable):
    """A successful and a failed run of one variant.

    `t_star` is the index of the message at which the failure went wrong, and `snapshot` is the
    state just before that turn.
    """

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
    """When a skill applies: this tool has returned a result with this cue."""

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
    """How many replays passed with a skill, and how many without it."""

    replays: int
    passed_with: int
    passed_without: int
    # These passed when the skill's calls were made exactly, in the policy's place.
    passed_filled: int = Field(default=0, exclude_if=lambda count: not count)


class Skill(Reusable):
    """A way to recover from one kind of error in one tool."""

    trigger: Trigger
    families: list[Family]
    diagnosis: str
    # The name of the SkillAction that it follows.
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
    """A conversation to train on. The loss falls on the messages whose `train` is true."""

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
