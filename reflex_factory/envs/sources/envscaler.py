"""Opens EnvScaler's environments, whose tasks have check functions and no reference plan."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from reflex_factory.envs.folders import new_folder, write_spec
from reflex_factory.envs.imported.envscaler_host import ENVIRONMENT, SCENARIOS
from reflex_factory.envs.protocol import Candidate, Environment, EnvSpec
from reflex_factory.envs.safe_tools import listed_tool, safe_schema
from reflex_factory.envs.sandbox.episodes import RemoteEnvironment
from reflex_factory.envs.sandbox.process import Sandbox
from reflex_factory.envs.source import Source
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import Message, ToolSpec
from reflex_factory.schemas.records import Task, Verdict
from reflex_factory.schemas.registry import register
from reflex_factory.store.atomic import read_json, write_json
from reflex_factory.store.entries import read_entries
from reflex_factory.store.text import shown
from reflex_factory.store.user_files import explain


class _EnvScalerRecord(BaseModel):
    """A record of EnvScaler's files, in which an id may be a number."""

    model_config = ConfigDict(coerce_numbers_to_str=True)


class EnvironmentItem(_EnvScalerRecord):
    """One environment: the code of its class, its tools and its rules."""

    env_id: str
    env_class_code: str
    tools: list[dict[str, Any]] = Field(min_length=1)
    environment_introduction: str = ""
    constraints_rules: list[str] = []

    def spec(self) -> EnvSpec:
        rules = "".join(f"\n- {rule}" for rule in self.constraints_rules)
        return EnvSpec(
            description=f"EnvScaler's {self.env_id}.",
            system_prompt=self.environment_introduction + (f"\n\nRules:{rules}" if rules else ""),
            max_calls=40,
            fault_kinds=["transient"],
            source="envscaler",
        )


class _Check(_EnvScalerRecord):
    check_item: str = ""
    check_func: str


class Scenario(_EnvScalerRecord):
    """One task, with its initial state and the functions that check its final one."""

    task_id: str
    env_id: str
    env_class_name: str
    task: str
    init_config: dict[str, Any]
    checklist_with_func: list[_Check] = []


T = TypeVar("T", bound=BaseModel)


def _items(path: Path, shape: type[T]) -> Iterator[T]:
    """Yield the validated records of a file that lists them, or that maps ids to them."""
    for entry in read_entries(path):
        if entry.problem:
            raise FactoryError(f"{entry.where}: {entry.problem}. Mend or delete that line.")
        value: Any = entry.value
        by_id = isinstance(value, dict) and all(isinstance(item, dict) for item in value.values())
        for record in [{"env_id": key} | item for key, item in value.items()] if by_id else [value]:
            try:
                yield shape.model_validate(record)
            except ValidationError as error:
                raise FactoryError(f"{entry.where}: {explain(error.errors()[0], shape)}") from None


@register
class EnvScalerSource(Source):
    """One EnvScaler environment, whose tasks pass if all of their check functions do."""

    name, imported, live = "envscaler", True, False

    @classmethod
    def add(cls, target: Path, detail: str, *more: str) -> Iterator[str]:
        """Make a folder TARGET-ID for each environment that has scenarios."""
        if len(more) != 1:
            raise FactoryError("Give envscaler:ENVIRONMENTS.json SCENARIOS.json.")
        environments, scenarios = Path(detail), Path(more[0])
        items = {item.env_id: item for item in _items(environments, EnvironmentItem)}
        by_environment: dict[str, list[Scenario]] = {}
        for scenario in _items(scenarios, Scenario):
            if scenario.env_id not in items:
                raise FactoryError(
                    f"{shown(scenarios)} has a task of {scenario.env_id}, which "
                    f"{shown(environments)} lacks. Give files that belong together."
                )
            by_environment.setdefault(scenario.env_id, []).append(scenario)
        if not by_environment:
            raise FactoryError(f"{shown(scenarios)} holds no scenario.")
        for env_id, tasks in by_environment.items():
            made = target.with_name(target.name + "-" + re.sub(r"[^\w-]+", "_", env_id))
            with new_folder(made) as folder:
                write_spec(folder, items[env_id].spec())
                write_json(folder / ENVIRONMENT, items[env_id])
                write_json(folder / SCENARIOS, tasks)
            yield f"Made {shown(made)}, with {len(tasks)} scenarios"

    def __init__(self, folder: Path, spec: EnvSpec) -> None:
        super().__init__(folder, spec)
        self._tasks = {
            f"{self.id}/{scenario['task_id']}": scenario["task"]
            for scenario in read_json(folder / SCENARIOS)
        }
        self._sandbox = Sandbox("reflex_factory.envs.imported.envscaler_host:EnvScalerHost", folder)

    @cached_property
    def tools(self) -> list[ToolSpec]:
        specs = []
        for definition in read_json(self.folder / ENVIRONMENT)["tools"]:
            tool = listed_tool(self.id, definition)
            schema, _ = safe_schema(tool.schema)
            specs.append(ToolSpec(name=tool.name, description=tool.description, parameters=schema))
        return specs

    def open(self, seed: str) -> RemoteEnvironment:
        """Return a fresh episode, of the first task if `seed` is no task's id."""
        task_id = seed if seed in self._tasks else next(iter(self._tasks))
        return RemoteEnvironment(self._sandbox, task_id, self.tools)

    def candidates(self) -> list[Candidate]:
        return [
            Candidate(
                "envscaler",
                Task(id=task_id, env_id=self.id, instruction=instruction, plan=[]),
                {},
                None,
            )
            for task_id, instruction in self._tasks.items()
        ]

    async def objection(self, candidate: Candidate, task: Task) -> str | None:
        """Return why the task's check functions cannot be used, or None if they can."""
        results = self._sandbox.ask("grade", task_id=task.id, calls=[])
        if broken := [result for result in results if isinstance(result, str)]:
            return f"a check function cannot be loaded: {broken[0]}"
        return None if results else "it has no check function: import the RL scenarios"

    async def verdict(self, task: Task, messages: list[Message], env: Environment) -> Verdict:
        """Run the task's check functions on the state that the calls which ran have left."""
        calls = [message.ran for message in messages if message.ran]
        results = self._sandbox.ask("grade", task_id=task.id, calls=calls)
        checks = {
            f"check {number}": result is True for number, result in enumerate(results, start=1)
        }
        last = messages[-1]
        return Verdict(checks=checks | {"answer": last.role == "assistant" and not last.cut_off})
