"""The writes whose outcome is open. Only hashes of their arguments are kept."""

import json
import logging
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from reflex_factory.protect.read_back import Baseline
from reflex_factory.schemas.messages import Message, ToolCall
from reflex_factory.store.hashing import digest

MOST_HOLDS = 1024
HOLD_SECONDS = 600
# A cancellation can cross the reply on its way, so the latest answered writes are kept too.
MOST_ANSWERED = 64
log = logging.getLogger("reflex_factory.recover")


@dataclass(eq=False)
class Hold:
    tool: str
    since: float
    # Whether the caller gave up waiting, and so will not see the reply.
    abandoned: Callable[[], bool]
    running: bool = True
    sent: bool = False
    # The error was a clear refusal, so only proof that it ran stops a repeat.
    refused: bool = False
    looked: bool = False
    baseline: Baseline | None = None
    reply: Message | None = None


def _whole_if_it_is(number: str) -> float:
    return int(value) if (value := float(number)).is_integer() else value


def key_of(call: ToolCall) -> str:
    """The order of keys, and 5 against 5.0, do not make another write."""
    return digest(call.name, json.loads(json.dumps(call.arguments), parse_float=_whole_if_it_is))


class Holds:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._holds: dict[str, Hold] = {}
        self._answered: deque[tuple[str, Hold]] = deque(maxlen=MOST_ANSWERED)

    def answered(self, key: str, hold: Hold) -> None:
        self.release(key, hold)
        self._answered.append((key, hold))

    def _take_back_unheard(self) -> None:
        for key, hold in [each for each in list(self._answered) if each[1].abandoned()]:
            self._answered.remove((key, hold))
            self._keep(key, self._holds.get(key, hold))

    def get(self, key: str) -> Hold | None:
        self._take_back_unheard()
        hold = self._holds.get(key)
        if hold and self._clock() - hold.since > HOLD_SECONDS:
            log.warning("%s [%.8s]: held for %d s, so let go", hold.tool, key, HOLD_SECONDS)
            self.release(key, hold)
        return self._holds.get(key)

    def open(self, key: str, tool: str, abandoned: Callable[[], bool]) -> Hold:
        self._keep(key, hold := Hold(tool, self._clock(), abandoned))
        return hold

    def _keep(self, key: str, hold: Hold) -> None:
        self._holds.pop(key, None)
        if len(self._holds) >= MOST_HOLDS:
            held = list(self._holds.items())
            old_key, old = next((each for each in held if each[1].refused), held[0])
            if not old.refused:
                log.warning("%s [%.8s]: the oldest of %d, so let go", old.tool, old_key, len(held))
            self.release(old_key, old)
        self._holds[key] = hold

    def release(self, key: str, hold: Hold) -> None:
        if self._holds.get(key) is hold:
            del self._holds[key]

    def all(self) -> list[Hold]:
        self._take_back_unheard()
        return list(self._holds.values())
