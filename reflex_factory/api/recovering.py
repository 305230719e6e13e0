"""What `proxy --recover` does, around plain Python functions."""

import asyncio
import inspect
import json
import time
from collections.abc import Awaitable, Callable, Collection, Coroutine, Iterable, Mapping
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from reflex_factory.background import submit
from reflex_factory.envs.protocol import EnvSpec, KnownTools, ToolTraits, check_traits
from reflex_factory.protect.proxy.knowledge import Knowledge
from reflex_factory.protect.recovery import Recovery
from reflex_factory.schemas.errors import FactoryError, ToolError
from reflex_factory.schemas.messages import Message, ToolCall, ToolSpec, tool_error

Tool = Callable[..., Any]
_blocking = ContextVar("blocking", default=False)


async def _sleep(seconds: float) -> None:
    if _blocking.get():
        time.sleep(seconds)
    else:
        await asyncio.sleep(seconds)


async def _awaited(work: Awaitable[Any]) -> Any:
    return await work


def _without_a_loop(work: Coroutine[Any, Any, Any]) -> Any:
    """A plain tool stays on its caller's thread, whether or not a loop is running there."""
    token = _blocking.set(True)
    try:
        work.send(None)
    except StopIteration as end:
        return end.value
    finally:
        _blocking.reset(token)


def _plain(value: Any) -> Any:
    return to_jsonable_python(value, fallback=repr, bytes_mode="base64")


def _spec(tool: Tool) -> ToolSpec:
    parameters = inspect.signature(tool).parameters
    required = [name for name, each in parameters.items() if each.default is each.empty]
    schema = {"properties": {name: {} for name in parameters}, "required": required}
    return ToolSpec(name=tool.__name__, description="", parameters=schema)


class _Protected:
    def __init__(self, tools: dict[str, Tool], recovery: Recovery) -> None:
        self._tools, self._recovery = tools, recovery

    async def _run(self, tool: Tool, args: Any, kwargs: Any) -> tuple[Message, Any]:
        """With what the tool returned or raised."""
        try:
            value = tool(*args, **kwargs)
            if inspect.isawaitable(value):
                value = (
                    submit(_awaited(value), "recover").result() if _blocking.get() else await value
                )
        except Exception as error:
            return tool_error(f"{type(error).__name__}: {error}"), error
        text = value if isinstance(value, str) else json.dumps(_plain(value), ensure_ascii=False)
        return Message(role="tool", content=text), value

    async def _call(self, tool: Tool, args: Any, kwargs: Any) -> Any:
        bound = inspect.signature(tool).bind(*args, **kwargs)
        bound.apply_defaults()
        asked = ToolCall(name=tool.__name__, arguments=_plain(dict(bound.arguments)))
        true: Message | None = None
        value: Any = None

        async def send(call: ToolCall) -> Message:
            nonlocal true, value
            if call is not asked:
                return (await self._run(self._tools[call.name], (), call.arguments))[0]
            true, value = await self._run(tool, args, kwargs)
            return true

        shown = await self._recovery.call(asked, send)
        if shown.error:
            if shown is true:
                raise value
            raise ToolError(shown.content) from (value if isinstance(value, Exception) else None)
        return value if shown is true else shown.content

    def wrapped(self, tool: Tool) -> Tool:
        async def awaiting(*args: Any, **kwargs: Any) -> Any:
            token = _blocking.set(False)
            try:
                return await self._call(tool, args, kwargs)
            finally:
                _blocking.reset(token)

        def blocking(*args: Any, **kwargs: Any) -> Any:
            return _without_a_loop(self._call(tool, args, kwargs))

        return wraps(tool)(awaiting if inspect.iscoroutinefunction(tool) else blocking)


def recover(
    tools: Iterable[Tool],
    *,
    read_only: Collection[str] = (),
    read_back: Mapping[str, Any] | None = None,
    skills: str | Path | None = None,
) -> list[Tool]:
    """Gives the same functions, in the same order, behind what `proxy --recover` does."""
    given = list(tools)
    if not all(inspect.isroutine(each) for each in given):
        raise FactoryError(
            "Give `recover` plain functions, before a framework makes tools of them."
        )
    by_name, specs = {each.__name__: each for each in given}, [*map(_spec, given)]
    if len(by_name) < len(given):
        raise FactoryError("Two of the functions have one name. Rename one.")
    declared = {
        k: ToolTraits.model_validate({"read_back": v}) for k, v in (read_back or {}).items()
    }
    reads = {*read_only, *filter(None, (each.read_back for each in declared.values()))}
    check_traits(dict.fromkeys(reads, ToolTraits()) | declared, specs, "recover")
    knowledge = Knowledge.load([Path(skills)] if skills else [], None, reads)
    knowledge.declared = declared
    traits = knowledge.traits(dict.fromkeys(by_name, ToolTraits()))
    toolbox = KnownTools("recover", EnvSpec(description="", tools=traits), specs)
    protected = _Protected(by_name, Recovery(toolbox, knowledge.advisor(toolbox), sleep=_sleep))
    return [protected.wrapped(each) for each in given]
