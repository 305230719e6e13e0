"""Counts a conversation once in a log that stores every request with its whole history."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from reflex_factory.onboarding.logs.runs import LoggedRun

MOST_OPEN_RUNS = 2000
MOST_OPEN_CHARACTERS = 16 << 20
MOST_HASHES = 200_000


def _forget_oldest(hashes: dict[int, Any]) -> None:
    """Drop the older half of the entries once there are too many, to bound memory."""
    if len(hashes) > MOST_HASHES:
        for old in list(islice(hashes, MOST_HASHES // 2)):
            del hashes[old]


class Conversations:
    """Holds each request back for a while, since a later one may continue it and take its place."""

    def __init__(self) -> None:
        # Each of these is keyed by a hash from `LoggedRun.history`.
        self._open: dict[int, LoggedRun] = {}
        self._results_counted: dict[int, int] = {}
        self._continued: dict[int, None] = {}
        self._open_size = 0

    def _close(self, key: int) -> LoggedRun:
        run = self._open.pop(key)
        self._open_size -= run.size
        return run

    def add(self, run: LoggedRun) -> Iterator[LoggedRun]:
        """Yield the runs that no later request is expected to continue."""
        if not run.history:
            yield run
            return
        for key in run.history[:-1]:
            if key in self._open:
                self._close(key)
        self._continued |= dict.fromkeys(run.history[:-1])
        _forget_oldest(self._continued)
        last = run.history[-1]
        # An export may list the newest request first.
        if last in self._continued:
            return
        if last in self._open:
            yield self._close(last)
        self._open[last] = run
        self._open_size += run.size
        while len(self._open) > MOST_OPEN_RUNS or self._open_size > MOST_OPEN_CHARACTERS:
            yield self._released(next(iter(self._open)))

    def _released(self, key: int) -> LoggedRun:
        """Return an open run without the results that an earlier request has had counted."""
        run = self._close(key)
        earlier = [
            self._results_counted[prefix]
            for prefix in run.history[:-1]
            if prefix in self._results_counted
        ]
        self._results_counted[key] = len(run.exchanges)
        _forget_oldest(self._results_counted)
        if earlier:
            for exchange in run.exchanges[: earlier[-1]]:
                run.remember(exchange)
            run.exchanges, run.continued = run.exchanges[earlier[-1] :], True
        return run

    def rest(self) -> Iterator[LoggedRun]:
        """Yield the runs that are still held back at the end of the logs."""
        while self._open:
            yield self._released(next(iter(self._open)))
