"""Defines what a driver is given and what it hands back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import TypeVar

T = TypeVar("T")
GRADES = "grades.json"


@dataclass(frozen=True)
class Job:
    """Says what to run: the harness's folder, a subset, and at most how many tasks."""

    source: str
    subset: str
    tasks: int | None
    concurrency: int


@dataclass(frozen=True)
class Access:
    """Gives an OpenAI-compatible endpoint. The key picks the model, as harnesses fix its name."""

    url: str
    agent_key: str
    user_key: str


@dataclass
class Grades:
    """Holds each graded task's id and score, and the harness's overall score if it gave one."""

    results: list[tuple[str, float]] = field(default_factory=list)
    # Each entry is a task's id and the reason that it could not be graded.
    excluded: list[tuple[str, str]] = field(default_factory=list)
    score: float | None = None
    # How many of the subset's tasks were not played because of the cap in `Job.tasks`.
    tasks_left_out: int = 0


def take_in_turns(groups: Iterable[Sequence[T]], count: int | None) -> list[T]:
    """Return `count` items, one from each group in turn, so that a short run covers all groups."""
    return [item for row in zip_longest(*groups) for item in row if item is not None][:count]
