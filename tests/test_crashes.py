"""kill -9, Ctrl-C and a full disk, at seeded points among each data stage's writes and replies.

CRASH_POINTS sets how many points each stage gets, for each mishap.
"""

import errno
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
from dataclasses import dataclass, field
from multiprocessing import get_context
from pathlib import Path

import pytest

from reflex_factory.models.cache import ReplyStore
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.workspace.dvc_files import guarded_dvc_files
from tests.support.cases import wait
from tests.support.endpoint import Endpoint
from tests.support.stages import (
    DATA_STAGES,
    replace_in,
    run_stage,
    run_stages,
    small_workspace,
    stored,
)
from tests.support.timid import Timid

POINTS = int(os.environ.get("CRASH_POINTS", "1"))
IN_FLIGHT = 3
CHANGES = {"os.rename", "os.link", "os.remove", "os.rmdir"}
Forked = get_context("fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork")


def _disturbed(root, stage, mishap, point, steps):
    """In a fork, since an audit hook cannot be taken off."""

    def step(takes_space):
        steps.value += 1
        if mishap == "full disk" and steps.value >= point and takes_space:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if mishap in (signal.SIGKILL, signal.SIGINT) and steps.value == point:
            os.kill(os.getpid(), mishap)

    def watch(event, arguments):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if event in CHANGES or (writes and str(arguments[0]).startswith(str(root))):
            step(takes_space=writes or event == "os.link")

    async def keep(store, key, reply, keep=ReplyStore.keep):
        step(takes_space=True)
        await keep(store, key, reply)

    ReplyStore.keep = keep
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.addaudithook(watch)
    try:
        run_stage(root, stage)
    except (KeyboardInterrupt, OSError):
        os._exit(1)
    os._exit(0)


def disturb(root, stage, mishap=None, point=0):
    """Returns how many steps the stage took."""
    steps = Forked.RawValue("i", 0)
    (fork := Forked.Process(target=_disturbed, args=(root, stage, mishap, point, steps))).start()
    fork.join()
    assert mishap or fork.exitcode == 0
    return steps.value


@dataclass
class Undisturbed:
    endpoint: Endpoint
    before: dict[str, Path] = field(default_factory=dict)
    after: dict[str, dict] = field(default_factory=dict)
    steps: dict[str, int] = field(default_factory=dict)
    calls: dict[str, int] = field(default_factory=dict)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    """A second run after a renamed parameter, so that there is output to replace and to keep."""
    folder = tmp_path_factory.mktemp("crashes")
    with Endpoint(Timid()) as endpoint:
        root = small_workspace(folder / "w", endpoint, ["helpdesk"], {"concurrency": IN_FLIGHT})
        for unused in root.glob("environments/*"):
            if unused.name != "helpdesk":
                shutil.rmtree(unused)
        shutil.rmtree(root / ".git")
        run_stages(root)
        replace_in(root / "environments/helpdesk/tools.py", "subject: str", "title: str")
        replace_in(
            root / "environments/helpdesk/tools.py", "customer, subject)", "customer, title)"
        )
        found = Undisturbed(endpoint)
        for stage in DATA_STAGES:
            found.before[stage] = shutil.copytree(root, folder / stage)
            calls = len(endpoint.requests)
            found.steps[stage] = disturb(root, stage)
            found.after[stage], found.calls[stage] = stored(root), len(endpoint.requests) - calls
            if stage == "probe":
                endpoint.respond = Timid([root / "environments/helpdesk"])
        assert found.calls["sample"] > 3 * IN_FLIGHT
        yield found


@pytest.mark.parametrize("stage", DATA_STAGES)
@pytest.mark.parametrize("mishap", [signal.SIGKILL, signal.SIGINT, "full disk"], ids=str)
def test_the_next_run_ends_with_the_same_data(undisturbed, tmp_path, stage, mishap):
    steps, requests = range(1, undisturbed.steps[stage] + 1), undisturbed.endpoint.requests
    for point in random.Random(f"{stage} {mishap}").sample(steps, min(POINTS, len(steps))):
        root, calls = (
            shutil.copytree(undisturbed.before[stage], tmp_path / str(point)),
            len(requests),
        )
        assert disturb(root, stage, mishap, point) >= point
        run_stage(root, stage)
        assert stored(root) == undisturbed.after[stage], point
        assert len(requests) - calls <= undisturbed.calls[stage] + IN_FLIGHT, point


def test_a_full_or_damaged_reply_cache_is_explained(tmp_path):
    store = ReplyStore(path := tmp_path / "replies.sqlite")
    wait(store.keep("first", "kept"))
    store._db.execute("PRAGMA max_page_count = 4")
    with pytest.raises(FactoryError, match=r"disk is full\. Free some disk space"):
        wait(store.keep("second", "x" * 100_000))
    wait(store.close())
    assert sqlite3.connect(path).execute("SELECT reply FROM replies_v1").fetchall() == [("kept",)]
    (broken := tmp_path / "broken.sqlite").write_text("not a database" * 100)
    with pytest.raises(FactoryError, match="Move it away"):
        ReplyStore(broken)


LOCK = "schema: '2.0'\nstages:\n  probe:\n    cmd: x\n    outs:\n    - path: a\n      md5: b\n"


@pytest.mark.parametrize(
    "left, expected",
    [
        ("", LOCK),
        (LOCK[:-10], LOCK),
        (LOCK + "  sample:\n", LOCK),
        (LOCK.replace("md5: b", "md5: c"), None),
        ("<<<<<<< ours\n", None),
    ],
)
def test_files_that_dvc_left_half_written_are_mended(tmp_path, left, expected):
    lock, holders = tmp_path / "dvc.lock", tmp_path / ".dvc/tmp/rwlock"
    lock.write_text(LOCK)
    holders.parent.mkdir(parents=True)
    with pytest.raises(subprocess.SubprocessError), guarded_dvc_files(tmp_path, tmp_path / "s"):
        lock.write_text(left)
        holders.write_text('{"wri')
        raise subprocess.SubprocessError
    with guarded_dvc_files(tmp_path, tmp_path / "s"):
        assert lock.read_text() == (expected or left) and not holders.exists()
