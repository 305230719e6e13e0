"""Starts a command so that it cannot outlive this process."""

import os
import sys
from pathlib import Path

SUPERVISOR = [sys.executable, "-I", "-S", str(Path(__file__).with_name("supervisor.py"))]


def supervised(*command: str) -> list[str]:
    """Return the command wrapped so that its process group ends when it or this process ends.

    The caller must start it in a new process group. On Windows the command is returned as it is.
    """
    return [*SUPERVISOR, str(os.getpid()), *command] if os.name == "posix" else [*command]
