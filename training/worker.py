"""Runs one training process. `launch` starts it in the workspace, with STAGE HOST PID."""

import errno
import os
import shutil
import signal
import socket
import sys
from importlib import import_module
from pathlib import Path

from reflex_factory.models.memory import keep_freed_memory
from reflex_factory.runtime.processes import collect_seldom, exit_with
from reflex_factory.runtime.warm import hand_over
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.text import shown
from reflex_factory.training.launch import WORKER
from reflex_factory.workspace.paths import Workspace

LEAST_FREE_BYTES = 1 << 20


def train(workspace: Workspace, stage: str) -> None:
    """Train the stage named `stage`, "resft" or "orpo", in this process."""
    import torch.distributed

    from reflex_factory.training.fitting import Job

    settings = workspace.settings
    job = Job(
        workspace.training_folder(stage),
        settings.seed,
        settings.launch.save_minutes,
        settings.models.policy.extra_body,
    )
    import_module(f"{__package__}.{stage}").train(workspace, job)
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


def _train_or_explain(workspace: Workspace, stage: str) -> None:
    """Train, and report a full disk in plain words."""
    try:
        train(workspace, stage)
    except Exception as error:
        # The writers of weights raise errors of their own, and torch's does not name the cause.
        folder = workspace.training_folder(stage)
        no_room = folder.is_dir() and shutil.disk_usage(folder).free < LEAST_FREE_BYTES
        if no_room or os.strerror(errno.ENOSPC) in str(error):
            raise FactoryError(
                f"The disk of {shown(folder)} is full. Free some space, and run again."
            ) from error
        raise


def main() -> None:
    """Train as the command line says. On the launcher's machine, exit if the launcher dies."""
    stage, host, pid = sys.argv[1:]
    # Otherwise the next run would find a second writer in its folder.
    if host == socket.gethostname():
        exit_with(int(pid))
    if (status := hand_over(f"{WORKER}:main")) is not None:
        if status < 0:
            signal.raise_signal(signal.SIGKILL)
        sys.exit(status)
    collect_seldom()
    keep_freed_memory()
    try:
        _train_or_explain(Workspace(Path.cwd()), stage)
    except (FactoryError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(1)


if __name__ == "__main__":
    main()
