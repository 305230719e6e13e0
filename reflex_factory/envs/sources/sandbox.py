"""Runs a native environment in the sandbox, if its env.yaml says `sandbox: true`."""

import sqlite3
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from reflex_factory.envs.functions import load_tools
from reflex_factory.envs.migrations import with_former_names
from reflex_factory.envs.protocol import Candidate, EnvSpec
from reflex_factory.envs.sandbox.episodes import Calls, Host, RemoteEnvironment
from reflex_factory.envs.sandbox.process import Sandbox
from reflex_factory.envs.source import Source
from reflex_factory.envs.sources.native import NativeEnvironment, NativeSource
from reflex_factory.schemas.messages import Message, ToolCall, ToolSpec
from reflex_factory.schemas.records import Change, Task
from reflex_factory.schemas.registry import register


class NativeHost(Host[NativeEnvironment]):
    """Answers the requests of a `SandboxedSource` from inside the sandbox."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._definition = NativeSource(folder)
        self.contents = self._definition.contents

    def start(self, task_id: str) -> NativeEnvironment:
        return self._definition.open(task_id)

    async def perform(self, state: NativeEnvironment, call: ToolCall) -> Message:
        return await state.call(call)

    async def changes(self, task_id: str, calls: Calls) -> list[Change]:
        return await (await self.state_after(task_id, calls)).changes()

    def tools(self) -> list[ToolSpec]:
        return self._definition.tools

    def rows(self, query: str) -> list[dict[str, Any]] | str:
        """Return a query's rows, or SQLite's error as text, to be raised again outside."""
        try:
            return self._definition.rows(query)
        except sqlite3.Error as error:
            return str(error)

    async def objection(self, candidate: Any, task: Any) -> str | None:
        """Return why the sandboxed source cannot admit this task, or None if it can."""
        given = TypeAdapter(Candidate).validate_python(candidate)
        return await self._definition.objection(given, Task.model_validate(task))


class ToolLister:
    """Lists the tools even if env.yaml no longer fits them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def tools(self) -> list[ToolSpec]:
        return [tool.spec for tool in load_tools(self._folder / "tools.py").values()]


@register
class SandboxedSource(Source):
    """A native environment as seen from outside the sandbox."""

    name, live = "sandbox", False

    def __init__(self, folder: Path, spec: EnvSpec) -> None:
        super().__init__(folder, spec)
        self.sandbox = Sandbox(f"{__name__}:NativeHost", folder)

    @cached_property
    def tools(self) -> list[ToolSpec]:
        listed = [ToolSpec.model_validate(tool) for tool in self.sandbox.ask("tools")]
        return with_former_names(listed, self.folder)

    def open(self, seed: str) -> RemoteEnvironment:
        """Return a fresh episode in the sandbox. `seed` is the task's id."""
        return RemoteEnvironment(self.sandbox, seed, self.tools)

    def rows(self, query: str) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] | str = self.sandbox.ask("rows", query=query)
        if isinstance(found, str):
            raise sqlite3.Error(found)
        return found

    async def contents(self) -> dict[str, str]:
        """Return the initial data as text, by table."""
        return dict(self.sandbox.ask("contents"))

    async def objection(self, candidate: Candidate, task: Task) -> str | None:
        """Return why the sandboxed source cannot admit this task, or None if it can."""
        return self.sandbox.ask("objection", candidate=candidate, task=task) or None
