"""Runs BFCL's classes inside the sandbox, and grades by its per-turn rules."""

import json
import pickle
import sys
from collections import Counter
from copy import deepcopy
from importlib import import_module
from pathlib import Path
from typing import Any

from reflex_factory.envs.imported.bfcl_package import CATEGORIES, data
from reflex_factory.envs.sandbox.episodes import Calls, Host
from reflex_factory.schemas.messages import Message, ToolCall, tool_error
from reflex_factory.schemas.records import Change, Difference, Verdict
from reflex_factory.store.hashing import digest

# A world holds an instance of each class that a task uses, by the class's name.
World = dict[str, Any]


def _as_text(result: Any) -> str:
    try:
        return json.dumps(result) if type(result) is dict else str(result)
    except (TypeError, ValueError):
        return str(result)


def _public(world: World) -> dict[tuple[str, str], Any]:
    """Return the state that BFCL compares: each public attribute, by its class and its name."""
    return {
        (name, key): value
        for name, instance in world.items()
        for key, value in vars(instance).items()
        if not key.startswith("_")
    }


def _change(place: tuple[str, str], value: Any) -> Change:
    """Return one attribute's value as a change of state, for a verdict's diff."""
    return Change(table=place[0], operation="update", row=0, values={place[1]: repr(value)[:300]})


class BfclHost(Host[World]):
    """Answers the requests of a `BfclSource` with BFCL's own classes."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        sys.path.append(str(root))
        self._layout = import_module("bfcl_eval.constants.executable_backend_config")
        self._entries = {
            entry["id"]: entry
            for name in CATEGORIES
            for entry in data(root, f"BFCL_v4_{name}.json")
        }

    def documentation(self) -> dict[str, str]:
        """Return the name of the file that describes each class's tools."""
        return dict(self._layout.MULTI_TURN_FUNC_DOC_FILE_MAPPING)

    def start(self, task_id: str) -> World:
        entry, world = self._entries[task_id.rpartition("/")[2]], {}
        for name in entry["involved_classes"]:
            module = import_module(self._layout.CLASS_FILE_PATH_MAPPING[name])
            world[name] = getattr(module, name)()
            if name not in self._layout.STATELESS_CLASSES:
                scenario = deepcopy(entry["initial_config"].get(name, {}))
                world[name]._load_scenario(scenario, long_context="long_context" in entry["id"])
        return world

    async def perform(self, state: World, call: ToolCall) -> Message:
        """Call the method that has the tool's name. No text of a model's is ever evaluated."""
        methods = [getattr(instance, call.name, None) for instance in reversed(state.values())]
        method = next((found for found in methods if callable(found)), None)
        if method is None or call.name.startswith("_"):
            return tool_error(f"There is no tool {call.name}.")
        if call.broken_arguments is not None:
            return tool_error(f"The arguments of {call.name} are not a JSON object.")
        try:
            return Message(
                role="tool", content=_as_text(method(**deepcopy(call.arguments))), ran=call
            )
        except Exception as error:
            return tool_error(f"Error during execution: {error}", ran=call)

    async def _results(self, world: World, calls: Calls) -> Counter[str]:
        """Run the calls, and count the results that they give."""
        return Counter(
            [(await self.perform(world, ToolCall.model_validate(call))).content for call in calls]
        )

    async def grade(self, task_id: str, made: list[Calls], reference: list[Calls]) -> Verdict:
        """Grade the calls of each turn against the reference's.

        After each turn that has reference calls, the two states must agree, and the agent must have
        got every result that the reference got in that turn.
        """
        agent_world, reference_world = self.start(task_id), self.start(task_id)
        checks = {"acted": True, "state": True, "results": True}
        got: Counter[str] = Counter()
        for calls, wanted in zip(made, reference, strict=True):
            got += await self._results(agent_world, calls)
            expected = await self._results(reference_world, wanted)
            if wanted:
                state = _public(agent_world)
                checks["acted"] &= bool(calls)
                checks["state"] &= all(
                    state.get(key) == value for key, value in _public(reference_world).items()
                )
                checks["results"] &= not expected - got
        state, expected_state = _public(agent_world), _public(reference_world)
        differing = []
        for place in (key for key in expected_state if state.get(key) != expected_state[key]):
            differing += [
                Difference(change=_change(place, state.get(place)), mark="unwanted"),
                Difference(change=_change(place, expected_state[place]), mark="missing"),
            ]
        return Verdict(checks=checks, diff=differing, state=digest(repr(state))[:12])

    async def reads(self, plans: dict[str, Calls]) -> list[str]:
        """Return the tools that some plan calls and that change nothing. BFCL marks none."""
        changes: dict[str, bool] = {}
        for task_id, calls in plans.items():
            world = self.start(task_id)
            for call in calls:
                before = pickle.dumps(world)
                await self._results(world, [call])
                changes[call["name"]] = changes.get(call["name"]) or pickle.dumps(world) != before
        return sorted(name for name, changed in changes.items() if not changed)
