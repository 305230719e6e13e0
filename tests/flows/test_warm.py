"""Commands that hand themselves over to forks of the warm process."""

import os
import signal
import subprocess
import sys

import pytest

from reflex_factory.runtime.warm import warm_process

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has a warm process.")
COMMAND = """
import os, signal, subprocess, sys
from reflex_factory.runtime.warm import hand_over

preloaded = []

def preload():
    preloaded.append(True)

def main():
    if (status := hand_over("command:main")) is not None:
        return print(sys.argv[1], "ended with", status)
    print(sys.argv[1], "is warm" if preloaded else "is cold", flush=True)
    if sys.argv[1] == "inner":
        signal.raise_signal(signal.SIGKILL)
    subprocess.run([sys.executable, "-m", "command", "inner"])
    sys.exit(3)

if __name__ == "__main__":
    main()
"""


def test_a_fork_can_start_another_and_each_command_learns_how_its_fork_ended(tmp_path):
    (tmp_path / "command.py").write_text(COMMAND)
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}

    def printed(variables):
        command = [sys.executable, "-m", "command", "outer"]
        ran = subprocess.run(
            command, env=environment | variables, capture_output=True, text=True, timeout=120
        )
        return ran.stdout.splitlines()

    with warm_process(environment, ["command:preload"]) as found:
        assert printed(found) == [
            "outer is warm",
            "inner is warm",
            f"inner ended with {-signal.SIGKILL}",
            "outer ended with 3",
        ]
    assert printed(found) == ["outer is cold", "inner is cold"]


def test_later_preloads_wait_for_no_command(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    (tmp_path / "steps.py").write_text(f"first = list\nlater = lambda: open({str(pipe)!r}, 'w')\n")
    with warm_process(os.environ | {"PYTHONPATH": str(tmp_path)}, ["steps:first", "steps:later"]):
        # Opening a pipe blocks until its other end is opened.
        subprocess.run(["cat", pipe], check=True, timeout=120)
