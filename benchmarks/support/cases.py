"""Cases for the benchmarks of a real model."""

from itertools import groupby

from reflex_factory.episodes.case import Case
from reflex_factory.schemas.records import Row
from tests.support.cases import case_set
from tests.support.siblings import rows

# Its tool list and its rows are as long as the median built-in's.
TYPICAL = "metric_alerts"


def distinct_cases(count: int) -> list[Case]:
    """One variant of each task, so that they share their tools and no more. Half are clean."""
    tasks = groupby(case_set(TYPICAL), lambda case: case.task.id)
    return [list(cases)[-(number % 2)] for number, (_, cases) in enumerate(tasks)][:count]


def prefilled_rows(sets: int) -> list[Row]:
    tasks = list(dict.fromkeys(row.task_id for row in rows(TYPICAL)))[:sets]
    return [row for row in rows(TYPICAL) if row.task_id in tasks]
