"""Cases for the benchmarks of a real model."""

from itertools import groupby

from reflex_factory.episodes.case import Case
from reflex_factory.schemas.records import Row
from tests.support.cases import case_set
from tests.support.siblings import rows


def distinct_cases(count: int) -> list[Case]:
    """One variant of each task, so that they share their tools and no more. Half are clean."""
    tasks = groupby(case_set("helpdesk").split("sft"), lambda case: case.task.id)
    return [list(cases)[-(number % 2)] for number, (_, cases) in enumerate(tasks)][:count]


def prefilled_rows(sets: int) -> list[Row]:
    tasks = list(dict.fromkeys(row.task_id for row in rows()))[:sets]
    return [row for row in rows() if row.task_id in tasks]
