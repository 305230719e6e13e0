"""The environments stage: admitted tasks and their splits."""

from collections.abc import Sequence
from typing import Any

from reflex_factory.envs.admission import admission_failure, admit_tasks
from reflex_factory.schemas.records import OUTAGE, Dropped, Stored
from reflex_factory.store.tables import TASKS, Table
from reflex_factory.tasks.gate import Facts
from reflex_factory.tasks.stage_run import StageRun
from reflex_factory.workspace.probe import probe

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


async def build_topics(run: StageRun) -> list[Dropped]:
    """Builds the topics that have no folder yet, and returns those that were rejected."""
    settings, workspace = run.settings, run.workspace
    root = workspace.root / "environments"
    topics = settings.environments.build
    missing = {name: text for name, text in topics.items() if not (root / name).exists()}
    if not missing or settings.models.builder is None:
        return []
    from reflex_factory.builder.build import build_environments
    from reflex_factory.builder.drafting import Topic

    built = await build_environments(
        run.models.get(settings.models.builder),
        {name: Topic(text, []) for name, text in missing.items()},
        root,
        settings.environments.tasks,
    )
    # Later stages depend on the new folders' contracts.
    vars(workspace).pop("folders", None)
    probe(workspace)
    rejected = [each for each in built.values() if isinstance(each, Dropped)]
    if any(each.reason == OUTAGE for each in rejected):
        run.retry_next_run()
    return rejected
