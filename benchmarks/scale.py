"""Time, memory and disk of the data stages at the paper's shape, against a scripted endpoint.

Usage: python -m benchmarks.scale [ENVIRONMENTS ...]. The default is a tenth of 557, and then all.
Each has 60 tasks. Nine models run half of them, clean and with a fault: 540 episodes.
"""

import re
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.support.figures import at_most
from benchmarks.support.server import scripted_server
from benchmarks.support.workspaces import graded_pool, workspace_of
from tests.support.command import start_command

SHAPE = {
    "environments": {"splits": {"sft": 0.5, "rl": 0.3, "dev": 0.1, "test": 0.1}},
    "faults": {"variants": 1},
}


class Peak(threading.Thread):
    """Of a process and its descendants, with the pages that they share counted once."""

    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self._root = psutil.Process(pid)
        self.gigabytes = 0.0

    def run(self) -> None:
        while self._root.is_running():
            with suppress(psutil.Error):
                tree = [self._root, *self._root.children(recursive=True)]
                held = sum(each.memory_full_info().pss for each in tree)
                self.gigabytes = max(self.gigabytes, held / 1e9)
            time.sleep(2)


def megabytes(folder: Path) -> float:
    return sum(each.stat().st_size for each in folder.rglob("*") if each.is_file()) / 1e6


def run(environments: int) -> float:
    with (
        scripted_server() as server,
        workspace_of(environments, graded_pool(server.url), **SHAPE) as root,
        start_command("run", "corpus", cwd=root, errors=subprocess.STDOUT) as command,
    ):
        (peak := Peak(command.pid)).start()
        started = time.monotonic()
        for line in command.stdout:
            if not re.match(r"\s*$|>|Updating|Generating|.*episode/s", line):
                now = f"{time.monotonic() - started:6.0f} s {peak.gigabytes:.2f} GB"
                print(f"{now}  {line.strip()}", flush=True)
        if command.wait():
            sys.exit("The run failed.")
        seconds = time.monotonic() - started
        disk = {name: megabytes(root / name) for name in ("data", ".dvc", ".reflex")}
    detail = f"{seconds:.0f} s; " + ", ".join(f"{name} {mb:.0f} MB" for name, mb in disk.items())
    at_most(f"memory, {environments} environments", peak.gigabytes, 2, " GB", detail)
    return seconds


def main(sizes: list[int]) -> None:
    each = [run(size) / size for size in sizes]
    if sizes[1:]:
        at_most("time for each environment, largest by smallest", each[-1] / each[0], 1.2, "x")


if __name__ == "__main__":
    main([int(each) for each in sys.argv[1:]] or [56, 557])
