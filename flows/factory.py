"""Defines the flows `factory` and `remine`. Both go through DVC, so that dvc.lock stays true."""

import asyncio
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from prefect import flow
from prefect.artifacts import create_table_artifact
from prefect.runtime import flow_run
from prefect.settings import get_current_settings

from reflex_factory.flows import OWNER, PARENT
from reflex_factory.flows.warming import stage_variables, warming
from reflex_factory.flows.weight_check import check_weights_of
from reflex_factory.models.ledger import read_spent
from reflex_factory.runtime.processes import stop_tree
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.tasks.pipeline import stages_through
from reflex_factory.tasks.roles import check_roles
from reflex_factory.tasks.stage import Stage
from reflex_factory.tasks.stage_run import local_accounts, models_of
from reflex_factory.workspace.dvc_files import guarded_dvc_files
from reflex_factory.workspace.paths import Workspace

GRACE_SECONDS = 5


@contextmanager
def _sole_run(workspace: Workspace) -> Iterator[None]:
    """Hold the workspace's run lock, after waiting for any other run, and reset what was spent."""
    workspace.scratch.mkdir(exist_ok=True)
    lock = FileLock(workspace.scratch / "run.lock")
    try:
        held = lock.acquire(timeout=0)
    except Timeout:
        print(
            "Another run is using this workspace. This one waits for it.",
            file=sys.stderr,
            flush=True,
        )
        held = lock.acquire()
    with held:
        # Every run starts with a whole budget.
        workspace.spent.unlink(missing_ok=True)
        with guarded_dvc_files(workspace.root, workspace.scratch):
            yield


async def _check_models(workspace: Workspace, last: str | None) -> None:
    """Check the models and weights of the stale stages up to `last`, before any of them runs.

    Stages that are up to date are skipped, since a teammate who only pulled them may have no key.
    """
    calling_endpoints, checking_weights = [], []
    for stage in stages_through(last):
        stage.require_weights(workspace.settings)
        roles = stage.roles(workspace.settings).values()
        is_remote = any(role and not role.embedded for role in roles)
        if not (is_remote or stage.weights(workspace.settings)):
            continue
        # An empty list means up to date, and None that the stage has never run.
        if workspace.changed_inputs(stage.name, stage.stamp(workspace)) == []:
            continue
        if type(stage).check_weights is not Stage.check_weights:
            checking_weights.append(stage.name)
        if is_remote:
            calling_endpoints.append(stage)
    if checking_weights:
        check_weights_of(checking_weights, workspace.root)
    async with local_accounts(workspace) as accounts, models_of(workspace, accounts) as models:
        await check_roles(models, workspace.settings, calling_endpoints)


def _repro(workspace: Workspace, stage: str | None, *, check_models: bool = False) -> None:
    """Run `dvc repro` up to `stage`, with a fork server for the stages, and raise if it fails."""
    url = str(get_current_settings().api.url)
    command = [sys.executable, "-m", "dvc", "repro", *([stage] if stage else [])]
    with warming(workspace, stage, url):
        # The check runs here so that it overlaps with the imports of the fork server.
        if check_models:
            asyncio.run(_check_models(workspace, stage))
        environment = stage_variables(url) | {PARENT: str(flow_run.id), OWNER: str(os.getpid())}
        with subprocess.Popen(command, cwd=workspace.root, env=environment) as dvc:
            try:
                dvc.wait()
            except BaseException:
                # DVC and its stage would go on paying for calls. Stages are safe to kill.
                stop_tree(dvc.pid, GRACE_SECONDS)
                raise
    if dvc.returncode:
        raise FactoryError("The run stopped; the cause is above. The next run goes on from there.")


@contextmanager
def _publishing_summary(workspace: Workspace) -> Iterator[None]:
    """Publish the tools' changes and the run's spending to the Prefect UI, even if it fails."""
    # Changes count from the last corpus, since `status` may have recorded one before this run.
    known = (workspace.made_from("corpus") or {}).get("revisions", 0)
    try:
        yield
    finally:
        changes = workspace.history().since(known)
        if rows := [
            {"environment": env_id, "change": str(change)}
            for env_id in changes
            for change in changes[env_id]
        ]:
            create_table_artifact(
                rows, key="tool-changes", description="How the tools have changed"
            )
        create_table_artifact(
            [dict(read_spent(workspace.spent))], key="spent", description="What this run spent"
        )


@flow(name="factory")
def factory(root: Path, stage: str | None = None) -> None:
    """Bring every stage up to date, or only those up to `stage`."""
    workspace = Workspace(root)
    with _sole_run(workspace), _publishing_summary(workspace):
        _repro(workspace, stage, check_models=True)


@flow(name="remine")
def remine(root: Path, train: bool | None = None) -> None:
    """Probe the tools, mine again what a change broke, and score the last checkpoint on it.

    With `train` the whole pipeline runs after a change. It defaults to schedules.remine_trains.
    """
    workspace = Workspace(root)
    with _sole_run(workspace), _publishing_summary(workspace):
        _repro(workspace, "probe")
        trains = workspace.settings.schedules.remine_trains if train is None else train
        # The last stage to run tells whether a change is still waiting to be dealt with.
        last = "evaluate" if trains and workspace.made_from("evaluate") else "recheck"
        if workspace.changed_since(last) or workspace.changed_since("corpus"):
            _repro(workspace, None if trains else "recheck")
