"""The corpus stage: the deduplicated training set, free of skills and of evaluation tasks."""

from collections.abc import Sequence
from typing import Any

from reflex_factory.reflection.corpus import conversation_key, filter_rows, trained_turns
from reflex_factory.reflection.leaks import SkillLeaks
from reflex_factory.schemas.records import Stored
from reflex_factory.store.tables import CORPUS, ROWS, SKILLS, Table
from reflex_factory.tasks.gate import Facts
from reflex_factory.tasks.stage_run import StageRun
from reflex_factory.tasks.synthesize import row_facts

READS: list[Table[Any]] = [ROWS, SKILLS]


async def build(run: StageRun, env_id: str) -> Sequence[Stored]:
    kept, dropped = filter_rows(
        run.read(ROWS, env_id), run.read(SKILLS, env_id), run.evaluation_tasks
    )
    return [*kept, *dropped]


async def facts(run: StageRun, env_id: str) -> Facts:
    cases = run.cases(env_id)
    leaks = SkillLeaks(run.read(SKILLS, env_id))
    first: dict[str, str] = {}
    rows = []
    for row in run.read(CORPUS, env_id):
        leak, repeated = leaks.find(row), run.evaluation_tasks.repeated_in(row)
        found = await row_facts(cases, row)
        rows.append(
            found
            | {
                "id": row.id,
                "note": leak or repeated or found["note"],
                "free_of_skill": leak is None,
                "apart_from_evaluation": repeated is None,
                "first_of_its_kind": first.setdefault(conversation_key(row), row.id) == row.id,
                "trained_turns": trained_turns(row),
            }
        )
    return {"rows": rows}
