"""Puts plain Python functions behind recovery."""

import asyncio
import inspect
import json
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, wraps
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from reflex_factory.protect.advice import Advisor
from reflex_factory.protect.bookkeeping import Book, Call, random_id
from reflex_factory.protect.caller import Caller
from reflex_factory.protect.calls import Answer, Channel, Clock, Json, Result, shown_text
from reflex_factory.protect.ledger.places import open_ledger
from reflex_factory.protect.recovery import Recovery
from reflex_factory.protect.tools import Catalog
from reflex_factory.runtime.background import submit
from reflex_factory.schemas.errors import ToolError
from reflex_factory.schemas.messages import ToolSpec
from reflex_factory.store.hashing import digest
from reflex_factory.store.secrets import secret_values

Function = Callable[..., Any]
# Whether recovery is running for a plain function, with no event loop to wait in.
_is_blocking = ContextVar("is_blocking", default=False)


async def _sleep(seconds: float) -> None:
    if _is_blocking.get():
        time.sleep(seconds)
    else:
        await asyncio.sleep(seconds)


async def _awaited(work: Awaitable[Any]) -> Any:
    return await work


def _without_a_loop(work: Coroutine[Any, Any, Any]) -> Any:
    """Run a coroutine that never suspends, so that a plain tool stays on its caller's thread."""
    token = _is_blocking.set(True)
    try:
        work.send(None)
    except StopIteration as end:
        return end.value
    finally:
        _is_blocking.reset(token)


def _as_json(value: Any) -> Any:
    return to_jsonable_python(value, fallback=repr, bytes_mode="base64")


def spec_of(function: Function) -> ToolSpec:
    """Describe a function as a tool, with the arguments that it requires."""
    parameters = inspect.signature(function).parameters
    required = [
        name for name, parameter in parameters.items() if parameter.default is parameter.empty
    ]
    properties = {
        name: {"default": parameter.default} if type(parameter.default) is int else {}
        for name, parameter in parameters.items()
    }
    schema = {"properties": properties, "required": required}
    return ToolSpec(name=function.__name__, description=function.__doc__ or "", parameters=schema)


async def _run(function: Function, *args: Any, **kwargs: Any) -> Result:
    """Call a plain or async function, and return its value or exception as a result."""
    try:
        value = function(*args, **kwargs)
        if inspect.isawaitable(value):
            blocking = _is_blocking.get()
            value = submit(_awaited(value), "recover").result() if blocking else await value
    except Exception as error:
        return Result(f"{type(error).__name__}: {error}", failed=True, original=error)
    # Turning an iterator into JSON would use it up.
    if isinstance(value, Iterator):
        return Result("", has_unread_parts=True, original=value)
    payload = _as_json(value)
    text = value if isinstance(value, str) else json.dumps(payload, ensure_ascii=False)
    return Result(text, payload=text, size=len(text), original=value)


@dataclass
class _FunctionChannel(Channel):
    """Recovery's channel for one call of a Python function."""

    functions: Mapping[str, Function]
    function: Function
    bound: inspect.BoundArguments
    arguments: Json
    caller: Caller
    arrived: float
    when_delivered: list[Callable[[bool], None]] = field(default_factory=list)

    async def send(self, arguments: Json | None = None) -> Result:
        # Arguments that recovery has not changed stay the caller's own objects.
        changed = {
            name: value
            for name, value in (arguments or {}).items()
            if name in self.arguments and value != self.arguments[name]
        }
        bound = inspect.BoundArguments(self.bound.signature, self.bound.arguments | changed)
        return await _run(self.function, *bound.args, **bound.kwargs)

    async def read(self, tool: str, arguments: Json, seconds: float) -> Result:
        own = {
            name: self.bound.arguments[name] if self.arguments.get(name, ...) == value else value
            for name, value in arguments.items()
        }
        if _is_blocking.get():
            return await _run(self.functions[tool], **own)
        try:
            return await asyncio.wait_for(_run(self.functions[tool], **own), seconds)
        except TimeoutError:
            return Result("The read took too long.", failed=True, lost=True)

    def on_delivery(self, callback: Callable[[bool], None]) -> None:
        self.when_delivered.append(callback)


def _returned(answer: Answer) -> Any:
    """Return or raise what the function did, or else recovery's answer as a text."""
    result = answer.result
    error = result.original if result and isinstance(result.original, Exception) else None
    if result and not answer.note:
        if result.failed and error:
            raise error
        return result.original
    if answer.failed:
        raise ToolError(shown_text(answer)) from error
    return shown_text(answer)


def _source_of(function: Function) -> str:
    module = inspect.getmodule(inspect.unwrap(function))
    return getattr(module, "__file__", None) or getattr(module, "__name__", "functions")


def _has_hidden_state(function: Function) -> bool:
    return inspect.ismethod(function) or bool(
        getattr(inspect.unwrap(function), "__closure__", None)
    )


def protected(
    functions: Mapping[str, Function],
    catalog: Catalog,
    advisor: Advisor | None,
    ledger: str | Path | None,
) -> list[Function]:
    """Return each function behind one recovery, with its signature kept."""
    # Methods and closures may belong to one user among many, whose reply no other may get.
    is_private = any(map(_has_hidden_state, functions.values()))
    keys = [] if is_private else sorted(secret_values())
    caller = Caller(random_id(), digest(keys) if keys else "", has_own_state=is_private)

    @cache
    def recovery_for(source: str) -> Recovery:
        """Return the recovery for one source file, whose holds outlive a change of tools."""
        server = [Path(source).stem, source]
        opened = open_ledger(ledger, server)
        opened.check()
        return Recovery(Book(opened, digest(server), Clock(sleep=_sleep)), advisor)

    def wrap(function: Function) -> Function:
        recovery = recovery_for(_source_of(function))
        signature, tool = inspect.signature(function), catalog[function.__name__]

        async def call(args: Any, kwargs: Any) -> Any:
            arrived, bound = time.time(), signature.bind(*args, **kwargs)
            bound.apply_defaults()
            arguments = _as_json(dict(bound.arguments))
            channel = _FunctionChannel(functions, function, bound, arguments, caller, arrived)
            answer = await recovery.call(Call(tool, arguments, channel))
            for callback in channel.when_delivered:
                callback(True)
            return _returned(answer)

        async def awaiting(*args: Any, **kwargs: Any) -> Any:
            token = _is_blocking.set(False)
            try:
                return await call(args, kwargs)
            finally:
                _is_blocking.reset(token)

        def blocking(*args: Any, **kwargs: Any) -> Any:
            return _without_a_loop(call(args, kwargs))

        return wraps(function)(awaiting if inspect.iscoroutinefunction(function) else blocking)

    return [*map(wrap, functions.values())]
