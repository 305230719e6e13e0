"""Collects walks until enough of them are admitted as tasks."""

from collections import Counter
from contextlib import suppress
from random import Random

from reflex_factory.envs.admission import admit_candidate
from reflex_factory.envs.source import Source
from reflex_factory.envs.templates import Template, made_from
from reflex_factory.episodes.case import RECOVERY_CALLS
from reflex_factory.onboarding.explorer.recipes import Recipe
from reflex_factory.onboarding.explorer.walks import Walker
from reflex_factory.runtime.progress import progress_bar
from reflex_factory.schemas.errors import ServerUnavailableError
from reflex_factory.schemas.records import Dropped, Task

LENGTHS = (1, 1, 2, 2, 3, 4)
# A recipe is given up after this many walks in a row that add no task.
PATIENCE = 6


async def admitted(definition: Source, template: Template) -> Task | None:
    """Of a template with one row."""
    candidate = made_from(definition.id, template, template.rows[0])
    verdict = await admit_candidate(definition, candidate)
    return None if isinstance(verdict, Dropped) else verdict


def merged(templates: list[Template]) -> list[Template]:
    by_name: dict[str, Template] = {}
    for each in templates:
        earlier = by_name[each.name].rows if each.name in by_name else []
        by_name[each.name] = each.model_copy(update={"rows": [*earlier, *each.rows]})
    return sorted(by_name.values(), key=lambda each: (len(each.plan), each.name))


class TaskWriter:
    def __init__(self, definition: Source, walker: Walker, random: Random, max_calls: int) -> None:
        self._definition, self.walker, self._random = definition, walker, random
        self._longest = max(1, (definition.spec.max_calls or max_calls) - RECOVERY_CALLS)
        self._tried: set[str] = set()

    async def _task(self, template: Template, in_files: set[str]) -> tuple[Template, Task] | None:
        """Checks are kept only for writes that the files do not show."""
        plain, spec = template.model_copy(update={"checks": []}), self._definition.spec
        hidden = [s for s in template.plan if spec.traits(s.tool).writes and s.tool not in in_files]
        for each in [template, plain] if hidden and template.checks and spec.mcp else [plain]:
            if task := await admitted(self._definition, each):
                mark = "-unchecked" * bool(hidden and spec.mcp and not each.checks)
                return each.model_copy(update={"name": each.name + mark}), task
        return None

    async def _new_task(self, first: Recipe, in_files: set[str]) -> tuple[Template, Task] | None:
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
        """The recipes take turns at starting a walk."""
        found: list[tuple[Template, Task]] = []
        idle = Counter[Recipe]()
        with progress_bar("tasks", unit="task") as bar:
            bar.total = count
            while starts := [each for each in self.walker.recipes if idle[each] < PATIENCE]:
                for recipe in starts:
                    if len(found) == count or self.walker.calls + self._longest > budget:
                        return found
                    idle[recipe] += 1
                    if task := await self._new_task(recipe, in_files):
                        found.append(task)
                        idle[recipe] = 0
                        bar.update()
        return found
