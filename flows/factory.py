"""The whole factory, and re-mining, as flows. Both go through DVC, so that dvc.lock stays true."""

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
def _our_turn(workspace: Workspace) -> Iterator[None]:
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
    """Not for stages that are up to date: a teammate who only pulled them may have no key."""
    due, with_check = [], []
    for stage in stages_through(last):
        stage.require_weights(workspace.settings)
        roles = stage.roles(workspace.settings).values()
        remote = any(each and not each.embedded for each in roles)
        checked = remote or stage.weights(workspace.settings)
        if checked and workspace.changed_inputs(stage.name, stage.stamp(workspace)) != []:
            with_check += [stage.name] * (type(stage).check_weights is not Stage.check_weights)
            due += [stage] * remote
    if with_check:
        check_weights_of(with_check, workspace.root)
    async with local_accounts(workspace) as accounts, models_of(workspace, accounts) as models:
        await check_roles(models, workspace.settings, due)


def _repro(workspace: Workspace, stage: str | None, *, check_models: bool = False) -> None:
    url = str(get_current_settings().api.url)
    command = [sys.executable, "-m", "dvc", "repro", *([stage] if stage else [])]
    with warming(workspace, stage, url):
        # While that process is busy with its imports.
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
def _reported(workspace: Workspace) -> Iterator[None]:
    """Also for a run that fails."""
    # Not the history's length: `status` may have found a change already.
    known = (workspace.made_from("corpus") or {}).get("revisions", 0)
    try:
        yield
    finally:
        changes = workspace.history().since(known)
        if rows := [
            {"environment": env_id, "change": str(each)}
            for env_id in changes
            for each in changes[env_id]
        ]:
            create_table_artifact(
                rows, key="tool-changes", description="How the tools have changed"
            )
        create_table_artifact(
            [dict(read_spent(workspace.spent))], key="spent", description="What this run spent"
        )


@flow(name="factory")
def factory(root: Path, stage: str | None = None) -> None:
    """Brings every stage up to date."""
    workspace = Workspace(root)
    with _our_turn(workspace), _reported(workspace):
        _repro(workspace, stage, check_models=True)


@flow(name="remine")
def remine(root: Path, train: bool | None = None) -> None:
    """Looks at the tools, mines again what a change broke, and scores the last checkpoint on it.

    `train` defaults to schedules.remine_trains.
    """
    workspace = Workspace(root)
    with _our_turn(workspace), _reported(workspace):
        _repro(workspace, "probe")
        trains = workspace.settings.schedules.remine_trains if train is None else train
        # The last stage to run tells whether a change is still waiting to be dealt with.
        last = "evaluate" if trains and workspace.made_from("evaluate") else "recheck"
        if workspace.changed_since(last) or workspace.changed_since("corpus"):
            _repro(workspace, None if trains else "recheck")
