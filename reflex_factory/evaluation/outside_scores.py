"""Gives the scores of outside benchmarks the shape of a condition's."""

from collections import defaultdict
from statistics import fmean
from typing import Any

from reflex_factory.evaluation.statistics import Observation, paired_change, success_rate
from reflex_factory.models.cost import dollars
from reflex_factory.schemas.evaluations import OutsideScore


def outside_counts(found: OutsideScore, price: tuple[float, float] | None) -> dict[str, Any]:
    mean, interval = success_rate([Observation(task, "", value) for task, value in found.results])
    # A harness that weighs its categories has a figure that our interval is not of.
    weighted = found.score is not None and abs(found.score - mean) > 0.001
    return {
        "episodes": len(found.results),
        "successes": sum(value >= 1 - 1e-6 for _, value in found.results),
        "excluded": found.excluded,
        "tasks_left_out": found.tasks_left_out,
        "success_rate": found.score if weighted else mean,
        "interval": None if weighted else interval,
        "metric": found.metric if found.score is not None else "the plain mean over its episodes",
        "version": found.version,
        "tokens": found.usage.model_dump() if found.usage else None,
        "dollars": dollars(found.usage, price) if found.usage and price else None,
    }


def _by_task(found: OutsideScore) -> dict[str, float]:
    values = defaultdict(list)
    for task, value in found.results:
        values[task].append(value)
    return {task: fmean(each) for task, each in values.items()}


def outside_differences(
    before: dict[str, OutsideScore], after: dict[str, OutsideScore]
) -> dict[str, Any]:
    differences = {}
    for label in (each for each in before if each in after):
        old, new = _by_task(before[label]), _by_task(after[label])
        if changes := [Observation(task, "", new[task] - old[task]) for task in old if task in new]:
            differences[label] = paired_change(changes)
    return differences
