"""Learns how to call each tool, and runs trials of it: as the data is, and then with more data."""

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
from reflex_factory.onboarding.explorer.recipes import MadeUp, Recipe, Seen, Slot
from reflex_factory.onboarding.explorer.tables import Tables, tables_of, terms
from reflex_factory.onboarding.explorer.trials import Trial, looks_for, observed, trial_of
from reflex_factory.onboarding.explorer.vocabulary import (
    LEANINGS,
    Leaning,
    is_reference,
    leaning,
    subject,
)
from reflex_factory.schemas.messages import ToolCall, ToolSpec

MOST_GUESSES = 60
# Of recipes that a tool accepts, to find one that has an effect, or a result that says something.
MOST_ACCEPTED = 8
DRAWS = 4
MOST_VARIATIONS = 8
MOST_SETUPS = 4


def arguments_as_table(recipe: Recipe, values: dict[Slot, Any]) -> Tables:
    row = {slot.key: each for slot, each in values.items() if type(each) in (str, int, float)}
    return {subject(recipe.tool): [row]}


@dataclass
class Findings:
    """About one tool."""

    tool: ToolSpec
    declared_read: bool
    leaning: Leaning
    recipes: list[Recipe] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)
    refusal: str = ""
    # The write without which it has nothing to act on, as git_add is for git_commit.
    needs: Recipe | None = None

    @property
    def may_be_read(self) -> bool:
        return self.leaning in ("reads", "unknown") and all(each.steady for each in self.trials)

    @property
    def effects(self) -> list[Trial]:
        return [each for each in self.trials if each.changed]


