"""The synthesize stage: verified SR, KR and UR rows, and the policy's own runs."""

from collections.abc import Sequence
from typing import Any

from reflex_factory.episodes.case_set import CaseSet
from reflex_factory.reflection.habits import bad_habit
from reflex_factory.reflection.synthesis import Synthesizer
from reflex_factory.schemas.records import CAUSES, Row, Stored
from reflex_factory.store.hashing import digest
from reflex_factory.store.reuse import Reuse
from reflex_factory.store.tables import (
    FALLBACKS,
    PAIRS,
    ROWS,
    SKILLS,
    TASKS,
    TRAJECTORIES,
    VARIANTS,
    Table,
    dropped_by,
)
from reflex_factory.tasks.gate import Facts
from reflex_factory.tasks.stage_run import StageRun

READS: list[Table[Any]] = [TASKS, VARIANTS, TRAJECTORIES, PAIRS, FALLBACKS, SKILLS]


async def build(run: StageRun, env_id: str) -> Sequence[Stored]:
    roles = run.settings.models
    synthesizer = Synthesizer(
        skills=run.read(SKILLS, env_id),
        definition=run.workspace.definition(env_id),
        policy=run.models.get(roles.policy),
        user=run.models.get(roles.user) if roles.user else None,
        placement=run.settings.mine.placement,
        settings=run.settings.synthesize,
        basis=digest(
            run.basis("policy", "user", "placement", "reader"),
            run.settings.synthesize.attempts,
            run.settings.synthesize.corrections,
        ),
        earlier=Reuse(run.earlier(ROWS, env_id), run.earlier(dropped_by("synthesize"), env_id)),
    )
    written = await synthesizer.rows(
        run.cases(env_id).split("sft"), run.evidence(env_id), run.read(TRAJECTORIES, env_id)
    )
    return [*written, *synthesizer.earlier.retired()]


async def row_facts(cases: CaseSet, row: Row) -> dict[str, Any]:
    passes = await cases.replays_to_pass(row)
    habit = await bad_habit(cases[row.variant_id], row.messages) if passes else None
    return {"replays_to_pass": passes, "teaches_right": habit is None, "note": habit}


async def facts(run: StageRun, env_id: str) -> Facts:
    cases = run.cases(env_id)
    rows = [
        {
            "id": row.id,
            **await row_facts(cases, row),
            "written_by_policy": row.model == run.settings.models.policy.name,
        }
        for row in run.read(ROWS, env_id)
    ]
    attempts = [{"id": row["id"], "kept": True, "excluded": False} for row in rows] + [
        {"id": each.id, "note": each.detail, "kept": False, "excluded": each.reason in CAUSES}
        for each in run.read(dropped_by("synthesize"), env_id)
    ]
    return {"rows": rows, "attempts": attempts}
