"""Time, memory and disk of the data stages at the paper's shape, against a scripted endpoint.

Usage: python -m benchmarks.scale [ENVIRONMENTS ...]. The default is a tenth of 557, and then all.
Each has 60 tasks. Nine models run half of them, clean and with a fault: 540 episodes.
"""

import sys
from pathlib import Path

from benchmarks.support.figures import at_most
from benchmarks.support.server import scripted_server
from benchmarks.support.watching import watched
from benchmarks.support.workspaces import graded_pool, workspace_of

SPLITS = {"sft": 0.5, "rl": 0.3, "dev": 0.1, "test": 0.1}


def megabytes(folder: Path) -> float:
    return sum(each.stat().st_size for each in folder.rglob("*") if each.is_file()) / 1e6


def run(environments: int, source: Path | None, max_calls: int) -> float:
    shape = {"environments": {"splits": SPLITS, "max_calls": max_calls}, "faults": {"variants": 1}}
    with (
        scripted_server(0, *filter(None, [source])) as server,
        workspace_of(environments, graded_pool(server.url), source, **shape) as root,
    ):
        seconds, gigabytes = watched("run", "corpus", cwd=root)
        disk = {name: megabytes(root / name) for name in ("data", ".dvc", ".reflex")}
    detail = f"{seconds:.0f} s; " + ", ".join(f"{name} {mb:.0f} MB" for name, mb in disk.items())
    at_most(f"memory, {environments} environments", gigabytes, 2, " GB", detail)
    return seconds


def compare(sizes: list[int], source: Path | None = None, max_calls: int = 6) -> None:
    each = [run(size, source, max_calls) / size for size in sizes]
    if sizes[1:]:
        at_most("time for each environment, largest by smallest", each[-1] / each[0], 1.2, "x")


if __name__ == "__main__":
    compare([int(each) for each in sys.argv[1:]] or [56, 557])
