"""Names and averages the figures that ORPO logs at each step."""

from collections import defaultdict
from collections.abc import Callable

# A figure's name, a sum, and the count that the sum is to be divided by.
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
    """Running means, whose sums and counts are collected over micro-batches and processes."""

    def __init__(self) -> None:
        self._parts: list[Part] = []

    def add(self, name: str, total: float, count: float) -> None:
        self._parts.append((name, total, count))

    def take(self, gather: Callable[[list[Part]], list[Part]]) -> dict[str, float]:
        """Return every mean, and start afresh. `gather` collects the parts of all processes."""
        totals: dict[str, float] = defaultdict(float)
        counts: dict[str, float] = defaultdict(float)
        for name, total, count in gather(self._parts):
            totals[name] += total
            counts[name] += count
        self._parts = []
        return {name: totals[name] / count for name, count in counts.items() if count}