class Survey:
    def __init__(self, bench: Bench, initial: Pool, random: Random, *, files: bool) -> None:
        self.bench, self.initial, self.random, self._files = bench, initial, random, files
        self.pool = Pool(initial.tables)
        spec, found = bench.definition.spec, []
        for tool in bench.definition.tools:
            declared = spec.traits(tool.name).read_only
            if declared or bench.isolated(tool.name):
                found.append(Findings(tool, declared, "reads" if declared else leaning(tool)))
        found.sort(key=lambda each: LEANINGS.index(each.leaning))
        self.tools = {each.tool.name: each for each in found}

    @property
    def reads(self) -> list[Recipe]:
        """Of the tools that have had a trial, and changed nothing so far."""
        trusted = (each for each in self.tools.values() if each.trials and each.may_be_read)
        return [recipe for each in trusted for recipe in each.recipes]

    @property
    def sees_whole_state(self) -> bool:
        """Return whether the state can be read with no tool: it showed each effect that reads did.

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
        stored = self.initial
        await self._gather(populated=False)
        self.initial = Pool(self.pool.tables)
        await self.try_tools(list(self.tools.values()), populated=False)
        # Again, without what came from writes that had been taken for reads.
        self.initial = stored
        await self._gather(populated=False)
        self.initial = Pool(self.pool.tables)
        await self._gather(populated=True)
        await self.try_tools(list(self.tools.values()), populated=True)
        await self.try_tools(self.stuck, populated=True)
        for found in self.stuck:
            await self._try_after_other_writes(found)

    @property
    def stuck(self) -> list[Findings]:
        return [each for each in self.tools.values() if not each.recipes]

    async def afresh(self, *, populated: bool, before: Findings | None = None) -> None:
        """Populated, it holds two more of all that the known writes make."""
        await self.bench.reset()
        self.pool = Pool(self.initial.tables)
        makers = [
            recipe
            for each in self.tools.values()
            if populated and each.effects and each.leaning != "removes"
            for recipe in each.recipes[:1]
            if each is not before and recipe.makes_up
        ]
        for recipe in makers:
            for _ in range(2):
                await self.attempt(recipe, made=True)
        for recipe in self.reads if makers else []:
            await self.attempt(recipe)
        if before and before.needs:
            # A new draw may do nothing, as git_add does for a file that has not changed.
            effective = [each.call for each in self.tools[before.needs.tool].effects]
            await self.attempt(before.needs, made=True)
            for call in effective[:1]:
                await self.bench.call(call)

    async def attempt(
        self, recipe: Recipe, *, made: bool = False
    ) -> tuple[dict[Slot, Any], Result] | None:
        if not (draw := recipe.draw(self.pool, self.random)):
            return None
        if not (result := await self.bench.call(recipe.call(draw.values))).failed:
            given = tables_of(result.text, about := subject(recipe.tool))
            self.pool.add(given)
            if made:
                # In one row, so that the new id leads back to what was written.
                written = arguments_as_table(recipe, draw.values)[about][0]
                self.pool.add({about: [next(iter(given.get(about, [])), {}) | written]})
        return draw.values, result

    async def _accepted(self, found: Findings) -> AsyncGenerator[tuple[Recipe, set[str]], None]:
        """Recipes whose call does not fail, each with the words that its result adds."""
        guesses = Guesses(found.tool, self.pool, reads=found.may_be_read, files=self._files)
        accepted = 0
        for recipe in islice(guesses, MOST_GUESSES):
            tried = await self.attempt(recipe)
            # The first guess is likely right, and may only have drawn the wrong record.
            if tried and tried[1].failed and not found.refusal:
                found.refusal, tried = tried[1].text, await self.attempt(recipe)
            if not tried or tried[1].failed:
                guesses.go_on(*((tried[1].text, tried[0]) if tried else ()))
                continue
            yield recipe, terms(tried[1].text) - terms(list(tried[0].values()))
            guesses.go_on()
            if (accepted := accepted + 1) == MOST_ACCEPTED:
                return

    async def _learn_read(self, found: Findings) -> None:
        """Keeps the first recipe whose result says something, and another that fits as well."""
        telling: list[Recipe] = []
        silent: list[Recipe] = []
        async with aclosing(self._accepted(found)) as accepted:
            async for recipe, news in accepted:
                seen = [(slot, each) for slot, each in recipe.fillers if isinstance(each, Seen)]
                fits = all(likeness(found.tool, *each) >= MATCHING for each in seen)
                if not telling or (fits and len(recipe.fillers) > len(telling[0].fillers)):
                    (telling if news else silent).append(recipe)
                if len(telling) > 1:
                    break
        found.recipes = list(dict.fromkeys([*telling, *found.recipes] if telling else silent))[:2]
        found.recipes = found.recipes[: None if telling else 1]

    async def _gather(self, *, populated: bool) -> None:
        """Twice over, since one read needs the ids that another gives."""
        await self.afresh(populated=populated)
        for _ in range(2):
            for found in self.tools.values():
                if found.may_be_read:
                    await self._learn_read(found)

    async def _trial(self, found: Findings, recipe: Recipe, draws: int = DRAWS) -> Trial | None:
        for _ in range(draws):
            if not (draw := recipe.draw(self.pool, self.random)):
                return None
            looks = looks_for(recipe, draw.values, self.reads, self.pool, self.random)
            if found.may_be_read and not found.trials:
                # A look that is a write in disguise has its effect here, and is not blamed on this.
                await observed(self.bench, looks)
            call: ToolCall = recipe.call(draw.values)
            if trial := await trial_of(self.bench, recipe, call, looks):
                found.trials.append(trial)
                # An update may have drawn the value that was there already.
                if trial.changed or found.may_be_read:
                    return trial
        return None

    async def _try_read(self, found: Findings) -> None:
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
        for recipe in found.recipes:
            await self._trial(found, recipe)
        earlier = found.recipes * bool(found.effects)
        # With no data at hand it made up what it should refer to.
        dangling = any(
            isinstance(filler, MadeUp) and is_reference(slot.key)
            for recipe in earlier
            for slot, filler in recipe.fillers
        )
        if dangling or not earlier:
            if dangling:
                # It must not learn to refer to records that only it can make.
                await self.afresh(populated=populated, before=found)
            found.recipes = earlier
            await self._learn_anew(found, populated=populated)

    async def _learn_anew(self, found: Findings, *, populated: bool) -> None:
        earlier, found.recipes = found.recipes, []
        try:
            await self._learn_write(found, populated=populated)
        finally:
            found.recipes = found.recipes or earlier

    async def _learn_write(self, found: Findings, *, populated: bool) -> None:
        async with aclosing(self._accepted(found)) as accepted:
            async for recipe, _ in accepted:
                trial = await self._trial(found, recipe, draws=2)
                if not trial and (found.needs or not recipe.makes_up):
                    # The guess itself may have used up the only record that it could act on.
                    await self.afresh(populated=populated, before=found)
                    trial = await self._trial(found, recipe, draws=1)
                found.recipes += [recipe] if trial else []
                if trial and not any(takes_sql(found.tool, slot) for slot, _ in recipe.fillers):
                    return

    async def _try_after_other_writes(self, found: Findings) -> None:
        others = [each.recipes[0] for each in self.tools.values() if each.effects and each.recipes]
        # Those that make things up have all been run before it.
        for other in islice((each for each in others if not each.makes_up), MOST_SETUPS):
            if found.may_be_read or not self.bench.isolated(found.tool.name):
                return
            found.needs = other
            await self.afresh(populated=False, before=found)
            await self._learn_write(found, populated=False)
            if found.recipes:
                return
        found.needs = None

    async def try_tools(self, tools: list[Findings], *, populated: bool) -> None:
        dirty = True
        for found in tools:
            if dirty or not found.may_be_read or not found.trials:
                await self.afresh(populated=populated)
            if found.may_be_read and not found.recipes:
                await self._learn_read(found)
                await self.afresh(populated=populated)
            if found.may_be_read:
                await self._try_read(found)
            elif self.bench.isolated(found.tool.name):
                await self._try_write(found, populated=populated)
            dirty = not found.may_be_read
