"""Cases for the benchmarks of a real model."""

from reflex_factory.episodes.case import Case
from tests.support.cases import case_set


def distinct_cases(count: int) -> list[Case]:
    """One variant of each task, so that they share their tools and no more."""
    return list({case.task.id: case for case in case_set("helpdesk").split("sft")}.values())[:count]
