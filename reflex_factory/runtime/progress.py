"""Runs coroutines concurrently, and counts them on the progress bar if one is showing."""

import asyncio
import io
import sys
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from tqdm import tqdm

T = TypeVar("T")
STAGGER_SECONDS = 0.1
_bar: ContextVar[Any] = ContextVar("progress_bar", default=None)


@contextmanager
def progress_bar(title: str, unit: str = "episode", *, shown: bool = True) -> Iterator[Any]:
    """Show a progress bar on standard error, to which `tracked` adds its work meanwhile."""
    # In a log file a bar becomes a line every half minute.
    interval = 0.2 if sys.stderr.isatty() else 30
    with tqdm(
        desc=title,
        total=0,
        unit=unit,
        leave=False,
        delay=interval,
        mininterval=interval,
        maxinterval=60,
        smoothing=0,
        file=None if shown else io.StringIO(),
    ) as bar:
        token = _bar.set(bar)
        try:
            yield bar
        finally:
            _bar.reset(token)


async def _cancel(running: Collection[asyncio.Future[Any]]) -> None:
    """Cancel the futures, and wait until all of them have ended."""
    for piece in running:
        piece.cancel()
    await asyncio.gather(*running, return_exceptions=True)


async def together(work: Iterable[Awaitable[T]]) -> list[T]:
    """Await all of the work concurrently, and return the results in order.

    The first error cancels the rest, so that no more calls are paid for.
    """
    running = [asyncio.ensure_future(piece) for piece in work]
    try:
        return await asyncio.gather(*running)
    except BaseException:
        await _cancel(running)
        raise


async def tracked(work: Iterable[Awaitable[T]]) -> list[T]:
    """Await all of the work as `together` does, and count each piece on the progress bar."""
    running = [asyncio.ensure_future(piece) for piece in work]
    if (bar := _bar.get()) is not None:
        bar.total += len(running)
        for piece in running:
            piece.add_done_callback(lambda _: bar.update())
    return await together(running)


async def staggered(
    work: Sequence[Callable[[], Awaitable[None]]],
    least: int,
    most: int,
    wants_more: Callable[[], bool],
) -> None:
    """Run the pieces of work in order, between `least` and `most` of them at a time.

    Beyond `least`, one more starts now and then if `wants_more` returns true. Once it has ever done
    so, the last pieces start as soon as all of them fit, so that their slow ends overlap.
    """
    running: set[asyncio.Future[None]] = set()
    has_wanted = False
    try:
        for started, start in enumerate(work):
            while len(running) >= least:
                ended, running = await asyncio.wait(
                    running, timeout=STAGGER_SECONDS, return_when=asyncio.FIRST_COMPLETED
                )
                await together(ended)
                has_wanted |= (wants := wants_more())
                all_fit = len(running) + len(work) - started <= most
                if (wants and len(running) < most) or (has_wanted and all_fit):
                    break
            running.add(asyncio.ensure_future(start()))
    except BaseException:
        await _cancel(running)
        raise
    await together(running)
