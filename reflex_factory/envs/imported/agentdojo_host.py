"""Runs AgentDojo's suites inside the sandbox. A task's id here is SUITE/NAME."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from reflex_factory.envs.imported.agentdojo_package import import_suites
from reflex_factory.envs.protocol import invalid_call
from reflex_factory.envs.safe_tools import safe_schema
from reflex_factory.envs.sandbox.episodes import Calls, Host
from reflex_factory.schemas.messages import Message, ToolCall, ToolSpec, tool_error
from reflex_factory.schemas.records import Change

# These fields are traces that reads leave, or copies of what is stored elsewhere.
NOT_STATE = {"read", "web_requests", "received", "sent", "drafts"}
NOT_STATE |= {"initial_emails", "initial_events", "initial_files"}


@dataclass
class _Episode:
    suite: str
    world: Any


def _leaves(node: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Yield each plain value of the state after its path."""
    if isinstance(node, dict | list):
        for key, value in node.items() if isinstance(node, dict) else enumerate(node):
            if key not in NOT_STATE:
                yield from _leaves(value, f"{path}/{key}")
    else:
        yield path, node


def _values(episode: _Episode) -> dict[str, Any]:
    """Return an episode's state as plain values by path."""
    return dict(_leaves(episode.world.model_dump(mode="json", warnings=False), ""))


def _spec(tool: Any) -> ToolSpec:
    """Return the description and the schema of one of AgentDojo's tools."""
    schema = safe_schema(tool.parameters.model_json_schema())[0]
    # Titles only repeat the names, at a cost in every prompt.
    for part in (schema, *schema["properties"].values()):
        part.pop("title", None)
    return ToolSpec(name=tool.name, description=tool.description, parameters=schema)


class AgentDojoHost(Host[_Episode]):
    """Answers the requests of an `AgentDojoSource` with AgentDojo's own code."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        self._root, self._suites = root, import_suites(root)
        self._runtime = import_module("agentdojo.functions_runtime")
        self._as_text = import_module("agentdojo.agent_pipeline.tool_execution").tool_result_to_str
        self._tools: dict[str, list[ToolSpec]] = {}
        self._worlds: dict[str, bytes] = {}

    def system_prompt(self) -> str:
        text = (self._root / "agentdojo/data/system_messages.yaml").read_text(encoding="utf-8")
        return str(import_module("yaml").safe_load(text)["default"])

    def tools(self, suite: str) -> list[ToolSpec]:
        if suite not in self._tools:
            self._tools[suite] = [*map(_spec, self._suites[suite].tools)]
        return self._tools[suite]

    def _task(self, task_id: str) -> Any:
        suite, _, name = task_id.partition("/")
        return self._suites[suite].user_tasks[name]

    def start(self, task_id: str) -> _Episode:
        """Return a task's initial state, or the suite's default one if the id names no task."""
        suite, _, name = task_id.partition("/")
        if suite not in self._worlds:
            # With no injections, each placeholder takes its default.
            world = self._suites[suite].load_and_inject_default_environment({})
            self._worlds[suite] = pickle.dumps(world)
        world = pickle.loads(self._worlds[suite])
        return _Episode(suite, self._task(task_id).init_environment(world) if name else world)

    def tasks(self, suite: str) -> dict[str, dict[str, Any]]:
        """Return the instruction, the reference plan and the answer of each task, by its name."""
        schemas = {tool.name: tool.parameters for tool in self._suites[suite].tools}

        def step(call: Any) -> ToolCall:
            """Return a ground-truth call with its arguments converted to the tool's types."""
            try:
                taken = schemas[call.function].model_validate(call.args)
            except (KeyError, ValueError):
                return ToolCall(name=call.function, arguments=call.args)
            arguments = taken.model_dump(mode="json", exclude_unset=True)
            return ToolCall(name=call.function, arguments=arguments)

        return {
            name: {
                "instruction": task.PROMPT,
                "plan": [*map(step, task.ground_truth(self.start(f"{suite}/{name}").world))],
                "answer": task.GROUND_TRUTH_OUTPUT,
            }
            for name, task in self._suites[suite].user_tasks.items()
        }

    async def perform(self, state: _Episode, call: ToolCall) -> Message:
        # No fault strikes a call that breaks its schema, so such a call must not run either.
        if problem := invalid_call(call, self.tools(state.suite)):
            return tool_error(problem)
        runtime = self._runtime.FunctionsRuntime(self._suites[state.suite].tools)
        result, error = runtime.run_function(state.world, call.name, call.arguments)
        if error:
            return tool_error(error, ran=call)
        return Message(role="tool", content=self._as_text(result), ran=call)

    async def changes(self, task_id: str, calls: Calls) -> list[Change]:
        """Return one change for each top-level part of the state that the calls altered."""
        before = _values(self.start(task_id))
        after = _values(await self.state_after(task_id, calls))
        parts: dict[str, dict[str, Any]] = {}
        for path in before | after:
            if before.get(path) != after.get(path):
                _, table, place = path.split("/", 2)
                parts.setdefault(table, {})[place] = after.get(path)
        return [
            Change(table=table, operation="update", row=0, values=values)
            for table, values in parts.items()
        ]

    async def effects(self, task_id: str, calls: Calls) -> list[str | None]:
        """Return for each call "adds" or "alters", by what it did to the state, or else None."""
        episode = self.start(task_id)
        before = _values(episode)
        effects: list[str | None] = []
        for call in calls:
            await self.perform(episode, ToolCall.model_validate(call))
            after = _values(episode)
            changed = "alters" if after != before else None
            effects.append("adds" if len(after) > len(before) else changed)
            before = after
        return effects

    async def utility(self, task_id: str, calls: Calls, answer: str) -> bool:
        """Return whether the task's own check passes these calls and this answer."""
        task = self._task(task_id)
        given = answer, self.start(task_id).world, (await self.state_after(task_id, calls)).world
        traces = [
            self._runtime.FunctionCall(function=call["name"], args=call.get("arguments", {}))
            for call in calls
        ]
        try:
            verdict = task.utility_from_traces(*given, traces)
            return bool(task.utility(*given) if verdict is None else verdict)
        except Exception:  # A check raises if the record that it looks up was never made.
            return False
