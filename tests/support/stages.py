"""Runs the data stages in this process, with no DVC and no Prefect server."""

from reflex_factory.schemas.settings import Settings
from reflex_factory.tasks import environments, shards
from reflex_factory.tasks.stage_run import running
from reflex_factory.workspace.create import create_workspace, render_params
from reflex_factory.workspace.idle import publish_if_idle
from reflex_factory.workspace.paths import Workspace
from reflex_factory.workspace.probe import probe
from tests.support.cases import wait


def small_workspace(root, endpoint, only, **sections):
    role = {"name": "openai/timid", "api_base": endpoint.url, "retries": 0, "price": [1, 2]}
    settings = {
        "models": {"pool": [role], "policy": role},
        "environments": {"only": only, "held_out": [], "tasks": 16, "max_calls": 10},
        "pair": {"min_tasks": 2},
    }
    create_workspace(root, Settings.model_validate(settings | sections))
    return root


def edit_settings(root, change):
    settings = Workspace(root).settings.model_dump()
    change(settings)
    (root / "params.yaml").write_text(render_params(Settings.model_validate(settings)))


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def closing(workspace):
    for env_id in workspace.folders:
        workspace.close(env_id)


def probed(root):
    workspace = Workspace(root)
    workspace.spent.unlink(missing_ok=True)
    revision = wait(probe(workspace))
    closing(workspace)
    return {env_id: [*map(str, changes)] for env_id, changes in revision.items()}


async def _stage(root, stage):
    async with running(root, stage) as run:
        try:
            if stage == "environments":
                await environments.mend_plans(run)
            wanted = shards.fingerprints(run)
            for env_id in shards.stage_fresh_shards(run, wanted):
                await shards.write_shards(run, env_id, wanted[env_id])
            await shards.check_staged(run)
            run.publish(shards.shard_metrics(run))
        finally:
            closing(run.workspace)


def run_stages(root, last="corpus"):
    probed(root)
    publish_if_idle(Workspace(root), "logs")
    stages = list(shards.SHARD_STAGES)
    for stage in stages[: stages.index(last) + 1]:
        wait(_stage(root, stage))
    return Workspace(root)
