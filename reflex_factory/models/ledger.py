"""Tracks what a run has spent, and when each endpoint may next be called."""

import time
from collections import defaultdict
from pathlib import Path

from pydantic import BaseModel

from reflex_factory.schemas.records import FORMAT_VERSION
from reflex_factory.schemas.run_settings import Budget
from reflex_factory.store.atomic import read_json, write_json


class Spent(BaseModel):
    """The model calls, tokens and dollars that a run has used so far."""

    calls: int = 0
    tokens: int = 0
    dollars: float = 0.0

    def __str__(self) -> str:
        cost = f", ${self.dollars:,.2f}" if self.dollars else ""
        return f"{self.calls:,} calls, {self.tokens:,} tokens{cost}"


def read_spent(path: Path | None) -> Spent:
    """Return the totals that are saved at `path`, or zeros if there are none."""
    return Spent.model_validate(read_json(path)) if path and path.is_file() else Spent()


class Ledger:
    """The one account of spending and rate limits that all of a run's workers share.

    The file at `path` carries the totals from one stage to the next.
    """

    def __init__(self, budget: Budget, path: Path | None = None) -> None:
        self._budget = budget
        self._path = path
        self._spent = read_spent(path)
        self._free_at: dict[tuple[str, str], float] = defaultdict(float)

    async def wait_for(self, endpoint: str, seconds: dict[str, float]) -> float:
        """Reserve time under an endpoint's rate limits, and return the seconds to wait first.

        `seconds` gives the time that the call takes up under each limit, such as "requests".
        """
        now = time.monotonic()
        start = max(now, *(self._free_at[endpoint, limit] for limit in seconds))
        for limit, taken in seconds.items():
            self._free_at[endpoint, limit] = start + taken
        return start - now

    async def refusal(self) -> str | None:
        """Return which budget limit forbids another call, or else count it and return None."""
        for name, limit in self._budget:
            if limit is not None and getattr(self._spent, name) >= limit:
                return f"budget.{name} is {limit:g}, and this run has spent {self._spent}"
        self._spent.calls += 1
        return None

    async def settle(self, endpoint: str, tokens: int, dollars: float, unbooked: float) -> None:
        """Add a finished call's tokens and dollars to the totals.

        `unbooked` corrects the reservation: it is the seconds of the token limit that the call used
        beyond those reserved for it.
        """
        self._spent.tokens += tokens
        self._spent.dollars += dollars
        self._free_at[endpoint, "tokens"] += unbooked

    async def spent(self) -> Spent:
        return self._spent.model_copy()

    async def close(self) -> None:
        """Save the totals for the next stage."""
        if self._path:
            write_json(self._path, {"format_version": FORMAT_VERSION, **dict(self._spent)})
