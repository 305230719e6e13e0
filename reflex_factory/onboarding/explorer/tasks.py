"""Collects walks until enough of them are admitted as tasks."""

from collections import Counter
from contextlib import suppress
from random import Random

from reflex_factory.envs.admission import admit_candidate
from reflex_factory.envs.source import Source
from reflex_factory.envs.templates import Template, made_from
from reflex_factory.episodes.case import RECOVERY_CALLS
from reflex_factory.onboarding.explorer.recipes import Recipe
from reflex_factory.onboarding.explorer.walks import RecipeWalker
from reflex_factory.runtime.progress import progress_bar
from reflex_factory.schemas.errors import ServerUnavailableError
from reflex_factory.schemas.records import Dropped, Task

LENGTHS = (1, 1, 2, 2, 3, 4)
# A recipe is given up after this many walks in a row that add no task.
PATIENCE = 6


async def admitted(definition: Source, template: Template) -> Task | None:
    """Return the task for a template's first row if it passes admission, or else None."""
    candidate = made_from(definition.id, template, template.rows[0])
    verdict = await admit_candidate(definition, candidate)
    return None if isinstance(verdict, Dropped) else verdict


def merged(templates: list[Template]) -> list[Template]:
    """Return one template for each name, with all the rows of that name, shortest plans first."""
    by_name: dict[str, Template] = {}
    for template in templates:
        earlier = by_name[template.name].rows if template.name in by_name else []
        by_name[template.name] = template.model_copy(update={"rows": [*earlier, *template.rows]})
    return sorted(by_name.values(), key=lambda template: (len(template.plan), template.name))


class TaskWriter:
    """Makes walks, and keeps those that are new and pass admission as tasks."""

    def __init__(
        self, definition: Source, walker: RecipeWalker, random: Random, max_calls: int
    ) -> None:
        self._definition, self.walker, self._random = definition, walker, random
        self._longest = max(1, (definition.spec.max_calls or max_calls) - RECOVERY_CALLS)
        self._tried: set[str] = set()

    async def _task(self, template: Template, in_files: set[str]) -> tuple[Template, Task] | None:
        """Return the template and its task if it is admitted, or else None.

        Read-back checks are kept only for a server's writes that its files do not show. `in_files`
        names the tools whose writes they do show.
        """
        plain, spec = template.model_copy(update={"checks": []}), self._definition.spec
        hidden = [
            step
            for step in template.plan
            if spec.traits(step.tool).writes and step.tool not in in_files
        ]
        for version in [template, plain] if hidden and template.checks and spec.mcp else [plain]:
            if task := await admitted(self._definition, version):
                mark = "-unchecked" if hidden and spec.mcp and not version.checks else ""
                return version.model_copy(update={"name": version.name + mark}), task
        return None

    async def _new_task(self, first: Recipe, in_files: set[str]) -> tuple[Template, Task] | None:
        """Make one walk, and return its longest task that is new and admitted, or None."""
        length = min(self._longest, self._random.choice(LENGTHS))
        with suppress(ServerUnavailableError):
            for template in await self.walker.walk(first, length):
                if (key := f"{template.name} {template.rows}") not in self._tried:
                    self._tried.add(key)
                    if task := await self._task(template, in_files):
                        return task
        return None

    async def tasks(
        self, count: int, budget: int, in_files: set[str]
    ) -> list[tuple[Template, Task]]:
        """Return up to `count` new tasks within a budget of calls. Recipes take turns to start."""
        found: list[tuple[Template, Task]] = []
        idle = Counter[Recipe]()
        with progress_bar("tasks", unit="task") as bar:
            bar.total = count
            while starts := [recipe for recipe in self.walker.recipes if idle[recipe] < PATIENCE]:
                for recipe in starts:
                    if len(found) == count or self.walker.calls + self._longest > budget:
                        return found
                    idle[recipe] += 1
                    if task := await self._new_task(recipe, in_files):
                        found.append(task)
                        idle[recipe] = 0
                        bar.update()
        return found
