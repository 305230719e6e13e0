"""Keeps a child process from outliving the command that started it."""

import os
import threading
import time
from contextlib import suppress

import psutil


def stop_tree(pid: int, grace_seconds: float) -> None:
    """Ends a process and its descendants, after a moment to end by themselves."""
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        _, alive = psutil.wait_procs([*root.children(recursive=True), root], grace_seconds)
        for process in alive:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def exit_with(pid: int) -> None:
    """Ends this process once that one is gone, even if it was killed with no chance to say so."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            owner = psutil.Process(pid)
            while owner.is_running() and owner.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
