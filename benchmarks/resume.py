"""Whether a run with the real embedded model gives the same data if it is killed and resumed.

    python -m benchmarks.resume [FOLDER]

The `quick` profile runs through `corpus` twice. The second run gets kill -9 whenever it has cached
another quarter of the first one's replies. Every table is then compared, record by record.
"""

import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.support.figures import at_most
from benchmarks.support.watching import watched
from reflex_factory.store.hashing import digest
from reflex_factory.workspace.paths import Workspace
from tests.support.command import run_command, start_command

KILLS = 3


def cached_replies(root: Path) -> int:
    try:
        with closing(sqlite3.connect(f"file:{Workspace(root).replies}?mode=ro", uri=True)) as db:
            return int(db.execute("SELECT count(*) FROM replies_v1").fetchone()[0])
    except sqlite3.OperationalError:  # The run has not made it yet.
        return 0


def kill_after(replies: int, root: Path) -> None:
    with start_command("run", "corpus", cwd=root, output=subprocess.DEVNULL) as run:
        while cached_replies(root) < replies:
            if run.poll() is not None:
                sys.exit("The run ended before it could be killed.")
            time.sleep(0.2)
        os.killpg(run.pid, signal.SIGKILL)
    done = [each.stem for each in root.glob("metrics/*.json")]
    print(f"killed at {cached_replies(root)} replies, with {', '.join(sorted(done))} done")


def records(root: Path) -> set[tuple[Path, int, str]]:
    return {
        (shard.relative_to(root), position, digest(record))
        for shard in root.glob("data/**/*.parquet")
        for position, record in enumerate(pq.read_table(shard).to_pylist())
    }


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    whole, killed = folder / "whole", folder / "killed"
    for root in (whole, killed):
        run_command("init", root.name, "--profile", "quick", cwd=folder)
    watched("run", "corpus", cwd=whole)
    for kill in range(1, KILLS + 1):
        kill_after(cached_replies(whole) * kill // (KILLS + 1), killed)
    run_command("run", "corpus", cwd=killed)
    expected = records(whole)
    differing = {place[:2] for place in expected ^ records(killed)}
    at_most("records that differ", len(differing), 0, "", f"of {len(expected)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
