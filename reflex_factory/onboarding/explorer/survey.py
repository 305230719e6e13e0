"""Learns how to call each tool, and runs trials of it to see what it changes.

Tools are tried on the environment's own data, and then again after writes have added more.
"""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field
from itertools import islice
from random import Random
from typing import Any

from reflex_factory.onboarding.explorer.bench import Bench, Result
from reflex_factory.onboarding.explorer.guessing import (
    MATCHING,
    Guesses,
    likeness,
    takes_sql,
    variations,
)
from reflex_factory.onboarding.explorer.pool import Pool
from reflex_factory.onboarding.explorer.recipes import FromPool, MadeUp, Recipe, Slot
from reflex_factory.onboarding.explorer.tables import Tables, tables_of, value_words
from reflex_factory.onboarding.explorer.trials import Trial, looks_for, observe_state, trial_of
from reflex_factory.onboarding.explorer.vocabulary import (
    LIKELY_EFFECTS,
    LikelyEffect,
    is_reference,
    likely_effect,
    subject,
)
from reflex_factory.onboarding.values import is_plain
from reflex_factory.schemas.messages import ToolCall, ToolSpec

MOST_GUESSES = 60
# At most this many accepted recipes are tried, to find one that has an effect or returns data.
MOST_ACCEPTED = 8
DRAWS = 4
MOST_VARIATIONS = 8
MOST_SETUPS = 4


def arguments_as_table(recipe: Recipe, values: dict[Slot, Any]) -> Tables:
    """Return a call's values as a table of one row, named after what the tool is about."""
    row = {slot.key: value for slot, value in values.items() if is_plain(value)}
    return {subject(recipe.tool): [row]}


@dataclass
class Findings:
    """What the survey has learnt about one tool."""

    tool: ToolSpec
    declared_read: bool
    likely_effect: LikelyEffect
    recipes: list[Recipe] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)
    refusal: str = ""
    # The write without which it has nothing to act on, as git_add is for git_commit.
    needs: Recipe | None = None

    @property
    def may_be_read(self) -> bool:
        """Return whether neither the tool's name nor any trial so far says that it writes."""
        return self.likely_effect in ("reads", "unknown") and all(
            trial.steady for trial in self.trials
        )

    @property
    def effects(self) -> list[Trial]:
        """Return the trials in which the call changed the state."""
        return [trial for trial in self.trials if trial.changed]


