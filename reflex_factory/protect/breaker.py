"""Stops calls to a tool that keeps failing, and lets one through now and then."""

from collections.abc import Callable
from dataclasses import dataclass

from reflex_factory.envs.results import scalars
from reflex_factory.schemas.messages import Cue, ToolCall

OUTAGES: tuple[Cue, ...] = ("not_run", "outcome_unknown")
# Failures in a row after which a tool counts as dead.
MOST_REFUSALS, MOST_OUTAGES = 3, 12
# After this many, an outage that sounds brief is advised on as one that lasts.
LASTING = 3
PAUSE_SECONDS = 30
MOST_TOOLS = 1024


@dataclass
class _Streak:
    refusals: int = 0
    outages: int = 0
    last_call: float = 0


class Breaker:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._streaks: dict[str, _Streak] = {}

    def lets_through(self, tool: str) -> bool:
        streak = self._streaks.get(tool, _Streak())
        if streak.refusals < MOST_REFUSALS and streak.outages < MOST_OUTAGES:
            return True
        if self._clock() - streak.last_call < PAUSE_SECONDS:
            return False
        streak.last_call = self._clock()
        return True

    def lasts(self, tool: str) -> bool:
        streak = self._streaks.get(tool, _Streak())
        return streak.refusals + streak.outages >= LASTING

    def note(self, call: ToolCall, cue: Cue | None, text: str) -> None:
        streak = self._streaks.pop(call.name, _Streak())
        if cue not in (*OUTAGES, "permanent") or len(self._streaks) >= MOST_TOOLS:
            return
        values = (str(each) for each in scalars(call.arguments))
        if cue in OUTAGES:
            streak.outages += 1
        elif not any(len(each) > 2 and each in text for each in values):
            # A refusal that quotes an argument is about that record, and not about the tool.
            streak.refusals += 1
        streak.last_call = self._clock()
        self._streaks[call.name] = streak
