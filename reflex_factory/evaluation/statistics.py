"""Rates with 95% intervals. Episodes of one task are not independent, so tasks are resampled."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

RESAMPLES = 2000
# Enough for a small p to stay small after a correction for dozens of comparisons.
PERMUTATIONS = 20_000


@dataclass(frozen=True)
class Observation:
    task_id: str
    # Strata (the kinds of fault) weigh equally, however many episodes each has.
    stratum: str
    value: float


def estimate(observations: Sequence[Observation]) -> tuple[float, list[float] | None]:
    """The mean over strata and its percentile interval, which one task alone cannot give."""
    tasks, rows = np.unique([each.task_id for each in observations], return_inverse=True)
    strata, columns = np.unique([each.stratum for each in observations], return_inverse=True)
    sums_TS, counts_TS = np.zeros((2, len(tasks), len(strata)))
    np.add.at(sums_TS, (rows, columns), [each.value for each in observations])
    np.add.at(counts_TS, (rows, columns), 1)

    def mean(drawn: Any, axis: int = -1) -> Any:
        counts = counts_TS[drawn].sum(-2)
        rates = sums_TS[drawn].sum(-2) / np.maximum(counts, 1)
        return rates.sum(-1) / (counts > 0).sum(-1)

    everything = np.arange(len(tasks))
    point = round(float(mean(everything)), 4)
    if len(tasks) < 2:
        return point, None
    interval = scipy.stats.bootstrap(
        (everything,),
        mean,
        n_resamples=RESAMPLES,
        batch=100,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return point, [round(float(interval.low), 4), round(float(interval.high), 4)]


def success_rate(observations: Sequence[Observation]) -> tuple[float, list[float] | None]:
    rate, interval = estimate(observations)
    if rate in (0, 1) and len({each.value for each in observations}) == 1:
        # Resampling equal outcomes would claim certainty.
        tasks = len({each.task_id for each in observations})
        wilson = scipy.stats.binomtest(int(rate) * tasks, tasks).proportion_ci(method="wilson")
        interval = [round(float(wilson.low), 4), round(float(wilson.high), 4)]
    return rate, interval


def _p_value(differences: Sequence[Observation]) -> float | None:
    """Two-sided. With no true difference, each task's is as likely to have the other sign."""
    sizes = Counter(each.stratum for each in differences)
    by_task: dict[str, float] = defaultdict(float)
    for each in differences:
        by_task[each.task_id] += each.value / sizes[each.stratum]
    if len(by_task) < 2:
        return None
    test = scipy.stats.permutation_test(
        (np.array(list(by_task.values())),),
        np.sum,
        permutation_type="samples",
        n_resamples=PERMUTATIONS,
        batch=500,
        rng=np.random.default_rng(0),
    )
    return round(float(test.pvalue), 4)


def paired_change(differences: Sequence[Observation]) -> dict[str, Any]:
    change, interval = estimate(differences)
    return {"change": change, "interval": interval, "p": _p_value(differences)}


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted for having made all of these comparisons, in the order given."""
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(np.argsort(p_values, kind="stable")):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = round(highest, 4)
    return adjusted
