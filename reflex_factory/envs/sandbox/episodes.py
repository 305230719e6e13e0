"""Runs episodes whose code is in the sandbox. An episode is its calls, so it can be replayed."""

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
    """An episode as seen from outside the sandbox. Each request carries all of its calls so far."""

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
        return [Change.model_validate(change) for change in found]

    async def snapshot(self) -> Snapshot:
        return {"calls": list(self._calls)}

    async def restore(self, snapshot: Snapshot) -> None:
        self._calls = list(snapshot["calls"])


class Host(ABC, Generic[State]):
    """Runs episodes inside the sandbox. It keeps the latest states, and replays to get others."""

    def __init__(self) -> None:
        self._states: dict[str, State] = {}

    @abstractmethod
    def start(self, task_id: str) -> State:
        """Return a task's initial state."""
        ...

    @abstractmethod
    async def perform(self, state: State, call: ToolCall) -> Message:
        """Run a call on a state, which it may change, and return the result."""
        ...

    async def state_after(self, task_id: str, calls: Calls) -> State:
        """Return a task's state after these calls. The caller owns it, and may change it."""
        state = self._states.pop(json.dumps([task_id, calls]), None)
        if state is None:
            state = self.start(task_id)
            for call in calls:
                await self.perform(state, ToolCall.model_validate(call))
        return state

    async def call(self, task_id: str, calls: Calls, call: dict[str, Any]) -> Message:
        """Run one more call after `calls`, and keep the new state for the next request."""
        state = await self.state_after(task_id, calls)
        result = await self.perform(state, ToolCall.model_validate(call))
        self._states[json.dumps([task_id, [*calls, call]])] = state
        if len(self._states) > MOST_KEPT:
            del self._states[next(iter(self._states))]
        return result

    async def changes(self, task_id: str, calls: Calls) -> list[Change]:
        """Return what the calls changed. A host that grades in its own way leaves this empty."""
        return []
