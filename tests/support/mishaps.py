"""Runs a stage in a process of its own, and strikes it at one of its writes or replies."""

import errno
import gc
import os
import resource
import signal
import sys
from ctypes import Structure, c_int
from multiprocessing import get_context
from unittest.mock import patch

from reflex_factory.models.cache import ReplyStore
from reflex_factory.runtime.processes import collect_seldom
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.training import worker
from tests.support.stages import run_stage

FULL_DISK = "full disk"
CHANGES = {"os.rename", "os.link", "os.remove", "os.rmdir"}
# An audit hook cannot be taken off, and torch may not survive a fork of the tests' own process.
Fresh = get_context("forkserver")
Fresh.set_forkserver_preload(
    [
        __name__,
        "aiohttp",
        "great_expectations",
        "openai",
        "reflex_factory.training.resft",
        "reflex_factory.training.orpo",
    ]
)


class Tally(Structure):
    _fields_ = (("steps", c_int), ("replies", c_int))


def _train(workspace, stage):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    worker.train(workspace, stage)


def _launch(workspace, stage):
    """By a fork, which keeps the hook."""
    (fork := get_context("fork").Process(target=_train, args=(workspace, stage))).start()
    fork.join()
    if fork.exitcode:
        raise FactoryError("Training stopped.")


def _disturbed(root, stage, mishap, point, tally):
    def step(takes_space):
        tally.steps += 1
        if mishap == FULL_DISK and tally.steps >= point:
            # Weights are written by native code, which no hook sees.
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
            if takes_space and tally.steps > point:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        elif mishap and tally.steps == point:
            os.kill(os.getpid(), mishap)

    def watch(event, arguments):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if event in CHANGES or (writes and str(arguments[0]).startswith(str(root))):
            step(takes_space=writes or event == "os.link")

    async def keep(store, key, reply, keep=ReplyStore.keep):
        tally.replies += 1
        step(takes_space=True)
        await keep(store, key, reply)

    ReplyStore.keep = keep
    # Bytecode would count as steps only the first time, and a full disk would cut it short.
    sys.dont_write_bytecode = True
    gc.freeze()
    collect_seldom()
    os.chdir(root)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.addaudithook(watch)
    with patch("reflex_factory.tasks.training.launch", _launch):
        run_stage(root, stage)


def disturb(root, stage, mishap=None, point=0):
    tally = Fresh.RawValue(Tally)
    (process := Fresh.Process(target=_disturbed, args=(root, stage, mishap, point, tally))).start()
    process.join()
    assert mishap or process.exitcode == 0
    return tally
