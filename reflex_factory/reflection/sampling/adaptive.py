"""Adaptive sampling: the pool climbs each variant, and stops at the first success.

Every failure below that success gives a pair, and a second success would give none.
"""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field

from reflex_factory.episodes.case import Case, Start
from reflex_factory.episodes.scripted import can_be_saved
from reflex_factory.runtime.progress import together, tracked
from reflex_factory.schemas.records import Trajectory

# Another provider would refuse a model's signed reasoning, or be led by it.
PRIVATE: dict[str, object] = {"reasoning": "", "thinking_blocks": [], "signed": {}, "usage": None}


@dataclass(frozen=True)
class Fork:
    source: str
    start: Start


async def fork_of(case: Case, run: Trajectory) -> Fork | None:
    """The run up to its first fault, unless it met none or had gone wrong before."""
    struck = next((at for at, message in enumerate(run.messages) if message.fault), None)
    if struck is None:
        return None
    turns = (at for at, each in enumerate(run.messages) if at > struck and each.role == "assistant")
    if (end := next(turns, None)) is None:
        return None
    shared = [message.model_copy(update=PRIVATE) for message in run.messages[:end]]
    if not await can_be_saved(case, shared):
        return None
    return Fork(run.id, await case.start_after(shared))


@dataclass
class Ladder:
    """One trial of one variant. Each rung plays a pool member, from the fork if there is one."""

    case: Case
    rungs: list[Callable[[Fork | None], Awaitable[Trajectory]]] = field(default_factory=list)
    runs: list[Trajectory] = field(default_factory=list)
    _fork: Fork | None = None

    @property
    def verdicts(self) -> set[bool]:
        return {run.success for run in self.runs if run.success is not None}

    @property
    def sound_until_fault(self) -> bool:
        """Whether the first member was sound for as long as no fault got in its way."""
        first = self.runs[0]
        return bool(first.success or (self._fork and self._fork.source == first.id))

    async def climb(self, until: set[bool]) -> None:
        for rung in self.rungs[len(self.runs) :]:
            if until <= self.verdicts:
                return
            if self.runs and not self._fork:
                self._fork = await fork_of(self.case, self.runs[-1])
            self.runs.append(await rung(self._fork))


def _family(case: Case) -> Hashable:
    strike = case.variant.strike
    return (strike.family if strike else None) or case.variant.kind


async def _cover(ladders: list[Ladder]) -> None:
    """A family that has no pair yet gets the whole pool, variant by variant, until it has one."""
    if any(len(each.verdicts) == 2 for each in ladders):
        return
    for ladder in ladders:
        await ladder.climb(until={True, False})
        if len(ladder.verdicts) == 2:
            return


async def climb_all(ladders: list[Ladder]) -> list[Trajectory]:
    families: dict[Hashable, list[Ladder]] = defaultdict(list)
    for ladder in ladders:
        families[_family(ladder.case)].append(ladder)
    clean = families.pop("clean", [])
    noisy = [ladder for group in families.values() for ladder in group]
    await tracked(each.climb(until={True}) for each in noisy)
    await together(map(_cover, families.values()))
    # A clean run can give a pair only where the task itself is hard.
    easy = {each.case.task.id for each in noisy if each.sound_until_fault}
    await tracked(each.climb(until={True}) for each in clean if each.case.task.id not in easy)
    return [run for ladder in ladders for run in ladder.runs]
