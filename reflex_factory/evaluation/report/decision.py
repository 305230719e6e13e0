"""Decides which checkpoint may ship. A run's summary, the report and `export` all ask here."""

from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass
from typing import Any

from reflex_factory.evaluation.promotion import gate_settings, harms
from reflex_factory.evaluation.report.score_table import boards
from reflex_factory.models.sources import weights_hash
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.workspace.paths import Workspace

Json = dict[str, Any]
RUN_THE_GATE = "`reflex-factory run` puts the checkpoints through the gate."


@dataclass(frozen=True)
class Decision:
    """Says which checkpoint the gate chose, and what stands in the way of shipping it."""

    # This is the gate's choice, passed or not. It is None if no gate has judged these weights.
    best: str | None
    # These are the reasons why it must not ship. If there are none, it is promoted.
    objections: list[str]
    # These say what the gate could not show, whatever its result.
    limits: list[str]

    @property
    def promoted(self) -> str | None:
        """Return the checkpoint that may ship, or None if none may."""
        return None if self.objections else self.best


def _why_void(promotion: Json | None, workspace: Workspace | None) -> str | None:
    """Return why a stored result says nothing of today's checkpoints, or None if it holds."""
    if not promotion:
        return (
            "The gate has judged no checkpoint. `reflex-factory run` applies it, given an "
            "environment in environments.gate, or dev tasks."
        )
    if "scope" not in promotion:
        return (
            "The result is from an earlier, weaker gate, which saw only trained environments and "
            f"allowed duplicated writes. {RUN_THE_GATE}"
        )
    if workspace is None:
        return None
    if promotion["settings"] != gate_settings(workspace.settings):
        return f"The gate's settings in params.yaml have changed since its result. {RUN_THE_GATE}"
    try:
        # The base model's path is relative to the workspace.
        with chdir(workspace.root):
            weights = {name: weights_hash(source) for name, source in workspace.policies().items()}
    except FactoryError as error:
        return f"The gate's result cannot be matched to the weights. {error}"
    if promotion["weights"] != weights:
        return f"The gate's result is of other weights than today's. {RUN_THE_GATE}"
    return None


def _failure(promotion: Json) -> str:
    """Return the message for a gate that no checkpoint passed, with the checks that failed."""
    best = promotion["checkpoint"]
    failed = ", ".join(
        f"{check['name']} {check['value']:.0%} against {check['base']:.0%}"
        for check in promotion["checks"][best]
        if not check["passed"]
    )
    return (
        f"No checkpoint passes the gate on dev. The best, {best}, is no better than the base model "
        f"here: {failed or 'no faulted episode was scored'}."
    )


def _harms_in_final_scores(evaluation: Json, chosen: str) -> Iterator[str]:
    """Describe each harm that the chosen checkpoint does more often than the base.

    These scores can stop it from shipping. They never choose another in its place, since that
    would be tuning on test.
    """
    base = next(iter(evaluation["policies"]))
    for _, title, board in boards(evaluation):
        for harm in harms(board["policies"][base], board["policies"][chosen]):
            if harm.is_worse:
                yield (
                    f"{title}: {chosen} has {harm.name} in {harm.count} of {harm.episodes} "
                    f"episodes, and {base} in {harm.base_count} of {harm.base_episodes}."
                )


def decide(evaluation: Json, workspace: Workspace | None = None) -> Decision:
    """Return what the scores allow. Given their workspace, they must be of its present weights."""
    promotion = evaluation.get("promotion") or {}
    if void := _why_void(promotion, workspace):
        return Decision(None, [void], [])
    best = promotion["checkpoint"]
    objections = [] if promotion["passed"] else [_failure(promotion)]
    objections += _harms_in_final_scores(evaluation, best)
    return Decision(best, objections, promotion["cannot_show"])
