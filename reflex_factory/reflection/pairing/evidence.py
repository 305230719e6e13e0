"""Joins a stored pair to its case and its two runs, as the later steps need them."""

from dataclasses import dataclass

from reflex_factory.episodes.case import Case, Start
from reflex_factory.episodes.case_set import CaseSet
from reflex_factory.schemas.messages import Message, exchanges
from reflex_factory.schemas.records import Pair, Trajectory, Trigger


def latest_trigger(messages: list[Message]) -> Trigger | None:
    """Return the tool and cue of the last fault in the messages, or None if there is none."""
    for call, result in reversed(exchanges(messages)):
        if result.fault:
            return Trigger(tool=call.name, cue=result.fault.cue)
    return None


@dataclass(frozen=True)
class Evidence:
    """A pair, together with its case, its successful run and its failed run."""

    pair: Pair
    case: Case
    success: Trajectory
    failure: Trajectory

    @property
    def start(self) -> Start:
        """Return the failed run's history and state just before its first wrong turn."""
        return Start(self.failure.messages[: self.pair.t_star], self.pair.snapshot)

    @property
    def wrong_turn(self) -> Message:
        return self.failure.messages[self.pair.t_star]

    @property
    def trigger(self) -> Trigger | None:
        """Return the tool and cue of the last fault before the wrong turn, if there was one."""
        return latest_trigger(self.start.messages)


def gather_evidence(
    cases: CaseSet, pairs: list[Pair], trajectories: list[Trajectory]
) -> list[Evidence]:
    """Look up the case and the two runs of each pair."""
    runs = {trajectory.id: trajectory for trajectory in trajectories}
    return [
        Evidence(pair, cases[pair.variant_id], runs[pair.success_id], runs[pair.failure_id])
        for pair in pairs
    ]


def own_first(evidence: list[Evidence], policy: str) -> list[Evidence]:
    """Sort the policy's own failures first, since it really produces histories like theirs."""
    return sorted(evidence, key=lambda paired: paired.failure.model != policy)
