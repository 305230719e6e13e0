"""What a skill can tell an agent to do. Each built-in action has a module under actions/."""

from collections import Counter
from dataclasses import dataclass

from reflex_factory.envs.protocol import EnvSpec
from reflex_factory.reflection.skills.phrases import phrased_step
from reflex_factory.schemas.logged import LoggedIncident
from reflex_factory.schemas.messages import UNSURE, Cue, ToolCall
from reflex_factory.schemas.records import Step
from reflex_factory.schemas.registry import Registry

ACTIONS = Registry("skill action", "reflex_factory.reflection.skills.actions")
# None if the action was not taken. Empty if it was, and gives nothing to teach.
Steps = tuple[Step, ...] | None
Remedy = tuple[str, tuple[Step, ...]]


@dataclass(frozen=True)
class Aftermath:
    """What a successful run did after a fault, apart from the calls that its task needs anyway."""

    failed: ToolCall
    cue: Cue
    calls: list[ToolCall]
    spec: EnvSpec

    def step(self, phrase: str, tool: str | None = None) -> Step:
        return phrased_step(phrase, self.failed.name, tool)

    @property
    def checks_write(self) -> bool:
        """Whether it went on to look at a write that may not have run, or should have."""
        if not (self.calls and self.cue in UNSURE and self.spec.traits(self.failed.name).writes):
            return False
        return self.cue == "outcome_unknown" or self.spec.traits(self.calls[0].name).read_only


class SkillAction:
    """Recognises one way to recover, and words it. The first action to recognise a run has it."""

    registry = ACTIONS
    name: str
    order = 0
    # Its votes beat any number of other actions'.
    prevails = False
    needs_a_call = True
    # What a user says in a UR row, by style. {tool} failed; {other} is the recovery's first tool.
    corrections: dict[str, list[str]] = {}

    def from_pair(self, after: Aftermath) -> Steps:
        return None

    def from_log(self, span: LoggedIncident) -> Steps:
        return None


def remedy_in(seen: Aftermath | LoggedIncident) -> Remedy | None:
    for name in ACTIONS:
        action = ACTIONS[name]()
        steps = (
            action.from_log(seen) if isinstance(seen, LoggedIncident) else action.from_pair(seen)
        )
        if steps is not None:
            return (name, steps) if steps else None
    return None


def commonest_remedy(votes: Counter[Remedy]) -> Remedy:
    return max(votes, key=lambda remedy: (ACTIONS[remedy[0]].prevails, votes[remedy]))
