"""Summarizes and compares the scores of outside benchmarks in the same form as a condition's."""

from collections import defaultdict
from statistics import fmean
from typing import Any

from reflex_factory.evaluation.statistics import Observation, paired_change, success_rate
from reflex_factory.models.cost import dollars
from reflex_factory.schemas.evaluations import OutsideScore


def outside_counts(outside: OutsideScore, price: tuple[float, float] | None) -> dict[str, Any]:
    """Return a benchmark's totals, its success rate with an interval, and what it cost."""
    mean, interval = success_rate([Observation(task, "", value) for task, value in outside.results])
    # Our interval is for the plain mean, so it does not apply if the harness weighs categories.
    weighted = outside.score is not None and abs(outside.score - mean) > 0.001
    metric = "the plain mean over its episodes" if outside.score is None else outside.metric
    return {
        "episodes": len(outside.results),
        "successes": sum(value >= 1 - 1e-6 for _, value in outside.results),
        "excluded": outside.excluded,
        "tasks_left_out": outside.tasks_left_out,
        "success_rate": outside.score if weighted else mean,
        "interval": None if weighted else interval,
        "metric": metric,
        "version": outside.version,
        "tokens": outside.usage.model_dump() if outside.usage else None,
        "dollars": dollars(outside.usage, price) if outside.usage and price else None,
    }


def _by_task(outside: OutsideScore) -> dict[str, float]:
    """Return each task's mean score over the trials."""
    values = defaultdict(list)
    for task, value in outside.results:
        values[task].append(value)
    return {task: fmean(trials) for task, trials in values.items()}


def outside_differences(
    before: dict[str, OutsideScore], after: dict[str, OutsideScore]
) -> dict[str, Any]:
    """Return the change, paired by task, on each benchmark that both policies ran."""
    differences = {}
    for label in (name for name in before if name in after):
        old, new = _by_task(before[label]), _by_task(after[label])
        if changes := [Observation(task, "", new[task] - old[task]) for task in old if task in new]:
            differences[label] = paired_change(changes)
    return differences
