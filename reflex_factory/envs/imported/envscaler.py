"""EnvScaler's environments. Their tasks have check functions, and no reference plan."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from reflex_factory.envs.imported.envscaler_host import ENVIRONMENT, SCENARIOS
from reflex_factory.envs.protocol import Candidate, Environment, EnvSpec
from reflex_factory.envs.safe_tools import listed_tool, safe_schema
from reflex_factory.envs.sandbox.episodes import RemoteEnvironment
from reflex_factory.envs.sandbox.process import Sandbox
from reflex_factory.schemas.messages import Message, ToolSpec
from reflex_factory.schemas.records import Task, Verdict
from reflex_factory.store.atomic import read_json


class _Theirs(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class EnvironmentItem(_Theirs):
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


class _Check(_Theirs):
    check_item: str = ""
    check_func: str


class Scenario(_Theirs):
    task_id: str
    env_id: str
    env_class_name: str
    task: str
    init_config: dict[str, Any]
    checklist_with_func: list[_Check] = []


class EnvScalerDefinition:
    def __init__(self, folder: Path, spec: EnvSpec) -> None:
        self.id = folder.name
        self.folder = folder
        self.spec = spec
        listed = [listed_tool(self.id, each) for each in read_json(folder / ENVIRONMENT)["tools"]]
        self.tools = [
            ToolSpec(
                name=each.name, description=each.description, parameters=safe_schema(each.schema)[0]
            )
            for each in listed
        ]
        self._tasks = {
            f"{self.id}/{each['task_id']}": each["task"] for each in read_json(folder / SCENARIOS)
        }
        self._sandbox = Sandbox("reflex_factory.envs.imported.envscaler_host:EnvScalerHost", folder)

    def open(self, seed: str) -> RemoteEnvironment:
        """Asked for no task in particular, it opens the first."""
        task_id = seed if seed in self._tasks else next(iter(self._tasks))
        return RemoteEnvironment(self._sandbox, task_id, self.tools)

    def candidates(self) -> list[Candidate]:
        return [
            Candidate(
                "envscaler", Task(id=task_id, env_id=self.id, instruction=said, plan=[]), {}, None
            )
            for task_id, said in self._tasks.items()
        ]

    async def with_volatility(self, candidate: Candidate, task: Task) -> Task:
        return task

    async def objection(self, candidate: Candidate, task: Task) -> str | None:
        results = self._sandbox.ask("grade", task_id=task.id, calls=[])
        if broken := [each for each in results if isinstance(each, str)]:
            return f"a check function cannot be loaded: {broken[0]}"
        return None if results else "it has no check function: import the RL scenarios"

    async def verdict(self, task: Task, messages: list[Message], env: Environment) -> Verdict:
        calls = [message.ran for message in messages if message.ran]
        results = self._sandbox.ask("grade", task_id=task.id, calls=calls)
        checks = {f"check {number}": each is True for number, each in enumerate(results, start=1)}
        last = messages[-1]
        return Verdict(checks=checks | {"answer": last.role == "assistant" and not last.cut_off})
