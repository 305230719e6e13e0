"""Adaptive sampling tries the pool's models in order on each variant, until one succeeds.

Every failure before that success gives a pair, and a second success would give none.
"""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field

from reflex_factory.episodes.case import Case, Start
from reflex_factory.episodes.scripted import can_be_saved
from reflex_factory.runtime.progress import together, tracked
from reflex_factory.schemas.records import Trajectory

# Another provider would refuse a model's signed reasoning, or be led by it.
WITHOUT_REASONING: dict[str, object] = {
    "reasoning": "",
    "thinking_blocks": [],
    "signed": {},
    "usage": None,
}


@dataclass(frozen=True)
class Fork:
    """A point in one model's run from which others go on. `source` is that run's id."""

    source: str
    start: Start


async def fork_of(case: Case, run: Trajectory) -> Fork | None:
    """Return the point just after a run's first fault, for another model to go on from.

    Return None if the run met no fault, ended there, or could no longer pass by then.
    """
    first_fault = next((at for at, message in enumerate(run.messages) if message.fault), None)
    if first_fault is None:
        return None
    turns = (
        at
        for at, message in enumerate(run.messages)
        if at > first_fault and message.role == "assistant"
    )
    if (end := next(turns, None)) is None:
        return None
    shared = [message.model_copy(update=WITHOUT_REASONING) for message in run.messages[:end]]
    if not await can_be_saved(case, shared):
        return None
    return Fork(run.id, await case.start_after(shared))


@dataclass
class Ladder:
    """The pool's runs on one trial of one variant, which are played in the pool's order.

    Each rung is a function that plays one pool member, from the fork if there is one.
    """

    case: Case
    rungs: list[Callable[[Fork | None], Awaitable[Trajectory]]] = field(default_factory=list)
    runs: list[Trajectory] = field(default_factory=list)
    _fork: Fork | None = None

    @property
    def verdicts(self) -> set[bool]:
        """Return the outcomes seen so far: True for a success, and False for a failure."""
        return {run.success for run in self.runs if run.success is not None}

    @property
    def sound_until_fault(self) -> bool:
        """Return whether the first model succeeded, or was on course until the first fault."""
        first = self.runs[0]
        return bool(first.success or (self._fork and self._fork.source == first.id))

    async def climb(self, until: set[bool]) -> None:
        """Play the remaining pool members, until every outcome in `until` has been seen."""
        for rung in self.rungs[len(self.runs) :]:
            if until <= self.verdicts:
                return
            if self.runs and not self._fork:
                self._fork = await fork_of(self.case, self.runs[-1])
            self.runs.append(await rung(self._fork))


def _family(case: Case) -> Hashable:
    """Return the family of the case's fault, or the variant's kind if it has no family."""
    strike = case.variant.strike
    return (strike.family if strike else None) or case.variant.kind


async def _find_one_pair(ladders: list[Ladder]) -> None:
    """Play more of the pool on one fault family, until a variant has a success and a failure."""
    if any(len(ladder.verdicts) == 2 for ladder in ladders):
        return
    for ladder in ladders:
        await ladder.climb(until={True, False})
        if len(ladder.verdicts) == 2:
            return


async def climb_all(ladders: list[Ladder]) -> list[Trajectory]:
    """Sample every variant adaptively, the faulted ones first, and return all the runs."""
    families: dict[Hashable, list[Ladder]] = defaultdict(list)
    for ladder in ladders:
        families[_family(ladder.case)].append(ladder)
    clean = families.pop("clean", [])
    noisy = [ladder for group in families.values() for ladder in group]
    await tracked(ladder.climb(until={True}) for ladder in noisy)
    await together(map(_find_one_pair, families.values()))
    # A clean run can give a pair only where the task itself is hard.
    easy = {ladder.case.task.id for ladder in noisy if ladder.sound_until_fault}
    await tracked(ladder.climb(until={True}) for ladder in clean if ladder.case.task.id not in easy)
    return [run for ladder in ladders for run in ladder.runs]
