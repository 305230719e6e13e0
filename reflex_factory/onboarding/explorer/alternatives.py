"""Finds tools that do the same job: given the same values, they say or change the same."""

from collections.abc import Iterator
from itertools import permutations
from typing import Any

from reflex_factory.envs.mcp.volatile import UUID
from reflex_factory.onboarding.explorer.recipes import Recipe, Slot
from reflex_factory.onboarding.explorer.survey import Findings, Survey
from reflex_factory.onboarding.explorer.tables import terms
from reflex_factory.onboarding.explorer.traits import Trait, helper
from reflex_factory.onboarding.explorer.trials import State, looks_for, observed

TRIALS = 3
# The share of a read's words that its alternative must give, and how many more it may.
SHARED, WORDIER = 0.8, 3
MOST_REORDERED = 3


def _pairings(ours: Recipe, theirs: Recipe) -> Iterator[dict[Slot, Slot]]:
    """Each of their slots with one of ours: by name, or else in any order that the types allow."""
    own, other = ([slot for slot, _ in each.fillers] for each in (ours, theirs))
    if len(own) != len(other) or any(len(slot.route) > 1 for slot in own + other):
        return
    by_name = {slot.key: slot for slot in own}
    unnamed = [slot for slot in other if slot.key not in by_name]
    spare = [slot for slot in own if slot.key not in {each.key for each in other}]
    for order in permutations(spare) if len(spare) <= MOST_REORDERED else ():
        pairs = dict(zip(unnamed, order, strict=True))
        pairs = {slot: pairs.get(slot) or by_name[slot.key] for slot in other}
        if all(slot.type == mine.type and mine.key.isidentifier() for slot, mine in pairs.items()):
            yield pairs


async def _say_the_same(
    survey: Survey, ours: Recipe, theirs: Recipe, pairs: dict[Slot, Slot]
) -> bool:
    agreed = 0
    for _ in range(TRIALS if pairs else 1):
        if not (draw := ours.draw(survey.pool, survey.random)):
            return False
        first = await survey.bench.call(ours.call(draw.values))
        if first.failed or not (said := terms(first.text) - terms(list(draw.values.values()))):
            continue
        values = {slot: draw.values[mine] for slot, mine in pairs.items()}
        second = await survey.bench.call(theirs.call(values))
        heard = terms(second.text)
        if second.failed or len(said & heard) < SHARED * len(said):
            return False
        if len(heard) > WORDIER * (len(said) + TRIALS):
            return False
        agreed += 1
    return agreed > bool(pairs)


def _without_fresh_ids(state: State) -> str:
    return UUID.sub("", repr(state))


async def _do_the_same(
    survey: Survey, ours: Recipe, theirs: Recipe, pairs: dict[Slot, Slot]
) -> bool:
    await survey.afresh(populated=False)
    if not (draw := ours.draw(survey.pool, survey.random)):
        return False
    looks = looks_for(ours, draw.values, survey.reads, survey.pool, survey.random)
    before = await observed(survey.bench, looks)
    values: dict[Slot, Any] = {slot: draw.values[mine] for slot, mine in pairs.items()}
    if (await survey.bench.call(theirs.call(values))).failed:
        return False
    if (after := await observed(survey.bench, looks)) == before:
        return False
    await survey.afresh(populated=False)
    await survey.bench.call(ours.call(draw.values))
    return _without_fresh_ids(await observed(survey.bench, looks)) == _without_fresh_ids(after)


def _shown_by(found: Findings) -> set[str]:
    return {look.call.name for trial in found.effects for look, *_ in trial.shown_by}


async def alternative(survey: Survey, found: Findings, reads: set[str]) -> Trait | None:
    is_read = found.tool.name in reads
    for other in survey.tools.values():
        if other is found or not (found.recipes and other.recipes):
            continue
        alike = found.effects and other.effects and found.leaning == other.leaning
        if not (
            other.tool.name in reads if is_read else alike and _shown_by(found) & _shown_by(other)
        ):
            continue
        ours, theirs = found.recipes[0], other.recipes[0]
        for pairs in _pairings(ours, theirs):
            if await (_say_the_same if is_read else _do_the_same)(survey, ours, theirs, pairs):
                mapping = {slot.key: f"{{{mine.key}}}" for slot, mine in pairs.items()}
                evidence = "it gave the same data" if is_read else "it left the same state"
                return Trait(helper(other.tool.name, mapping), evidence)
    return None
