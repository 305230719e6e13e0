"""Episodes across the sandbox's wall. An episode is its calls so far, and so can be replayed."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from reflex_factory.envs.sandbox.process import Sandbox
from reflex_factory.schemas.messages import Message, ToolCall, ToolSpec
from reflex_factory.schemas.records import Change, Snapshot

State = TypeVar("State")
Calls = list[dict[str, Any]]
MOST_KEPT = 128


class RemoteEnvironment:
    """The outside."""

    def __init__(self, sandbox: Sandbox, task_id: str, tools: list[ToolSpec]) -> None:
        self.tools = tools
        self._sandbox = sandbox
        self._task_id = task_id
        self._calls: Calls = []

    async def call(self, call: ToolCall) -> Message:
        made = call.model_dump(exclude={"from_text"}, exclude_defaults=True)
        result = self._sandbox.ask("call", task_id=self._task_id, calls=self._calls, call=made)
        self._calls.append(made)
        return Message.model_validate(result)

    async def changes(self, checks: Sequence[ToolCall] = ()) -> list[Change]:
        found = self._sandbox.ask("changes", task_id=self._task_id, calls=self._calls)
        return [Change.model_validate(each) for each in found]

    async def snapshot(self) -> Snapshot:
        return {"calls": list(self._calls)}

    async def restore(self, snapshot: Snapshot) -> None:
        self._calls = list(snapshot["calls"])


class Host(ABC, Generic[State]):
    """The inside. It keeps the latest states, and rebuilds any other."""

    def __init__(self) -> None:
        self._states: dict[str, State] = {}

    @abstractmethod
    def start(self, task_id: str) -> State: ...

    @abstractmethod
    async def perform(self, state: State, call: ToolCall) -> Message: ...

    async def state_after(self, task_id: str, calls: Calls) -> State:
        """The caller owns the state, and may change it."""
        state = self._states.pop(json.dumps([task_id, calls]), None)
        if state is None:
            state = self.start(task_id)
            for call in calls:
                await self.perform(state, ToolCall.model_validate(call))
        return state

    async def call(self, task_id: str, calls: Calls, call: dict[str, Any]) -> Message:
        state = await self.state_after(task_id, calls)
        result = await self.perform(state, ToolCall.model_validate(call))
        self._states[json.dumps([task_id, [*calls, call]])] = state
        if len(self._states) > MOST_KEPT:
            del self._states[next(iter(self._states))]
        return result

    async def changes(self, task_id: str, calls: Calls) -> list[Change]:
        """Nothing, for a host that grades episodes in a way of its own."""
        return []
