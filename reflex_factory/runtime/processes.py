"""Tunes the garbage collector of a process, and makes sure that no process is left running."""

import atexit
import gc
import os
import threading
import time
from contextlib import suppress

COLLECT_AFTER_OBJECTS = 50_000


def collect_seldom() -> None:
    """Make the garbage collector run less often, and skip its last pass at exit.

    Imports and episodes make millions of long-lived objects, which it would otherwise scan again
    and again.
    """
    gc.set_threshold(COLLECT_AFTER_OBJECTS)
    # The last collection, at exit, would take seconds.
    atexit.register(gc.freeze)


def stop_tree(pid: int, grace_seconds: float | None) -> None:
    """Kill a process and its descendants, after giving them `grace_seconds` to end.

    With None they are killed without being waited for, which leaves the exit status for the
    process's parent to collect.
    """
    import psutil

    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        alive = [*root.children(recursive=True), root]
        if grace_seconds is not None:
            _, alive = psutil.wait_procs(alive, grace_seconds)
        for process in alive:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def stop_marked(variable: str, value: str) -> None:
    """Kill every process whose environment variable has this value.

    A child's descendants inherit the variable, so this finds even those that left its process
    group.
    """
    import psutil

    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(variable) == value:
                process.kill()


def exit_with(pid: int) -> None:
    """Make this process exit as soon as the process `pid` is gone, even after a kill -9."""
    import psutil

    def exit_when_gone() -> None:
        with suppress(psutil.NoSuchProcess):
            owner = psutil.Process(pid)
            while owner.is_running() and owner.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=exit_when_gone, daemon=True).start()
