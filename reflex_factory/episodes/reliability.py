"""Computes pass^k: the chance that all of k trials of a task succeed."""

from collections.abc import Collection
from math import comb
from statistics import fmean

LARGEST_K = 16


def pass_hat_k(tallies: Collection[tuple[int, int]]) -> dict[str, float]:
    """Return pass^k for each k, given each task's (trials, successes).

    Each k is averaged over the tasks that have at least k trials.
    """
    largest_k = min(LARGEST_K, max((trials for trials, _ in tallies), default=0))
    return {
        str(k): round(
            fmean(
                comb(successes, k) / comb(trials, k) for trials, successes in tallies if trials >= k
            ),
            6,
        )
        for k in range(1, largest_k + 1)
    }
