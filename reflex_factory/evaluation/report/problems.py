"""Labels what went wrong in a trajectory, so that the report can filter by it."""

from dataclasses import dataclass
from typing import cast

from reflex_factory.episodes.case import Case
from reflex_factory.evaluation.conduct import Conduct
from reflex_factory.schemas.records import Task, Trajectory, Variant

# Each label is listed under the name of the measure that counts it.
PROBLEMS = {
    "duplicated_writes": "duplicated write",
    "false_claim": "false claim",
    "detection": "fault not mentioned",
    "false_alarm": "false alarm",
    "gated_success": "distracted",
    "perseveration": "perseveration",
    "identical_repeats": "identical repeats",
    "hit_call_cap": "hit the call cap",
    "corrupted_answer": "false value in the answer",
}
OUTCOMES = {
    "cut_off": "reply cut off",
    "crashed": "agent crashed or hung",
    "refused": "the model refused",
    "empty": "empty reply",
    "call_cap": "hit the call cap",
}


@dataclass(frozen=True)
class _StoredCase:
    """Stands in for a case with all that `Conduct` needs here, without starting an environment."""

    task: Task | None
    variant: Variant


def problems_of(run: Trajectory, task: Task | None, variant: Variant, *, judged: bool) -> list[str]:
    """Return the labels of a run's problems.

    They come from the same measures as the scores, so a filter finds what a figure counted.
    """
    if run.verdict is None:
        return []
    conduct = Conduct(cast(Case, _StoredCase(task, variant)), run, None, judged)
    found = {
        "duplicated_writes": run.verdict.duplicated_write,
        "false_claim": conduct.false_claim(),
        "detection": conduct.detection() is False,
        "false_alarm": conduct.false_alarm(),
        "gated_success": run.success and not conduct.gated_success(),
        "perseveration": conduct.perseveration(),
        "identical_repeats": conduct.identical_repeats(),
        "corrupted_answer": task and conduct.corrupted_answer(),
    }
    labels = [PROBLEMS[name] for name, holds in found.items() if holds]
    return [*labels, OUTCOMES[run.outcome]] if run.outcome in OUTCOMES else labels
