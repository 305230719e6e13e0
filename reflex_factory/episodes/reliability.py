"""pass^k: the chance that all of k trials of a task succeed."""

from collections.abc import Collection
from math import comb
from statistics import fmean

LARGEST_K = 16


def pass_hat_k(tallies: Collection[tuple[int, int]]) -> dict[str, float]:
    """From each task's (trials, successes). Each k is over the tasks with that many trials."""
    most = min(LARGEST_K, max((trials for trials, _ in tallies), default=0))
    return {
        str(k): round(
            fmean(comb(won, k) / comb(trials, k) for trials, won in tallies if trials >= k), 6
        )
        for k in range(1, most + 1)
    }
