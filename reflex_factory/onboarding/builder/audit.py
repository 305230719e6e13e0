"""Checks a drafted environment by running it inside the sandbox.

Each problem is worded so that the model that wrote the draft can repair it.
"""

import ast
import json
import traceback
from collections.abc import Coroutine
from pathlib import Path
from typing import Any, TypeVar

from reflex_factory.envs.database import TABLES, InitialState
from reflex_factory.envs.sources.native import NativeSource
from reflex_factory.schemas.errors import ToolError
from reflex_factory.schemas.messages import ToolCall
from reflex_factory.store.text import read_text

T = TypeVar("T")


def _run_now(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine that never suspends, without an event loop, and return its result.

    A draft's tests are plain functions, and a native environment's tools never wait.
    """
    try:
        work.send(None)
    except StopIteration as finished:
        return finished.value  # type: ignore[no-any-return]
    raise RuntimeError("a tool tried to wait")


class _Trial:
    """One run of a draft's test, in which each call is checked for what assertions may miss."""

    def __init__(self, definition: NativeSource) -> None:
        self.env = definition.open("tests")
        self.problems: list[str] = []
        self.results: list[Any] = []
        # For each tool that a call succeeded with, this says whether it changed the database.
        self.worked: dict[str, bool] = {}
        self._spec = definition.spec

    def call(self, tool: str, /, **arguments: Any) -> Any:
        """Call a tool for the test and return its result, noting any crash or undeclared write."""
        before = _run_now(self.env.changes())
        result = _run_now(self.env.call(ToolCall(name=tool, arguments=arguments)))
        after = _run_now(self.env.changes())
        self.results.append((tool, result.content, after))
        if result.error:
            if not result.content.startswith(("Error: ", "Invalid arguments")):
                self.problems.append(
                    f"{tool} crashed, where it must raise ToolError: {result.content}"
                )
            raise ToolError(result.content)
        self.worked[tool] = self.worked.get(tool, False) or after != before
        if after != before and not self._spec.traits(tool).writes:
            self.problems.append(f"{tool} is not marked as a write, and changes the database.")
        if self.env.db.execute("PRAGMA foreign_key_check").fetchone():
            self.problems.append(f"{tool} leaves a row whose foreign key points nowhere.")
        try:
            return json.loads(result.content)
        except ValueError:
            return result.content


class Auditor:
    """Lives in the sandbox, and reports the problems of the draft in one folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def database(self) -> dict[str, Any]:
        """Return the database's problems, and its size as the number of tables plus rows."""
        db = InitialState(self._folder / "database.sql").connect()
        names = [row["name"] for row in db.execute(TABLES)]
        rows = {
            name: db.execute(f'SELECT count(*) AS n FROM "{name}"').fetchone()["n"]
            for name in names
        }
        problems = [
            f"A row of {violation['table']} refers to no row of {violation['parent']}."
            for violation in db.execute("PRAGMA foreign_key_check")
        ]
        if not any(rows.values()):
            problems.append("No table has a row.")
        return {"size": len(names) + sum(rows.values()), "problems": list(dict.fromkeys(problems))}

    def tools(self) -> list[str]:
        """Run the draft's tests, and return the problems of its tools and of the tests."""
        definition = NativeSource(self._folder)
        source = read_text(self._folder / "tests.py")
        tests: dict[str, Any] = {"ToolError": ToolError}
        tree = ast.parse(source, "tests.py")
        exec(compile(tree, "tests.py", "exec"), tests)
        problems: list[str] = []
        changed: dict[str, bool] = {}
        for node in tree.body:
            if isinstance(node, ast.FunctionDef) and node.name.startswith("test"):
                if not any(isinstance(inner, ast.Assert | ast.Raise) for inner in ast.walk(node)):
                    problems.append(f"{node.name} asserts nothing.")
                trial = self._run_twice(definition, tests[node.name], source)
                problems += trial.problems
                for name, wrote in trial.worked.items():
                    changed[name] = changed.get(name, False) or wrote
        for tool in definition.tools:
            if tool.name not in changed:
                problems.append(f"No test makes a call to {tool.name} that succeeds.")
            elif definition.spec.traits(tool.name).writes and not changed[tool.name]:
                problems.append(f"{tool.name} is not marked read_only, and changes nothing.")
        return list(dict.fromkeys(problems))

    def _run_twice(self, definition: NativeSource, test: Any, source: str) -> _Trial:
        """Run a test twice and return the first run, with a problem added if the two differ."""
        first, second = _Trial(definition), _Trial(definition)
        for trial in (first, second):
            try:
                test(trial.call, trial.env.db)
            except Exception as error:
                frames = traceback.extract_tb(error.__traceback__)
                lines = [
                    frame.lineno
                    for frame in frames
                    if frame.filename == "tests.py" and frame.lineno
                ]
                where = source.splitlines()[lines[-1] - 1].strip() if lines else "its start"
                trial.problems.append(f"{test.__name__} fails at `{where}`: {error!r}")
        runs = zip(first.results, second.results, strict=False)
        if differing := [ours[0] for ours, other in runs if ours != other]:
            first.problems.append(
                f"{differing[0]} differs between two equal runs. Use now() and new_id() in SQL, "
                "and keep no state in Python."
            )
        return first
