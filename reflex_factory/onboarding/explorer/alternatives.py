"""Finds tools that do the same job: given the same values, they return or change the same data."""

from collections.abc import Iterator
from itertools import permutations
from typing import Any

from reflex_factory.envs.mcp.volatile import UUID
from reflex_factory.onboarding.explorer.recipes import Recipe, Slot
from reflex_factory.onboarding.explorer.survey import Findings, ToolSurvey
from reflex_factory.onboarding.explorer.tables import value_words
from reflex_factory.onboarding.explorer.traits import Trait, linked_tool
from reflex_factory.onboarding.explorer.trials import State, looks_for, observe_state

TRIALS = 3
# An alternative must return this share of a read's words, and may be about this much wordier.
SHARED, WORDIER = 0.8, 3
MOST_REORDERED = 3


def _pairings(recipe_a: Recipe, recipe_b: Recipe) -> Iterator[dict[Slot, Slot]]:
    """Yield each way to map the second recipe's slots to the first's.

    Slots are matched by name, and those that are left in any order that their types allow.
    """
    own, other = ([slot for slot, _ in recipe.fillers] for recipe in (recipe_a, recipe_b))
    if len(own) != len(other) or any(len(slot.route) > 1 for slot in own + other):
        return
    by_name = {slot.key: slot for slot in own}
    unnamed = [slot for slot in other if slot.key not in by_name]
    spare = [slot for slot in own if slot.key not in {other_slot.key for other_slot in other}]
    for order in permutations(spare) if len(spare) <= MOST_REORDERED else ():
        pairs = dict(zip(unnamed, order, strict=True))
        pairs = {slot: pairs.get(slot) or by_name[slot.key] for slot in other}
        if all(
            slot.type == match.type and match.key.isidentifier() for slot, match in pairs.items()
        ):
            yield pairs


async def _return_the_same(
    survey: ToolSurvey, recipe_a: Recipe, recipe_b: Recipe, pairs: dict[Slot, Slot]
) -> bool:
    """Return whether two reads, given the same values, return nearly the same words."""
    agreed = 0
    for _ in range(TRIALS if pairs else 1):
        if not (draw := recipe_a.draw(survey.pool, survey.random)):
            return False
        first = await survey.bench.call(recipe_a.call(draw.values))
        if first.failed or not (
            words_a := value_words(first.text) - value_words(list(draw.values.values()))
        ):
            continue
        values = {slot: draw.values[match] for slot, match in pairs.items()}
        second = await survey.bench.call(recipe_b.call(values))
        words_b = value_words(second.text)
        if second.failed or len(words_a & words_b) < SHARED * len(words_a):
            return False
        if len(words_b) > WORDIER * (len(words_a) + TRIALS):
            return False
        agreed += 1
    # With arguments, a single agreement could be chance.
    return agreed >= (2 if pairs else 1)


def _without_fresh_ids(state: State) -> str:
    return UUID.sub("", repr(state))


async def _do_the_same(
    survey: ToolSurvey, recipe_a: Recipe, recipe_b: Recipe, pairs: dict[Slot, Slot]
) -> bool:
    """Return whether two writes, given the same values and a fresh state, leave the same state."""
    await survey.reset_state(populated=False)
    if not (draw := recipe_a.draw(survey.pool, survey.random)):
        return False
    looks = looks_for(recipe_a, draw.values, survey.reads, survey.pool, survey.random)
    before = await observe_state(survey.bench, looks)
    values: dict[Slot, Any] = {slot: draw.values[match] for slot, match in pairs.items()}
    if (await survey.bench.call(recipe_b.call(values))).failed:
        return False
    if (after := await observe_state(survey.bench, looks)) == before:
        return False
    await survey.reset_state(populated=False)
    await survey.bench.call(recipe_a.call(draw.values))
    return _without_fresh_ids(await observe_state(survey.bench, looks)) == _without_fresh_ids(after)


def _shown_by(found: Findings) -> set[str]:
    """Return the names of the reads whose results this tool's calls have changed."""
    return {look.call.name for trial in found.effects for look, *_ in trial.shown_by}


def _are_similar_writes(first: Findings, second: Findings) -> bool:
    """Return whether two writes are of one kind, and some read shows the effects of both."""
    return first.likely_effect == second.likely_effect and bool(
        _shown_by(first) & _shown_by(second)
    )


async def alternative(survey: ToolSurvey, found: Findings, reads: set[str]) -> Trait | None:
    """Return the trait that names another tool with the same job, or None if there is none."""
    is_read = found.tool.name in reads
    agree = _return_the_same if is_read else _do_the_same
    for other in survey.tools.values():
        if other is found or not (found.recipes and other.recipes):
            continue
        if not (other.tool.name in reads if is_read else _are_similar_writes(found, other)):
            continue
        recipe_a, recipe_b = found.recipes[0], other.recipes[0]
        for pairs in _pairings(recipe_a, recipe_b):
            if await agree(survey, recipe_a, recipe_b, pairs):
                mapping = {slot.key: f"{{{match.key}}}" for slot, match in pairs.items()}
                evidence = "it gave the same data" if is_read else "it left the same state"
                return Trait(linked_tool(other.tool.name, mapping), evidence)
    return None
