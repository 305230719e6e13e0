"""Runs one driver and writes its grades. The arguments are DRIVER GATEWAY_SOCKET JOB_AS_JSON."""

import json
import os
import signal
import sys
import threading
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from .job import GRADES, Job
from .relay import start_relay


def _end_with_owner() -> None:
    """Kill our process group as soon as the process that started us ends.

    That process holds our standard input open, so the input closes even if it is killed outright.
    """
    lifeline = os.dup(0)
    # A harness that asks a question gets an error, and does not hang.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def watch() -> None:
        os.read(lifeline, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()


def main(name: str, gateway: str, job: str) -> None:
    """Run the named driver on the job, and write its grades in the current folder."""
    _end_with_owner()
    target = Path(GRADES).resolve()
    driver = import_module(f".{name}", __package__)
    grades = driver.grade(Job(**json.loads(job)), start_relay(gateway))
    target.write_text(json.dumps(asdict(grades), indent=2))


if __name__ == "__main__":
    main(*sys.argv[1:])
