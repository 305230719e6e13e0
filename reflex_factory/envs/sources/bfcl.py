"""Opens the multi-turn tasks of the Berkeley Function Calling Leaderboard as an environment."""

import ast
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from reflex_factory.envs.folders import new_folder, write_spec
from reflex_factory.envs.imported.bfcl_package import CATEGORIES, data, package
from reflex_factory.envs.protocol import Candidate, Environment, EnvSpec
from reflex_factory.envs.safe_tools import safe_schema
from reflex_factory.envs.sandbox.episodes import RemoteEnvironment
from reflex_factory.envs.sandbox.process import Sandbox
from reflex_factory.envs.source import Source
from reflex_factory.envs.task_order import in_even_order
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import Message, ToolCall, ToolSpec
from reflex_factory.schemas.records import Task, Verdict
from reflex_factory.schemas.registry import register
from reflex_factory.schemas.setting_types import QUIET_KINDS
from reflex_factory.schemas.traits import ToolTraits
from reflex_factory.store.text import shown

PYTHON_TYPES = {"dict": "object", "float": "number", "tuple": "array"}
MORE_TOOLS = "You now have more tools. Please go on with my request."


def bfcl_spec(category: str) -> EnvSpec:
    """Return the env.yaml for a category, or raise if BFCL has no such category."""
    if category not in CATEGORIES:
        raise FactoryError(f"BFCL has no {category} here. Choose from: {', '.join(CATEGORIES)}.")
    return EnvSpec(
        description=f"BFCL's {category} tasks, from the Gorilla project (Apache 2.0).",
        max_calls=40,
        # Its rules pass only the whole task, so they cannot judge a right stop or a read-back.
        fault_kinds=["transient", "fixable", "renamed", "slow", *QUIET_KINDS],
        source=f"bfcl:{category}",
    )


def _json_types(node: Any) -> Any:
    """Return a schema with BFCL's Python type names replaced by those of JSON Schema."""
    if not isinstance(node, dict):
        return node
    return {
        key: PYTHON_TYPES.get(value, value)
        if key == "type" and isinstance(value, str)
        else _json_types(value)
        for key, value in node.items()
    }


def _call_in(text: str, tools: dict[str, ToolSpec]) -> ToolCall:
    """Return the call that a reference step spells in Python. It is parsed and never run."""
    node: Any = ast.parse(text.strip(), mode="eval").body
    names = tools[node.func.id].parameters["properties"]
    arguments = dict(zip(names, map(ast.literal_eval, node.args), strict=False))
    arguments |= {keyword.arg: ast.literal_eval(keyword.value) for keyword in node.keywords}
    return ToolCall(name=node.func.id, arguments=arguments)


@register
class BfclSource(Source):
    """One multi-turn category of BFCL, graded by its per-turn rules."""

    name, imported, live = "bfcl", True, False

    @classmethod
    def add(cls, target: Path, detail: str, *more: str) -> Iterator[str]:
        if more:
            raise FactoryError("Give bfcl:CATEGORY, and nothing after it.")
        with new_folder(target) as folder:
            write_spec(folder, bfcl_spec(detail))
        yield f"Made {shown(target)}. To keep it for evaluation, list it in environments.held_out."

    def __init__(self, folder: Path, spec: EnvSpec) -> None:
        bfcl_spec(category := (spec.source or "").partition(":")[2])
        self.id, self.folder, self._declared = folder.name, folder, spec
        self._root = package()
        self._sandbox = Sandbox("reflex_factory.envs.imported.bfcl_host:BfclHost", self._root)
        self._file = f"BFCL_v4_{category}.json"
        self._entries = {
            f"{self.id}/{entry['id']}": entry for entry in data(self._root, self._file)
        }

    @cached_property
    def _tools_of_class(self) -> dict[str, list[ToolSpec]]:
        """Return the tools of each class that this category's tasks use."""
        used = {name for entry in self._entries.values() for name in entry["involved_classes"]}
        return {
            name: [
                ToolSpec(
                    name=tool["name"],
                    description=tool["description"],
                    parameters=safe_schema(_json_types(tool["parameters"]))[0],
                )
                for tool in data(self._root, f"multi_turn_func_doc/{file}")
            ]
            for name, file in self._sandbox.ask("documentation").items()
            if name in used
        }

    @cached_property
    def tools(self) -> list[ToolSpec]:
        return [tool for tools in self._tools_of_class.values() for tool in tools]

    @cached_property
    def _tasks(self) -> list[Task]:
        """Return the category's tasks, each with BFCL's ground truth as its reference plan."""
        tools = {tool.name: tool for tool in self.tools}
        answers = {
            answer["id"]: answer["ground_truth"]
            for answer in data(self._root, f"possible_answer/{self._file}")
        }
        tasks = []
        for task_id, entry in self._entries.items():
            requests = [
                "\n".join(message["content"] for message in turn) or MORE_TOOLS
                for turn in entry["question"]
            ]
            calls = [
                (turn, text) for turn, texts in enumerate(answers[entry["id"]]) for text in texts
            ]
            late = entry.get("missed_function", {})
            tasks.append(
                Task(
                    id=task_id,
                    env_id=self.id,
                    instruction=requests[0],
                    follow_ups=requests[1:],
                    plan=[_call_in(text, tools) for _, text in calls],
                    plan_turns=[turn for turn, _ in calls],
                    late_tools={name: int(turn) for turn, names in late.items() for name in names},
                )
            )
        return tasks

    @cached_property
    def spec(self) -> EnvSpec:  # type: ignore[override]
        """Return env.yaml, completed with the tools that were seen only to read."""
        reads = self._sandbox.ask("reads", plans={task.id: task.plan for task in self._tasks})
        traits = dict.fromkeys(reads, ToolTraits(read_only=True)) | self._declared.tools
        return self._declared.model_copy(update={"tools": traits})

    def open(self, seed: str) -> RemoteEnvironment:
        """Return a fresh episode, of the first task if `seed` is no task's id."""
        task_id = seed if seed in self._entries else next(iter(self._entries))
        classes = self._entries[task_id]["involved_classes"]
        tools = [tool for name in classes for tool in self._tools_of_class[name]]
        return RemoteEnvironment(self._sandbox, task_id, tools)

    def candidates(self) -> list[Candidate]:
        return in_even_order([Candidate("bfcl", task, {}, None) for task in self._tasks])

    async def objection(self, candidate: Candidate, task: Task) -> str | None:
        """Return which tool the plan calls before it is offered, or None if there is none."""
        early = [
            step.name for turn, step in task.turns() if task.late_tools.get(step.name, 0) > turn
        ]
        return f"its plan needs a tool before it is offered: {early[0]}" if early else None

    async def verdict(self, task: Task, messages: list[Message], env: Environment) -> Verdict:
        """Grade the calls that ran. One that a fault blocked must not be applied."""
        made: list[list[ToolCall]] = []
        for message in messages:
            if message.role == "user" and not message.correction:
                made.append([])
            elif message.ran:
                made[-1].append(message.ran)
        reference = [
            [step for turn, step in task.turns() if turn == index] for index in range(len(made))
        ]
        graded = Verdict.model_validate(
            self._sandbox.ask("grade", task_id=task.id, made=made, reference=reference)
        )
        ended = len(made) > len(task.follow_ups) and messages[-1].role == "assistant"
        return graded.model_copy(update={"checks": graded.checks | {"every_turn": ended}})
