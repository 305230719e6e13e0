"""The faults stage: noise variants for every task."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from reflex_factory.episodes.case import Case
from reflex_factory.episodes.variants import (
    draw_variants,
    possible_strikes,
    unfairness,
    wording_pool,
)
from reflex_factory.faults.catalog import family_weights
from reflex_factory.schemas.messages import Family
from reflex_factory.schemas.records import Stored
from reflex_factory.schemas.settings import FaultSettings
from reflex_factory.store.tables import TASKS, Table
from reflex_factory.tasks.gate import Facts
from reflex_factory.tasks.stage_run import StageRun

READS: list[Table[Any]] = [TASKS]
# Kinds are balanced first, so a family may be drawn this many times its share, plus a few.
FAMILY_TOLERANCE = 3


async def build(run: StageRun, env_id: str) -> Sequence[Stored]:
    variants, dropped = await draw_variants(
        run.workspace.definition(env_id), run.read(TASKS, env_id), run.settings
    )
    return [*variants, *dropped]


def _families(env_id: str, cases: list[Case], settings: FaultSettings) -> list[dict[str, Any]]:
    chosen: Counter[Family] = Counter()
    possible: set[Family] = set()
    for case in cases:
        if strike := case.variant.strike:
            options = {
                each.family
                for each in possible_strikes(case.definition, case.task)
                if each.kind == strike.kind
            }
            possible |= options | {strike.family}
            # A family that was the only way to get its kind was not a choice.
            chosen[strike.family] += len(options) > 1
    weights = family_weights(settings.families)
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
    cases = [case for case in run.cases(env_id) if case.variant.strike]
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
    return {"variants": rows, "families": _families(env_id, cases, run.settings.faults)}
