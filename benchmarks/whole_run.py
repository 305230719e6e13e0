"""Time and peak memory of `demo` and of a default `run`, with the real models.

    python -m benchmarks.whole_run [FOLDER]

The models must have been downloaded. The workspaces are kept if a folder is named.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.support.figures import at_most
from benchmarks.support.watching import watched
from tests.support.command import run_command


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    seconds, gigabytes = watched("demo", cwd=folder)
    at_most("first rows and a report", seconds, 180, " s", f"{gigabytes:.1f} GB")
    run_command("init", "default", cwd=folder)
    seconds, gigabytes = watched("run", cwd=folder / "default")
    at_most("a default run", seconds / 60, 30, " minutes")
    at_most("its peak memory", gigabytes, 4, " GB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
