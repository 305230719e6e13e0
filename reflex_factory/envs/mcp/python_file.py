"""A file of Python functions, in the place of an MCP server. Each start runs the file anew."""

import asyncio
import inspect
import json
import sys
from collections import Counter
from collections.abc import Awaitable, Callable
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from pydantic_core import to_jsonable_python

from reflex_factory.background import submit
from reflex_factory.envs.functions import function_tool, import_file, line_of, own_functions
from reflex_factory.envs.mcp.frameworks import PythonTool, framework_tools
from reflex_factory.envs.mcp.settings import Server, expanded
from reflex_factory.envs.safe_tools import ListedTool
from reflex_factory.schemas.errors import FactoryError, ServerUnavailableError, ToolError
from reflex_factory.store.user_files import shown

T = TypeVar("T")
HOOK = "reset"
# By file: a call that hangs keeps its thread, so the next start takes a new one.
_hangs = Counter[Path]()


def _imported(path: Path) -> ModuleType:
    # As for a script, so that it finds the modules beside it.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    return import_file(path)


def python_server(path: Path) -> Server:
    hook = getattr(_imported(path := path.absolute()), HOOK, None)
    is_hook = callable(hook) and not inspect.signature(hook).parameters
    return Server(python=str(path), reset_hook=HOOK if is_hook else None)


def _plain(name: str, function: Callable[..., Any], path: Path) -> PythonTool:
    try:
        tool = function_tool(function, line_of(function, path), takes_db=False)
    except FactoryError as error:
        raise FactoryError(f"{error} If it is no tool, list the tools in __all__.") from error
    spec = tool.spec
    return PythonTool(
        name, spec.description, spec.parameters, lambda given: function(**tool.keywords(given))
    )


def _tools_of(module: ModuleType, path: Path, hook: str | None) -> dict[str, PythonTool]:
    listed, functions = getattr(module, "__all__", None), own_functions(module)
    tools: dict[str, PythonTool] = {}
    for name, value in list(vars(module).items()):
        if name == hook or (name.startswith("_") if listed is None else name not in listed):
            continue
        if found := framework_tools(value):
            tools |= {each.name: each for each in found}
        elif name in functions or (listed and inspect.isroutine(value)):
            tools.setdefault(name, _plain(name, value, path))
    if not tools:
        raise FactoryError(
            f"{shown(path)} has no tools. Add a typed function with a docstring. If it is an MCP "
            f"server, give its command: -- python {shown(path)}"
        )
    return tools


async def _awaited(result: Any) -> Any:
    return await result if inspect.isawaitable(result) else result


class PythonConnection:
    """All of a file's code runs on one thread, as an open SQLite connection demands."""

    def __init__(self, name: str, server: Server, timeout: float) -> None:
        self.name, self._hook, self._timeout = name, server.reset_hook, timeout
        self._path = Path(expanded(server.python or ""))

    async def _on_its_thread(self, work: Callable[[], Awaitable[T]], what: str) -> T:
        async def run() -> T:
            return await work()

        running = submit(run(), f"{self._path} {_hangs[self._path]}")
        try:
            return await asyncio.wait_for(asyncio.wrap_future(running), self._timeout)
        except TimeoutError:
            _hangs[self._path] += 1
            raise ServerUnavailableError(
                f"{shown(self._path)}: {what} takes longer than mcp.timeout. Raise that."
            ) from None

    async def _start(self) -> None:
        module = _imported(self._path)
        self._tools = _tools_of(module, self._path, self._hook)
        try:
            await _awaited(self._hook and getattr(module, self._hook)())
        except Exception as error:
            raise FactoryError(
                f"{shown(self._path)}: {self._hook}() failed: {type(error).__name__}: {error}"
            ) from error

    async def open(self) -> None:
        await self._on_its_thread(self._start, "the start")

    async def close(self) -> None:
        pass

    async def list_tools(self) -> list[ListedTool]:
        return [
            ListedTool(self.name, t.name, t.description, t.schema) for t in self._tools.values()
        ]

    async def call(self, tool: str, arguments: dict[str, Any]) -> tuple[str, bool]:
        async def run() -> tuple[str, bool]:
            try:
                result = await _awaited(self._tools[tool].run(arguments))
            except (Exception, SystemExit) as error:  # It costs one call, never the run.
                kind = "Error" if isinstance(error, ToolError) else type(error).__name__
                return f"{kind}: {error}", True
            plain = to_jsonable_python(result, fallback=str, bytes_mode="base64")
            return (
                plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)
            ), False

        return await self._on_its_thread(run, f"a call to {tool}")
