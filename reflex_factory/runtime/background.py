"""Event loops on threads of their own, by name.

Connections must outlive the loops of single commands, and be reachable from plain functions.
"""

import asyncio
import atexit
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


@cache
def _loop(name: str) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True, name=name).start()
    return loop


def submit(work: Coroutine[Any, Any, T], loop: str = "mcp") -> Future[T]:
    return asyncio.run_coroutine_threadsafe(work, _loop(loop))


async def in_background(work: Coroutine[Any, Any, T]) -> T:
    return await asyncio.wrap_future(submit(work))


def close_at_exit(close: Callable[[], Coroutine[Any, Any, None]], loop: str = "mcp") -> None:
    atexit.register(lambda: submit(close(), loop).exception(30))
