"""What a driver is given, and what it hands back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import TypeVar

T = TypeVar("T")
GRADES = "grades.json"


@dataclass(frozen=True)
class Job:
    source: str
    subset: str
    tasks: int | None
    concurrency: int


@dataclass(frozen=True)
class Access:
    """An OpenAI-compatible endpoint. The key chooses the model, since harnesses fix its name."""

    url: str
    agent_key: str
    user_key: str


@dataclass
class Grades:
    results: list[tuple[str, float]] = field(default_factory=list)
    # Task id and cause.
    excluded: list[tuple[str, str]] = field(default_factory=list)
    score: float | None = None
    # How many of the subset's tasks were not played because of the cap in `Job.tasks`.
    tasks_left_out: int = 0


def in_turns(groups: Iterable[Sequence[T]], count: int | None) -> list[T]:
    """The first `count` items, one from each group in turn, so that a short run covers them all."""
    return [item for row in zip_longest(*groups) for item in row if item is not None][:count]
