"""Runs the data stages in this process, with no DVC and no Prefect server."""

from functools import partial

from reflex_factory.schemas.settings import Settings
from reflex_factory.tasks import environments, shards
from reflex_factory.tasks.stage_run import running
from reflex_factory.workspace.create import create_workspace, render_params
from reflex_factory.workspace.idle import publish_if_idle
from reflex_factory.workspace.paths import Workspace
from reflex_factory.workspace.probe import probe
from tests.support.cases import wait

DATA_STAGES = ["probe", *shards.SHARD_STAGES]


def small_workspace(root, endpoint, only, role=None, **sections):
    timid = {"name": "openai/timid", "api_base": endpoint.url, "retries": 0, "price": [1, 2]}
    role = timid | (role or {})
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


async def _build(run, wanted):
    for env_id, fingerprint in wanted.items():
        await shards.write_shards(run, env_id, fingerprint)


async def _stage(root, stage):
    async with running(root, stage) as run:
        try:
            if stage == "environments":
                await environments.mend_plans(run)
            wanted = shards.fingerprints(run)
            stale = {env_id: wanted[env_id] for env_id in shards.stage_fresh_shards(run, wanted)}
            await shards.build_whole(run, stale, partial(_build, run))
            met = await shards.check_staged(run)
            run.publish(shards.shard_metrics(run) | {"expectations_met": met})
        finally:
            closing(run.workspace)


def run_stage(root, stage):
    if stage == "probe":
        probed(root)
        publish_if_idle(Workspace(root), "logs")
    else:
        wait(_stage(root, stage))


def run_stages(root, last="corpus"):
    for stage in DATA_STAGES[: DATA_STAGES.index(last) + 1]:
        run_stage(root, stage)
    return Workspace(root)


def stored(root):
    """Every file that DVC would version, hidden ones too."""
    files = (path for name in ("data", "metrics") for path in (root / name).rglob("*"))
    return {str(path.relative_to(root)): path.read_bytes() for path in files if path.is_file()}
