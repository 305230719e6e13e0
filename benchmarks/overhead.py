"""What the commands cost when there is next to no work: one small environment, a tiny model."""

import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.support.figures import at_most
from benchmarks.support.server import scripted_server
from benchmarks.support.watching import watched
from benchmarks.support.workspaces import graded_pool, workspace_of
from tests.support.command import run_command
from tests.support.tiny import save_tiny_model

LITTLE = {
    "environments": {"tasks": 12, "splits": {"sft": 0.4, "rl": 0.2, "dev": 0.1, "test": 0.3}},
    "faults": {"variants": 1},
    "pair": {"min_tasks": 1},
    "orpo": {"steps": 1, "group_size": 2, "batch_size": 2, "tasks_per_step": 1, "max_tokens": 2},
    "evaluate": {"episodes": 2, "conditions": ["clean", "faults"], "max_tokens": 2},
}


def seconds(*arguments: str, cwd: Path, program: str = "reflex-factory") -> float:
    started = time.monotonic()
    run_command(*arguments, cwd=cwd, program=program)
    return time.monotonic() - started


def main() -> None:
    at_most("--help", median(seconds("--help", cwd=Path.cwd()) for _ in range(5)), 0.5, " s")
    with scripted_server() as server, tempfile.TemporaryDirectory() as weights:
        resft = {"model": str(save_tiny_model(Path(weights))), "epochs": 1}
        with workspace_of(1, graded_pool(server.url, 1), resft=resft, **LITTLE) as root:
            at_most("all stages under `run`", watched("run", cwd=root)[0], 16, " s")
            idle = median(seconds("repro", cwd=root, program="dvc") for _ in range(3))
            at_most("`dvc repro` with nothing to do", idle, 10, " s")


if __name__ == "__main__":
    main()
