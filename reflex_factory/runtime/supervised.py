"""Starts a command so that it cannot outlive this process."""

import os
import sys
from pathlib import Path

SUPERVISOR = [sys.executable, "-I", "-S", str(Path(__file__).with_name("supervisor.py"))]


def supervised(*command: str) -> list[str]:
    """A command whose whole process group ends when it does, or when this process does."""
    return [*SUPERVISOR, str(os.getpid()), *command] if os.name == "posix" else [*command]
