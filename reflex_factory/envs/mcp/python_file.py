"""Loads a file of Python functions and calls them. This is the process of python_process.py."""

import asyncio
import inspect
import json
import sqlite3
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic_core import to_jsonable_python

from reflex_factory.envs.functions import function_tool, import_file, line_of, own_functions
from reflex_factory.envs.mcp.frameworks import PythonTool, awaited, framework_tools
from reflex_factory.envs.sandbox.worker import answer_requests
from reflex_factory.schemas.errors import FactoryError, ToolError
from reflex_factory.store.hashing import digest
from reflex_factory.store.text import shown


def _function_as_tool(name: str, function: Callable[..., Any], path: Path) -> PythonTool:
    """Return the tool for a plain function, which belongs to no framework."""
    try:
        tool = function_tool(function, line_of(function, path), takes_db=False)
    except FactoryError as error:
        raise FactoryError(f"{error} If it is no tool, list the tools in __all__.") from error
    spec = tool.spec
    return PythonTool(
        name, spec.description, spec.parameters, lambda given: function(**tool.keywords(given))
    )


def _tools_of(module: ModuleType, path: Path, hook: str | None) -> dict[str, PythonTool]:
    """Return a module's tools: those in `__all__`, or else all public ones, but not `hook`."""
    listed, functions = getattr(module, "__all__", None), own_functions(module)
    tools: dict[str, PythonTool] = {}
    for name, value in list(vars(module).items()):
        if name == hook or (name.startswith("_") if listed is None else name not in listed):
            continue
        # With no docstring it is no tool, and is most likely there for --reset-function.
        if name == "reset" and name in functions and not inspect.getdoc(value):
            continue
        if found := framework_tools(value):
            tools |= {tool.name: tool for tool in found}
        elif name in functions or (listed and inspect.isroutine(value)):
            tools.setdefault(name, _function_as_tool(name, value, path))
    if not tools:
        raise FactoryError(
            f"{shown(path)} has no tools. Add a typed function with a docstring. If it is an MCP "
            f"server, give its command: -- python {shown(path)}"
        )
    return tools


def _data_in(value: Any, module: str, seen: dict[int, Any]) -> Iterator[str]:
    """Yield the plain values in containers, SQLite connections and the module's own objects."""
    if isinstance(value, str | bytes | int | float | None):
        yield repr(value)
        return
    if id(value) in seen:
        return
    # It is kept, so that its id is not used again.
    seen[id(value)] = value
    parts: list[Any] = []
    if isinstance(value, Mapping):
        parts = [part for item in value.items() for part in item]
    elif isinstance(value, list | tuple | set | frozenset | deque):
        parts = list(value)
    elif isinstance(value, sqlite3.Connection):
        with suppress(sqlite3.Error):
            parts = list(value.iterdump())
    elif getattr(value, "__module__", None) in (module, None) and not inspect.ismodule(value):
        parts = list(getattr(value, "__dict__", {}).values())
    yield f"{type(value).__name__} of {len(parts)}"
    for part in parts:
        yield from _data_in(part, module, seen)


class PythonFile:
    """Answers the requests of a PythonProcess."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # As for a script, so that it finds the modules beside it.
        sys.path.append(str(path.parent))

    async def start(self, hook: str | None, *, with_reset: bool) -> None:
        """Run the file. `hook` names its reset function, which is no tool."""
        self._module = module = import_file(self._path)
        self._tools = _tools_of(module, self._path, hook)
        if hook and not callable(getattr(module, hook, None)):
            raise FactoryError(f"{shown(self._path)} has no function {hook} to reset it with.")
        try:
            if hook and with_reset:
                await awaited(getattr(module, hook)())
        except Exception as error:
            raise FactoryError(
                f"{shown(self._path)}: {hook}() failed: {type(error).__name__}: {error}"
            ) from error

    def list_tools(self) -> list[tuple[str, str, Any]]:
        return [(tool.name, tool.description, tool.schema) for tool in self._tools.values()]

    async def call(self, tool: str, arguments: dict[str, Any]) -> tuple[str, bool]:
        """Run a tool, and return its result or its error as text, and whether it is an error."""
        try:
            result = await awaited(self._tools[tool].run(arguments))
        except (Exception, SystemExit) as error:  # It costs one call, never the run.
            kind = "Error" if isinstance(error, ToolError) else type(error).__name__
            return f"{kind}: {error}", True
        plain = to_jsonable_python(result, fallback=str, bytes_mode="base64")
        return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False), False

    def memory(self) -> str:
        """Return a hash of the file's variables, or nothing if they are nested too deeply."""
        own = [value for name, value in vars(self._module).items() if not name.startswith("__")]
        with suppress(RecursionError):
            return digest(list(_data_in(own, self._module.__name__, {})))
        return ""


if __name__ == "__main__":
    asyncio.run(answer_requests())
