"""The environments stage: admitted tasks and their splits."""

from collections.abc import Sequence
from typing import Any

from reflex_factory.envs.admission import admission_failure, admit_tasks
from reflex_factory.schemas.records import Stored
from reflex_factory.store.tables import TASKS, Table
from reflex_factory.tasks.gate import Facts
from reflex_factory.tasks.stage_run import StageRun

READS: list[Table[Any]] = []


async def build(run: StageRun, env_id: str) -> Sequence[Stored]:
    admitted, rejected = await admit_tasks(
        run.workspace.definition(env_id), run.settings.environments
    )
    return [*admitted, *rejected]


async def facts(run: StageRun, env_id: str) -> Facts:
    held_out = env_id in run.settings.environments.held_out
    rows = []
    for task in run.read(TASKS, env_id):
        failure = await admission_failure(run.workspace.definition(env_id), task)
        rows.append(
            {
                "id": task.id,
                "note": failure,
                "admissible": failure is None,
                "held_out_kept_apart": not held_out or task.split in ("dev", "test"),
            }
        )
    return {"tasks": rows, "environments": [{"id": env_id, "tasks": len(rows)}]}
