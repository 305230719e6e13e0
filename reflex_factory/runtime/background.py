"""Runs coroutines on named event loops, each on a background thread of its own.

A connection to a server must outlive the event loop of a single command, and be reachable from
plain functions.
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
    """Return the event loop with this name, which is started when it is first asked for."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True, name=name).start()
    return loop


def submit(work: Coroutine[Any, Any, T], loop: str = "mcp") -> Future[T]:
    """Start a coroutine on the named background loop, and return a future for its result."""
    return asyncio.run_coroutine_threadsafe(work, _loop(loop))


async def in_background(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine on the default background loop, and await its result from this one."""
    return await asyncio.wrap_future(submit(work))


def close_at_exit(close: Callable[[], Coroutine[Any, Any, None]], loop: str = "mcp") -> None:
    """Have `close` run on the named loop when the process exits, and wait up to 30 s for it."""
    atexit.register(lambda: submit(close(), loop).exception(30))
