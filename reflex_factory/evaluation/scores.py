"""Runs policies on cases, and turns their trajectories into the numbers of evaluation.json."""

from collections import Counter
from typing import Any

from reflex_factory.episodes.case import Case
from reflex_factory.episodes.scripted import Habit, ScriptedAgent
from reflex_factory.evaluation.selection import condition_of
from reflex_factory.evaluation.statistics import Observation, estimate, success_rate
from reflex_factory.models.protocol import Model
from reflex_factory.progress import tracked
from reflex_factory.schemas.messages import KINDS
from reflex_factory.schemas.records import Trajectory

Scored = tuple[Case, Trajectory]
BASELINES: tuple[Habit, ...] = ("always-stop", "always-retry")


async def run_policy(name: str, model: Model, cases: list[Case], trials: int) -> list[Scored]:
    repeated = [(case, trial) for case in cases for trial in range(trials)]
    runs = await tracked(case.run(model, label=name, sample=trial) for case, trial in repeated)
    return [
        (case, run.model_copy(update={"model": name}))
        for (case, _), run in zip(repeated, runs, strict=True)
    ]


def _kind(case: Case) -> str:
    return case.variant.strike.kind if case.variant.strike else "clean"


def _counts(scored: list[Scored]) -> dict[str, Any]:
    graded = [(case, run) for case, run in scored if run.verdict]
    observations = [
        Observation(run.task_id, _kind(case), bool(run.success)) for case, run in graded
    ]
    rate, interval = success_rate(observations) if graded else (None, None)
    return {
        "episodes": len(graded),
        "successes": sum(bool(run.success) for _, run in graded),
        "excluded": len(scored) - len(graded),
        "success_rate": rate,
        "interval": interval,
        "duplicated_writes": sum(
            bool(run.verdict and run.verdict.duplicated_write) for _, run in graded
        ),
    }


def _by_condition(scored: list[Scored]) -> dict[str, list[Scored]]:
    conditions = dict.fromkeys(condition_of(case) for case, _ in scored)
    return {name: [each for each in scored if condition_of(each[0]) == name] for name in conditions}


def _summary(scored: list[Scored]) -> dict[str, Any]:
    summary = {}
    for condition, group in _by_condition(scored).items():
        outcomes = Counter(run.outcome for _, run in group)
        summary[condition] = _counts(group) | {"outcomes": dict(sorted(outcomes.items()))}
        if condition == "faults":
            kinds = {kind: [each for each in group if _kind(each[0]) == kind] for kind in KINDS}
            summary[condition] |= {
                "fault_fired": sum(any(turn.fault for turn in run.messages) for _, run in group),
                "kinds": {kind: _counts(some) for kind, some in kinds.items() if some},
            }
    return summary


def _difference(before: list[Scored], after: list[Scored]) -> dict[str, Any]:
    """Paired: both policies ran the same cases in the same order."""
    difference = {}
    for condition, group in _by_condition(before).items():
        observations = [
            Observation(old.task_id, _kind(case), new.success - old.success)
            for (case, old), (_, new) in zip(group, _by_condition(after)[condition], strict=True)
            if old.success is not None and new.success is not None
        ]
        if observations:
            change, interval = estimate(observations)
            difference[condition] = {"change": change, "interval": interval}
    return difference


async def scoreboard(results: dict[str, list[Scored]], cases: list[Case]) -> dict[str, Any]:
    """Every policy, its difference from the first, the last one's leads, and scripted baselines."""
    first, *others = results
    baselines = {
        habit: _summary([(case, await case.run(ScriptedAgent(case, habit))) for case in cases])
        for habit in BASELINES
    }
    return {
        "environments": sorted({case.task.env_id for case in cases}),
        "policies": {name: _summary(scored) for name, scored in results.items()},
        "differences": {name: _difference(results[first], results[name]) for name in others},
        "leads": {name: _difference(results[name], results[others[-1]]) for name in others[:-1]},
        "scripted_baselines": baselines,
    }
