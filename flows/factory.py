"""The whole factory as one flow. It goes through DVC, so that dvc.lock stays true."""

import os
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

import psutil
from prefect import flow
from prefect.settings import get_current_settings

from reflex_factory.schemas.errors import FactoryError

GRACE_SECONDS = 5


def _stop(dvc_pid: int) -> None:
    """Ends DVC and its stage, which would otherwise go on paying for calls.

    Ctrl-C has reached them too, and they get a moment to act on it. Stages are safe to kill.
    """
    with suppress(psutil.NoSuchProcess):
        dvc = psutil.Process(dvc_pid)
        _, alive = psutil.wait_procs([*dvc.children(recursive=True), dvc], GRACE_SECONDS)
        for process in alive:
            with suppress(psutil.NoSuchProcess):
                process.kill()


@flow(name="factory")
def factory(root: Path, stage: str | None = None) -> None:
    # The stages must find this installation's command, also when its environment is not active.
    environment = os.environ | {
        "PATH": os.pathsep.join(
            [sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)]
        ),
        "PREFECT_API_URL": str(get_current_settings().api.url),
    }
    command = [sys.executable, "-m", "dvc", "repro", *([stage] if stage else [])]
    with subprocess.Popen(command, cwd=root, env=environment) as dvc:
        try:
            dvc.wait()
        except BaseException:
            _stop(dvc.pid)
            raise
    if dvc.returncode:
        raise FactoryError("The run stopped; the cause is above. The next run goes on from there.")
