"""A pair together with the two runs that it names."""

from dataclasses import dataclass

from reflex_factory.episodes.case import Case, Start
from reflex_factory.episodes.case_set import CaseSet
from reflex_factory.schemas.messages import Message, exchanges
from reflex_factory.schemas.records import Pair, Trajectory, Trigger


def latest_trigger(messages: list[Message]) -> Trigger | None:
    """The last tool to have met a fault, and what the error told the agent."""
    for call, result in reversed(exchanges(messages)):
        if result.fault:
            return Trigger(tool=call.name, cue=result.fault.cue)
    return None


@dataclass(frozen=True)
class Evidence:
    pair: Pair
    case: Case
    success: Trajectory
    failure: Trajectory

    @property
    def start(self) -> Start:
        return Start(self.failure.messages[: self.pair.t_star], self.pair.snapshot)

    @property
    def wrong_turn(self) -> Message:
        return self.failure.messages[self.pair.t_star]

    @property
    def trigger(self) -> Trigger | None:
        return latest_trigger(self.start.messages)


def gather_evidence(
    cases: CaseSet, pairs: list[Pair], trajectories: list[Trajectory]
) -> list[Evidence]:
    runs = {trajectory.id: trajectory for trajectory in trajectories}
    return [
        Evidence(pair, cases[pair.variant_id], runs[pair.success_id], runs[pair.failure_id])
        for pair in pairs
    ]


def own_first(evidence: list[Evidence], policy: str) -> list[Evidence]:
    """The policy's own failures lead, since their histories are ones that it really produces."""
    return sorted(evidence, key=lambda each: each.failure.model != policy)
