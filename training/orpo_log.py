"""The figures that ORPO logs at each step."""

from collections import defaultdict
from collections.abc import Callable

Part = tuple[str, float, float]
FIGURES = [
    "reward_clean",
    "reward_faulted",
    "groups_without_signal",
    "kl",
    "opd_loss",
    "gate",
    "taught_tokens",
    "rollouts",
]


class Means:
    """Ratios whose two sides are summed over micro-batches and processes."""

    def __init__(self) -> None:
        self._parts: list[Part] = []

    def add(self, name: str, total: float, count: float) -> None:
        self._parts.append((name, total, count))

    def take(self, gather: Callable[[list[Part]], list[Part]]) -> dict[str, float]:
        totals: dict[str, float] = defaultdict(float)
        counts: dict[str, float] = defaultdict(float)
        for name, total, count in gather(self._parts):
            totals[name] += total
            counts[name] += count
        self._parts = []
        return {name: totals[name] / count for name, count in counts.items() if count}
