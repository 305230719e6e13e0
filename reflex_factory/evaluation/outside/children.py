"""Runs a child process with its output in a log, and then ends every process that it started."""

import asyncio
import os
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

LOG_TAIL_BYTES = 8192


async def run_logged(
    command: Sequence[str | Path], variables: Mapping[str, str], cwd: Path, log: Path
) -> int:
    """Run a command to its end, and return its exit status.

    The child's standard input stays open for as long as we live, so it can tell if we die.
    """
    with log.open("ab") as sink:
        child = await asyncio.create_subprocess_exec(
            *command,
            env=variables,
            cwd=cwd,
            stdin=asyncio.subprocess.PIPE,
            stdout=sink,
            stderr=sink,
            start_new_session=True,
        )
    # `wait` also waits for the pipe, which a grandchild can hold open.
    try:
        while child.returncode is None:
            await asyncio.sleep(0.05)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        status = await child.wait()
    return status


def last_line(log: Path) -> str:
    """Return the last line of a log, shortened to fit in an error message."""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - LOG_TAIL_BYTES))
        lines = file.read().decode(errors="replace").strip().splitlines()
    return lines[-1].strip()[:300] if lines else "it printed nothing"
