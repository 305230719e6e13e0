"""The whole factory as one flow. It goes through DVC, so that dvc.lock stays true."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from prefect import flow
from prefect.settings import get_current_settings

from reflex_factory.processes import stop_tree
from reflex_factory.schemas.errors import FactoryError

GRACE_SECONDS = 5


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
            # DVC and its stage would go on paying for calls. Stages are safe to kill.
            stop_tree(dvc.pid, GRACE_SECONDS)
            raise
    if dvc.returncode:
        raise FactoryError("The run stopped; the cause is above. The next run goes on from there.")
