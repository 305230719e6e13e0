"""One pass over logs, in bounded memory: counts, wordings, spans and pairs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import cycle, zip_longest
from pathlib import Path
from sys import intern
from typing import Any, get_args

from reflex_factory.episodes.reliability import pass_hat_k
from reflex_factory.onboarding.logs.errors import RunErrors
from reflex_factory.onboarding.logs.reading import read_logs
from reflex_factory.onboarding.logs.runs import LoggedRun, Problem
from reflex_factory.onboarding.logs.supplied import names_someone
from reflex_factory.schemas.logged import LOGS, Category, LoggedIncident, LoggedPair, Wording
from reflex_factory.schemas.messages import Cue
from reflex_factory.schemas.records import WordingPool
from reflex_factory.store.hashing import digest
from reflex_factory.store.scrubbing import Scrubber

PROBLEMS_KEPT = 1000
PLACES_SHOWN = 5
WORDINGS_PER_CUE = 2000
SPANS_PER_TRIGGER = 100
MOST_SPANS = 20_000
TASKS_WITH_EXAMPLES = 20_000
OTHERS = "(other wordings)"
# Commonest first, so that training has the commonest and evaluation has others.
POOLS: tuple[WordingPool, ...] = ("train", "train", "test", "train", "dev")


@dataclass
class _Seen:
    text: str
    count: int = 0
    tools: set[str] = field(default_factory=set)


def _can_be_injected(text: str, cue: Cue) -> bool:
    """An error about one argument must quote it, or it would be about the wrong thing elsewhere."""
    about_argument = cue in ("moved", "rejected")
    return (
        cue != "refused" and text not in ("", OTHERS) and (not about_argument or "{value}" in text)
    )


class Survey:
    def __init__(self, hide: Sequence[str] = ()) -> None:
        self.spans: list[LoggedIncident] = []
        self.problems: list[Problem] = []
        # How often each file has each problem, also beyond those that are kept.
        self.problem_counts: Counter[tuple[str, str]] = Counter()
        self.read_only: set[str] = set()
        self._scrubber = Scrubber(hide)
        self._counts: Counter[str] = Counter()
        self._formats: Counter[str] = Counter()
        self._families: Counter[str] = Counter(dict.fromkeys(get_args(Category), 0))
        self._unnamed: Counter[bool] = Counter()
        self._spans_kept: Counter[object] = Counter()
        self._wordings: dict[tuple[Category, Cue], dict[str, _Seen]] = defaultdict(dict)
        self._tallies: dict[str, tuple[int, int]] = {}
        self._private_tasks: set[str] = set()
        # A task's first run with each verdict: its place, and the tools that it called.
        self._examples: dict[str, dict[bool, tuple[str, list[str]]]] = defaultdict(dict)

    def read(self, paths: Iterable[Path]) -> "Survey":
        for item in read_logs(paths):
            if isinstance(item, LoggedRun):
                try:
                    self._add(item)
                except RecursionError:
                    item = Problem(item.where, "nested too deep")
            if isinstance(item, Problem):
                self._add_problem(item)
        self.spans = [
            span.model_copy(update={"task": self._task_name(span.task)}) if span.task else span
            for span in self.spans
        ]
        return self

    def _add_problem(self, problem: Problem) -> None:
        self._counts["partly_read" if problem.partly_read else "broken"] += 1
        kind = problem.file, problem.cause
        if len(self.problems) < PROBLEMS_KEPT or kind not in self.problem_counts:
            self.problems.append(problem)
        self.problem_counts[kind] += 1

    def _task_name(self, task: str) -> str:
        """Return a task's id, or a hash of it if it names someone, so that two tasks stay two."""
        is_private = task in self._private_tasks or self._scrubber.text(task) != task
        return digest(task)[:12] if is_private else task

    def _add(self, run: LoggedRun) -> None:
        spans = list(RunErrors(run, self._scrubber).spans())
        self._formats[run.format] += not run.continued
        self._counts["tool_returns"] += len(run.exchanges)
        self.read_only |= run.read_only
        if run.task and names_someone(run.task, run):
            self._private_tasks.add(run.task)
        for span in spans:
            self._add_error(span)
        if run.success is None:
            return
        if run.task is None:
            self._unnamed[run.success] += 1
            return
        trials, won = self._tallies.get(run.task, (0, 0))
        self._tallies[run.task] = trials + 1, won + run.success
        if run.task in self._examples or len(self._examples) < TASKS_WITH_EXAMPLES:
            tools = [intern(each.tool) for each in run.exchanges[:50]]
            self._examples[run.task].setdefault(run.success, (run.where, tools))

    def _add_error(self, span: LoggedIncident) -> None:
        self._families[span.category] += 1
        known = self._wordings[span.category, span.cue]
        key, text = re.sub(r"\d+", "0", span.wording), span.wording
        if key not in known and len(known) >= WORDINGS_PER_CUE:
            key = text = OTHERS
        seen = known.setdefault(key, _Seen(text))
        seen.count += 1
        if len(seen.tools) < 50:
            seen.tools.add(span.tool)
        trigger = (span.tool, span.cue, span.success)
        if self._spans_kept[trigger] < SPANS_PER_TRIGGER and len(self.spans) < MOST_SPANS:
            self._spans_kept[trigger] += 1
            self.spans.append(span)

    def problem_lines(self) -> Iterator[str]:
        """Yield a line for the first places of each problem in each file, and count the rest."""
        shown: Counter[tuple[str, str]] = Counter()
        for problem in self.problems:
            shown[problem.file, problem.cause] += 1
            if shown[problem.file, problem.cause] <= PLACES_SHOWN:
                yield str(problem)
        for (file, cause), count in self.problem_counts.items():
            if more := count - min(shown[file, cause], PLACES_SHOWN):
                yield f"and {more} more in {file}: {cause}"

    def wordings(self) -> list[Wording]:
        found = []
        for (category, cue), known in self._wordings.items():
            pools = cycle(POOLS)
            for seen in sorted(known.values(), key=lambda each: -each.count):
                found.append(
                    Wording(
                        id=digest(category, cue, seen.text)[:12],
                        env_id=LOGS,
                        text=seen.text,
                        category=category,
                        cue=cue,
                        count=seen.count,
                        tools=sorted(seen.tools),
                        pool=next(pools) if _can_be_injected(seen.text, cue) else None,
                    )
                )
        return sorted(found, key=lambda each: -each.count)

    def pairs(self) -> list[LoggedPair]:
        pairs, clean = [], self._scrubber.text
        for task, runs in self._examples.items():
            if len(runs) == 2:
                steps = zip_longest(runs[True][1], runs[False][1])
                good, bad = next((step for step in steps if step[0] != step[1]), (None, None))
                pairs.append(
                    LoggedPair(
                        id=self._task_name(task),
                        env_id=LOGS,
                        success_at=clean(runs[True][0]),
                        failure_at=clean(runs[False][0]),
                        success_calls=good and clean(good),
                        failure_calls=bad and clean(bad),
                    )
                )
        return pairs

    def summary(self) -> dict[str, Any]:
        # A run with a reward and no task's id is a task of its own.
        tallies = [*self._tallies.values(), *((1, won) for won in self._unnamed.elements())]
        return {
            "trajectories": self._formats.total(),
            "tool_returns": self._counts["tool_returns"],
            "errors": self._families.total(),
            "families": dict(self._families),
            "pass_hat_k": pass_hat_k(tallies),
            "with_reward": sum(trials for trials, _ in tallies),
            "paired_tasks": sum(0 < won < trials for trials, won in tallies),
            "formats": dict(self._formats),
            "broken": self._counts["broken"],
            "partly_read": self._counts["partly_read"],
        }
