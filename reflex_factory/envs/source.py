"""What a source of environments is. Each built-in one has a module under sources/."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from reflex_factory.envs.migrations import migrated_task, read_migrations, read_spec
from reflex_factory.envs.protocol import Candidate, Environment, EnvSpec
from reflex_factory.envs.templates import candidates
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import Message, ToolSpec
from reflex_factory.schemas.records import Task, Verdict
from reflex_factory.schemas.registry import SOURCES
from reflex_factory.store.text import shown
from reflex_factory.verdicts.state import verify


class Source:
    """Opens an environment's folder. Its env.yaml names the source, as `source: NAME[:DETAIL]`.

    As it stands here, tasks come from tasks.yaml, and are graded by what they change.
    """

    registry = SOURCES
    name: str
    # It brings its own tasks and checks.
    imported = False
    # It can behave differently while every file stays the same, so each run replays its plans.
    live = True

    def __init__(self, folder: Path, spec: EnvSpec | None = None) -> None:
        self.id, self.folder, self.spec = folder.name, folder, spec or read_spec(folder)

    @classmethod
    def add(cls, target: Path, detail: str, *more: str) -> Iterator[str]:
        """Makes folders for `env add ID NAME:DETAIL MORE...`, and says what it made."""
        raise FactoryError(f"Make a folder whose env.yaml says `source: {cls.name}`.")

    @property
    def tools(self) -> list[ToolSpec]:
        """All that any task has. An episode's own are its environment's."""
        return self.open("").tools

    def open(self, seed: str) -> Environment:
        """A fresh episode. `seed` is the task's id."""
        raise NotImplementedError

    def close(self) -> None:
        """Ends its servers, so that another may use them."""

    def rows(self, query: str) -> list[dict[str, Any]]:
        """The values that a template's query asks for."""
        where = shown(self.folder / "tasks.yaml")
        raise FactoryError(f"{where}: a server has no `query`. List the values under `rows`.")

    async def contents(self) -> dict[str, str]:
        """The initial state as text, by table or file, as far as it can be read directly."""
        return {}

    def candidates(self) -> list[Candidate]:
        migrations = read_migrations(self.folder)
        return [
            replace(
                each,
                task=migrated_task(each.task, migrations),
                split=proposed.split if (proposed := migrations.plans.get(each.task.id)) else None,
            )
            for each in candidates(self.folder, self.rows, lambda: self.tools)
        ]

    async def with_volatility(self, candidate: Candidate, task: Task) -> Task:
        """The task, with what its state cannot be compared by."""
        return task

    async def objection(self, candidate: Candidate, task: Task) -> str | None:
        """Why it cannot admit a task whose plan runs, if there is a reason."""
        return None

    async def verdict(self, task: Task, messages: list[Message], env: Environment) -> Verdict:
        return verify(task, self.spec, messages, await env.changes(task.checks))
