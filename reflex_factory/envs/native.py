"""The native back end: a folder with env.yaml, tools.py, database.sql and tasks.yaml."""

import json
import sqlite3
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from reflex_factory.envs.database import TABLES, InitialState, quoted
from reflex_factory.envs.functions import FunctionTool, load_tools
from reflex_factory.envs.migrations import read_spec, with_former_names
from reflex_factory.envs.protocol import Candidate, check_traits, invalid_call
from reflex_factory.envs.templates import TemplateDefinition
from reflex_factory.schemas.errors import ToolError
from reflex_factory.schemas.messages import Message, ToolCall, ToolSpec, tool_error
from reflex_factory.schemas.records import Change, Snapshot, Task
from reflex_factory.store.hashing import unit
from reflex_factory.store.user_files import shown

CLOCK_START = datetime(2030, 1, 7, 9, 0)


class NativeEnvironment:
    def __init__(
        self, initial: InitialState, functions: dict[str, FunctionTool], seed: str
    ) -> None:
        self.tools = [function.spec for function in functions.values()]
        self._initial = initial
        self._functions = functions
        self._seed = seed
        self._issued: Counter[str] = Counter()
        self._writes = 0
        self.db = self._with_functions(initial.connect())

    def _with_functions(self, db: sqlite3.Connection) -> sqlite3.Connection:
        db.create_function("now", 0, self._now)
        db.create_function("new_id", 1, self._new_id)
        return db

    def _now(self) -> str:
        # Only writes move the clock, so that an extra read changes no later state.
        return (CLOCK_START + timedelta(minutes=self._writes)).isoformat(" ", "minutes")

    def _new_id(self, prefix: str) -> str:
        self._issued[prefix] += 1
        first = 1000 + int(unit(self._seed, prefix) * 8000)
        return f"{prefix}-{first + self._issued[prefix]}"

    async def call(self, call: ToolCall) -> Message:
        if problem := invalid_call(call, self.tools):
            return tool_error(problem)
        issued, changed = self._issued.copy(), self.db.total_changes
        try:
            with self.db:
                result = self._functions[call.name](self.db, call.arguments)
                text = (
                    result
                    if isinstance(result, str)
                    else json.dumps(result, ensure_ascii=False, default=str)
                )
        except Exception as error:  # Whatever a tool raises costs one call, never the run.
            self._issued = issued
            refusal = isinstance(error, ToolError | sqlite3.IntegrityError)
            return tool_error(f"Error: {error}" if refusal else f"{type(error).__name__}: {error}")
        self._writes += self.db.total_changes != changed
        ran = ToolCall(name=call.name, arguments=call.arguments)
        return Message(role="tool", content=text, ran=ran)

    async def changes(self, checks: Sequence[ToolCall] = ()) -> list[Change]:
        return self._initial.changes(self.db)

    async def snapshot(self) -> Snapshot:
        changes = [change.model_dump() for change in await self.changes()]
        return {"changes": changes, "issued": dict(self._issued), "writes": self._writes}

    async def restore(self, snapshot: Snapshot) -> None:
        changes = [Change.model_validate(change) for change in snapshot["changes"]]
        self.db = self._with_functions(self._initial.connect_with(changes))
        self._issued = Counter(snapshot["issued"])
        self._writes = snapshot["writes"]


class NativeDefinition(TemplateDefinition):
    def __init__(self, folder: Path) -> None:
        self.id = folder.name
        self.folder = folder
        self.spec = read_spec(folder)
        self._functions = load_tools(folder / "tools.py")
        self._initial = InitialState(folder / "database.sql")
        check_traits(self.spec.tools, self.tools, shown(folder / "env.yaml"))

    @cached_property
    def tools(self) -> list[ToolSpec]:
        return with_former_names([each.spec for each in self._functions.values()], self.folder)

    def open(self, seed: str) -> NativeEnvironment:
        return NativeEnvironment(self._initial, self._functions, seed)

    async def contents(self) -> dict[str, str]:
        return {
            f"table {name}": json.dumps(
                self.rows(f"SELECT * FROM {quoted(name)} LIMIT 20"), default=str
            )
            for name in (each["name"] for each in self.rows(TABLES))
        }

    def rows(self, query: str) -> list[dict[str, Any]]:
        return self.open("tasks").db.execute(query).fetchall()

    async def objection(self, candidate: Candidate, task: Task) -> str | None:
        if task.checks:
            return "`checks` is for MCP servers: give one SQL `check`"
        if not candidate.check:
            return None
        env = self.open(task.id)
        for call in task.plan:
            await env.call(call)
        try:
            found = env.db.execute(candidate.check, candidate.row).fetchone()
        except sqlite3.Error as error:
            return f"its check is not valid SQL: {error}"
        return None if found else "its check returns no row after the reference plan"
