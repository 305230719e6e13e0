"""BFCL's classes inside the sandbox, and its per-turn rules."""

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

# Instances by their class's name.
World = dict[str, Any]


def _as_text(result: Any) -> str:
    try:
        return json.dumps(result) if type(result) is dict else str(result)
    except (TypeError, ValueError):
        return str(result)


def _public(world: World) -> dict[tuple[str, str], Any]:
    return {
        (name, key): value
        for name, instance in world.items()
        for key, value in vars(instance).items()
        if not key.startswith("_")
    }


def _change(place: tuple[str, str], value: Any) -> Change:
    return Change(table=place[0], operation="update", row=0, values={place[1]: repr(value)[:300]})


class BfclHost(Host[World]):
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
        """The call is made by name. No text of a model's is ever evaluated."""
        methods = [getattr(each, call.name, None) for each in reversed(state.values())]
        method = next((each for each in methods if callable(each)), None)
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
        return Counter(
            [(await self.perform(world, ToolCall.model_validate(each))).content for each in calls]
        )

    async def grade(self, task_id: str, made: list[Calls], reference: list[Calls]) -> Verdict:
        """After each turn that has reference calls, the states agree and its results were got."""
        ours, theirs = self.start(task_id), self.start(task_id)
        checks = {"acted": True, "state": True, "results": True}
        got: Counter[str] = Counter()
        for calls, wanted in zip(made, reference, strict=True):
            got += await self._results(ours, calls)
            expected = await self._results(theirs, wanted)
            if wanted:
                state = _public(ours)
                checks["acted"] &= bool(calls)
                checks["state"] &= all(
                    state.get(key) == value for key, value in _public(theirs).items()
                )
                checks["results"] &= not expected - got
        state, true = _public(ours), _public(theirs)
        differing = []
        for place in (each for each in true if state.get(each) != true[each]):
            differing += [
                Difference(change=_change(place, state.get(place)), mark="unwanted"),
                Difference(change=_change(place, true[place]), mark="missing"),
            ]
        return Verdict(checks=checks, diff=differing, state=digest(repr(state))[:12])

    async def reads(self, plans: dict[str, Calls]) -> list[str]:
        """BFCL marks no tool as read-only. These are in some plan, and never change anything."""
        changes: dict[str, bool] = {}
        for task_id, calls in plans.items():
            world = self.start(task_id)
            for call in calls:
                before = pickle.dumps(world)
                await self._results(world, [call])
                changes[call["name"]] = changes.get(call["name"]) or pickle.dumps(world) != before
        return sorted(name for name, changed in changes.items() if not changed)