class ToolSurvey:
    """Tries every tool that is safe to call, and keeps the findings in `tools`.

    `initial` has the values known to exist after a reset, and `pool` those known to exist now.
    """

    def __init__(self, bench: Bench, initial: Pool, random: Random, *, files: bool) -> None:
        self.bench, self.initial, self.random, self._files = bench, initial, random, files
        self.pool = Pool(initial.tables)
        spec, found = bench.definition.spec, []
        for tool in bench.definition.tools:
            declared = spec.traits(tool.name).read_only
            if declared or bench.isolated(tool.name):
                found.append(Findings(tool, declared, "reads" if declared else likely_effect(tool)))
        found.sort(key=lambda findings: LIKELY_EFFECTS.index(findings.likely_effect))
        self.tools = {findings.tool.name: findings for findings in found}

    @property
    def reads(self) -> list[Recipe]:
        """Return the recipes of the tools that have had a trial, and changed nothing so far."""
        trusted = (found for found in self.tools.values() if found.trials and found.may_be_read)
        return [recipe for found in trusted for recipe in found.recipes]

    @property
    def sees_whole_state(self) -> bool:
        """Return whether the state can be read without a tool, and has shown every effect seen.

        A read alone never shows that nothing changed, since it may be paged or capped.
        """
        trials = [trial for found in self.tools.values() for trial in found.trials]
        effects = [trial for trial in trials if trial.changed]
        is_readable = (
            self.bench.definition.spec.mcp is None
            or any(trial.changed_files for trial in effects)
            or self.memory_is_steady
        )
        return is_readable and all(trial.changed_files or trial.changed_memory for trial in effects)

    @property
    def memory_is_steady(self) -> bool:
        """Return whether a Python file's variables are known, and some call leaves them alone."""
        trials = (trial for found in self.tools.values() for trial in found.trials)
        return any(trial.changed_memory is False for trial in trials)

    async def run(self) -> None:
        """Learn the reads and try every tool, first on the initial data and then with more."""
        stored = self.initial
        await self._learn_all_reads(populated=False)
        self.initial = Pool(self.pool.tables)
        await self.try_tools(list(self.tools.values()), populated=False)
        # The pool is filled again, without the values from writes that had been taken for reads.
        self.initial = stored
        await self._learn_all_reads(populated=False)
        self.initial = Pool(self.pool.tables)
        await self._learn_all_reads(populated=True)
        await self.try_tools(list(self.tools.values()), populated=True)
        await self.try_tools(self.without_recipe, populated=True)
        for found in self.without_recipe:
            await self._try_after_other_writes(found)

    @property
    def without_recipe(self) -> list[Findings]:
        """Return the findings of the tools for which no recipe has worked yet."""
        return [found for found in self.tools.values() if not found.recipes]

    async def reset_state(self, *, populated: bool, before: Findings | None = None) -> None:
        """Reset the environment and the pool.

        With `populated`, each known write that invents values then runs twice, to add data.
        `before` is the tool to be tried next: it adds no data itself, and the write that it needs
        is run.
        """
        await self.bench.reset()
        self.pool = Pool(self.initial.tables)
        makers = [
            recipe
            for found in self.tools.values()
            if populated and found.effects and found.likely_effect != "removes"
            for recipe in found.recipes[:1]
            if found is not before and recipe.makes_up
        ]
        for recipe in makers:
            for _ in range(2):
                await self.attempt(recipe, made=True)
        for recipe in self.reads if makers else []:
            await self.attempt(recipe)
        if before and before.needs:
            # A new draw may do nothing, as git_add does for a file that has not changed.
            effective = [trial.call for trial in self.tools[before.needs.tool].effects]
            await self.attempt(before.needs, made=True)
            for call in effective[:1]:
                await self.bench.call(call)

    async def attempt(
        self, recipe: Recipe, *, made: bool = False
    ) -> tuple[dict[Slot, Any], Result] | None:
        """Make one call from a recipe, and add what it returns to the pool.

        Return its values and its result, or None if no values could be drawn. With `made`, the call
        is a write, whose values go into the pool too.
        """
        if not (draw := recipe.draw(self.pool, self.random)):
            return None
        if not (result := await self.bench.call(recipe.call(draw.values))).failed:
            given = tables_of(result.text, about := subject(recipe.tool))
            self.pool.add(given)
            if made:
                # The result and the arguments share a row, so a new id leads to what was written.
                written = arguments_as_table(recipe, draw.values)[about][0]
                self.pool.add({about: [next(iter(given.get(about, [])), {}) | written]})
        return draw.values, result

    async def _accepted(self, found: Findings) -> AsyncGenerator[tuple[Recipe, set[str]], None]:
        """Yield guessed recipes whose call succeeds, each with the new words in its result."""
        guesses = Guesses(found.tool, self.pool, reads=found.may_be_read, files=self._files)
        accepted = 0
        for recipe in islice(guesses, MOST_GUESSES):
            tried = await self.attempt(recipe)
            # The first guess is likely right, and may only have drawn the wrong record.
            if tried and tried[1].failed and not found.refusal:
                found.refusal, tried = tried[1].text, await self.attempt(recipe)
            if not tried:
                guesses.queue_neighbours()
                continue
            values, result = tried
            if result.failed:
                guesses.queue_neighbours(result.text, values)
                continue
            yield recipe, value_words(result.text) - value_words(list(values.values()))
            guesses.queue_neighbours()
            if (accepted := accepted + 1) == MOST_ACCEPTED:
                return

    async def _learn_read(self, found: Findings) -> None:
        """Find a read's recipes: the first that returns data, and one with more arguments."""
        with_data: list[Recipe] = []
        without_data: list[Recipe] = []
        async with aclosing(self._accepted(found)) as accepted:
            async for recipe, new_words in accepted:
                seen = [
                    (slot, filler)
                    for slot, filler in recipe.fillers
                    if isinstance(filler, FromPool)
                ]
                fits = all(likeness(found.tool, *pair) >= MATCHING for pair in seen)
                if not with_data or (fits and len(recipe.fillers) > len(with_data[0].fillers)):
                    (with_data if new_words else without_data).append(recipe)
                if len(with_data) > 1:
                    break
        if with_data:
            found.recipes = list(dict.fromkeys([*with_data, *found.recipes]))[:2]
        else:
            found.recipes = without_data[:1]

    async def _learn_all_reads(self, *, populated: bool) -> None:
        """Learn the recipes of all likely reads, which fills the pool with their results.

        It goes round twice, since one read may need the ids that another returns.
        """
        await self.reset_state(populated=populated)
        for _ in range(2):
            for found in self.tools.values():
                if found.may_be_read:
                    await self._learn_read(found)

    async def _trial(self, found: Findings, recipe: Recipe, draws: int = DRAWS) -> Trial | None:
        """Run up to `draws` trials of a recipe, and return the first that is conclusive.

        That is one that changes the state or, for a likely read, any that succeeds.
        """
        for _ in range(draws):
            if not (draw := recipe.draw(self.pool, self.random)):
                return None
            looks = looks_for(recipe, draw.values, self.reads, self.pool, self.random)
            if found.may_be_read and not found.trials:
                # A look that is a write in disguise has its effect here, and is not blamed on this.
                await observe_state(self.bench, looks)
            call: ToolCall = recipe.call(draw.values)
            if trial := await trial_of(self.bench, recipe, call, looks):
                found.trials.append(trial)
                # An update may have drawn the value that was there already.
                if trial.changed or found.may_be_read:
                    return trial
        return None

    async def _try_read(self, found: Findings) -> None:
        """Run trials of a likely read and of its variations, until one shows that it is no read."""
        own, tried = found.recipes, found.recipes[:]
        if tried and self.bench.isolated(found.tool.name):
            tried += islice(variations(found.tool, tried[0], self.pool), MOST_VARIATIONS)
        for recipe in tried:
            draws = DRAWS if recipe in own else 1
            if (trial := await self._trial(found, recipe, draws)) and not trial.steady:
                found.recipes = [recipe]
                if recipe in own and self.bench.isolated(found.tool.name):
                    # Its arguments were chosen to find data, and not to make any.
                    await self._learn_anew(found, populated=False)
                return

    async def _try_write(self, found: Findings, *, populated: bool) -> None:
        """Run trials of a write, and look for a better recipe if it has no effective one."""
        for recipe in found.recipes:
            await self._trial(found, recipe)
        earlier = found.recipes[:] if found.effects else []
        # A recipe that was learnt with no data at hand may invent the record that it refers to.
        dangling = any(
            isinstance(filler, MadeUp) and is_reference(slot.key)
            for recipe in earlier
            for slot, filler in recipe.fillers
        )
        if dangling or not earlier:
            if dangling:
                # It must not learn to refer to records that only it can make.
                await self.reset_state(populated=populated, before=found)
            found.recipes = earlier
            await self._learn_anew(found, populated=populated)

    async def _learn_anew(self, found: Findings, *, populated: bool) -> None:
        """Learn a tool's recipes again as a write, and keep the old ones if none is found."""
        earlier, found.recipes = found.recipes, []
        try:
            await self._learn_write(found, populated=populated)
        finally:
            found.recipes = found.recipes or earlier

    async def _learn_write(self, found: Findings, *, populated: bool) -> None:
        """Guess recipes until one changes the state. A tool that takes SQL keeps all that do."""
        async with aclosing(self._accepted(found)) as accepted:
            async for recipe, _ in accepted:
                trial = await self._trial(found, recipe, draws=2)
                if not trial and (found.needs or not recipe.makes_up):
                    # The guess itself may have used up the only record that it could act on.
                    await self.reset_state(populated=populated, before=found)
                    trial = await self._trial(found, recipe, draws=1)
                if trial:
                    found.recipes.append(recipe)
                if trial and not any(takes_sql(found.tool, slot) for slot, _ in recipe.fillers):
                    return

    async def _try_after_other_writes(self, found: Findings) -> None:
        """Look for another write that has to run before this tool has any effect."""
        others = [
            findings.recipes[0]
            for findings in self.tools.values()
            if findings.effects and findings.recipes
        ]
        # Writes that invent values are left out, since populating the state has run them all.
        for other in islice((recipe for recipe in others if not recipe.makes_up), MOST_SETUPS):
            if found.may_be_read or not self.bench.isolated(found.tool.name):
                return
            found.needs = other
            await self.reset_state(populated=False, before=found)
            await self._learn_write(found, populated=False)
            if found.recipes:
                return
        found.needs = None

    async def try_tools(self, tools: list[Findings], *, populated: bool) -> None:
        """Run trials of these tools, and reset the state wherever it may have changed."""
        dirty = True
        for found in tools:
            if dirty or not found.may_be_read or not found.trials:
                await self.reset_state(populated=populated)
            if found.may_be_read and not found.recipes:
                await self._learn_read(found)
                await self.reset_state(populated=populated)
            if found.may_be_read:
                await self._try_read(found)
            elif self.bench.isolated(found.tool.name):
                await self._try_write(found, populated=populated)
            dirty = not found.may_be_read
