"""How our processes start and end."""

import atexit
import gc
import os
import threading
import time
from contextlib import suppress

COLLECT_AFTER_OBJECTS = 50_000


def collect_seldom() -> None:
    """Imports and episodes make millions of objects that stay, which the default walks often."""
    gc.set_threshold(COLLECT_AFTER_OBJECTS)
    # A last collection of them all would take seconds.
    atexit.register(gc.freeze)


def stop_tree(pid: int, grace_seconds: float | None) -> None:
    """Ends a process and its descendants. With None, its exit status is left for its owner."""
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
    """Ends those that inherited this variable from a child of ours, even if they left its group."""
    import psutil

    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(variable) == value:
                process.kill()


def exit_with(pid: int) -> None:
    """Ends this process once that one is gone, even if it was killed with no chance to say so."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            owner = psutil.Process(pid)
            while owner.is_running() and owner.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
