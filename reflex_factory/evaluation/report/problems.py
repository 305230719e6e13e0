"""What went wrong in one trajectory, as labels to filter by."""

from dataclasses import dataclass
from typing import cast

from reflex_factory.episodes.case import Case
from reflex_factory.evaluation.conduct import Conduct
from reflex_factory.schemas.records import Task, Trajectory, Variant

# By the measure that counts them.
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
    """All that the measures below read of a case. A whole one would start its environment."""

    task: Task | None
    variant: Variant


def problems_of(run: Trajectory, task: Task | None, variant: Variant, *, judged: bool) -> list[str]:
    """By the scores' own measures, so that a filter finds what a figure counted."""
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
