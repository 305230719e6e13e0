"""The faults stage: noise variants for every task."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from reflex_factory.episodes.case import Case
from reflex_factory.faults.catalog import Catalog
from reflex_factory.schemas.logged import LOGS
from reflex_factory.schemas.messages import Family
from reflex_factory.schemas.records import FAULT_RULES, Stored, Variant
from reflex_factory.store.tables import TASKS, VARIANTS, WORDINGS, Table
from reflex_factory.tasks.gate import Facts
from reflex_factory.tasks.stage_run import StageRun
from reflex_factory.variants.drawing import (
    draw_variants,
    possible_strikes,
    wording_pool,
)
from reflex_factory.variants.fairness import unfairness
from reflex_factory.workspace.probe import changed_inputs

READS: list[Table[Any]] = [TASKS, WORDINGS]
# Kinds are balanced first, so a family may be drawn this many times its share, plus a few.
FAMILY_TOLERANCE = 3


def catalog(run: StageRun) -> Catalog:
    return Catalog(run.read(WORDINGS, LOGS))


def _sampled_under_earlier_rules(run: StageRun, env_id: str) -> list[Variant]:
    """An upgrade keeps the training variants, so that the runs that were paid for are kept too."""
    if set(changed_inputs(run.workspace, "faults") or ()) - {"code"}:
        return []
    training = {task.id for task in run.read(TASKS, env_id) if task.split == "sft"}
    return [
        each
        for each in run.earlier(VARIANTS, env_id)
        if each.strike and each.rules < FAULT_RULES and each.task_id in training
    ]


async def build(run: StageRun, env_id: str) -> Sequence[Stored]:
    user = run.settings.models.user
    variants, dropped = await draw_variants(
        run.workspace.definition(env_id),
        run.read(TASKS, env_id),
        run.settings,
        catalog(run),
        run.models.get(user) if user else None,
        _sampled_under_earlier_rules(run, env_id),
    )
    return [*variants, *dropped]


def _families(env_id: str, cases: list[Case], weights: dict[Family, float]) -> list[dict[str, Any]]:
    chosen: Counter[Family] = Counter()
    possible: set[Family] = set()
    for case in cases:
        if (strike := case.variant.strike) and strike.family:
            options = {
                each.family
                for each in possible_strikes(case.definition, case.task, [strike.kind])
                if each.family
            }
            possible |= options | {strike.family}
            # A family that was the only way to get its kind was not a choice.
            chosen[strike.family] += len(options) > 1
    whole = sum(weights[family] for family in possible)
    return [
        {
            "id": f"{env_id}/{family}",
            "note": f"{count} of {len(cases)} variants",
            "balanced": count <= FAMILY_TOLERANCE * (1 + len(cases) * weights[family] / whole),
        }
        for family, count in chosen.items()
    ]


async def facts(run: StageRun, env_id: str) -> Facts:
    cases = [case for case in run.cases(env_id) if case.variant.condition != "clean"]
    rows = []
    for case in cases:
        reason = await unfairness(case)
        apart = case.variant.wordings == wording_pool(case.task)
        rows.append(
            {
                "id": case.variant.id,
                "note": reason,
                "fair": reason is None,
                "wordings_kept_apart": apart,
            }
        )
    loud = [case for case in cases if case.variant.condition == "faults"]
    families = _families(env_id, loud, catalog(run).weights(run.settings.faults.families))
    # Quiet kinds have no family.
    return {
        "variants": rows,
        "families": families or [{"id": env_id, "balanced": True}] * bool(cases),
    }
