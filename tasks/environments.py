"""The environments stage: admitted tasks and their splits."""

from collections.abc import Sequence
from typing import Any

from reflex_factory.drift.contracts import take_contract
from reflex_factory.drift.replanning import new_plans
from reflex_factory.envs.admission import admission_failure, admit_tasks
from reflex_factory.envs.migrations import read_migrations, write_migrations
from reflex_factory.schemas.errors import FactoryError, ModelUnavailableError
from reflex_factory.schemas.records import CAUSES, Dropped, Retired, Stored
from reflex_factory.store.atomic import write_json
from reflex_factory.store.tables import TASKS, Table
from reflex_factory.tasks.gate import Facts
from reflex_factory.tasks.stage_run import StageRun
from reflex_factory.workspace.probe import probe

READS: list[Table[Any]] = []


async def build(run: StageRun, env_id: str) -> Sequence[Stored]:
    admitted, rejected = await admit_tasks(
        run.workspace.definition(env_id), run.settings.environments
    )
    still, refusals = {task.id for task in admitted}, {each.id: each for each in rejected}
    retired = [
        Retired(id=old.id, env_id=env_id, reason=why.reason, detail=why.detail)
        if (why := refusals.get(old.id))
        else Retired(id=old.id, env_id=env_id, reason="no longer called for")
        for old in run.earlier(TASKS, env_id)
        if old.id not in still
    ]
    return [*admitted, *rejected, *retired]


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
    await probe(workspace)
    rejected = [each for each in built.values() if isinstance(each, Dropped)]
    if any(each.reason in CAUSES for each in rejected):
        run.retry_next_run()
    return rejected


async def mend_plans(run: StageRun) -> None:
    """Has the builder propose plans for the tasks that a change of tools has broken."""
    workspace, builder = run.workspace, run.settings.models.builder
    if builder is None:
        return
    for env_id in workspace.changed_since("environments"):
        folder = workspace.folders[env_id]
        try:
            plans = await new_plans(
                workspace.definition(env_id), run.earlier(TASKS, env_id), run.models.get(builder)
            )
        except ModelUnavailableError as error:
            raise FactoryError(
                f"No reply from {error}\nIt mends the plans of {env_id}. Run again when it is "
                "up, or unset models.builder."
            ) from error
        if plans:
            known = read_migrations(folder)
            write_migrations(folder, known.model_copy(update={"plans": known.plans | plans}))
            contract = await take_contract(
                workspace.definition(env_id), run.settings.environments.tasks, None
            )
            write_json(workspace.contracts / f"{env_id}.json", contract)
