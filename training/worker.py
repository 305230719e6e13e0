"""One training process. `launch` starts it in the workspace, with STAGE HOST PID."""

import socket
import sys
from pathlib import Path

from reflex_factory.processes import collect_seldom, exit_with
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.workspace.paths import Workspace


def train(workspace: Workspace, stage: str) -> None:
    import torch.distributed

    from reflex_factory.training.fitting import Job

    settings = workspace.settings
    job = Job(
        workspace.training_folder(stage),
        settings.seed,
        settings.launch.save_minutes,
        settings.models.policy.extra_body,
    )
    if stage == "resft":
        from reflex_factory.training.resft import train_resft

        train_resft(settings.resft, job)
    else:
        from reflex_factory.training.lessons import gather_lessons
        from reflex_factory.training.orpo import train_orpo

        train_orpo(workspace.checkpoint("resft"), gather_lessons(workspace), settings.orpo, job)
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


def main() -> None:
    stage, host, pid = sys.argv[1:]
    collect_seldom()
    # Otherwise the next run would find a second writer in its folder.
    if host == socket.gethostname():
        exit_with(int(pid))
    try:
        train(Workspace(Path.cwd()), stage)
    except (FactoryError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(1)


if __name__ == "__main__":
    main()
