"""kill -9, Ctrl-C and a full disk, at seeded points among each stage's writes and replies.

CRASH_POINTS sets how many points each stage gets, for each mishap.
"""

import os
import random
import shutil
import signal
import sqlite3
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import Mock

import pytest

from reflex_factory.models.cache import ReplyStore
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.training import worker
from reflex_factory.workspace.dvc_files import guarded_dvc_files
from tests.support.cases import wait
from tests.support.endpoint import Endpoint
from tests.support.logs import as_openai, write_lines
from tests.support.mishaps import FULL_DISK, Tally, disturb
from tests.support.stages import DATA_STAGES, replace_in, small_workspace, stored
from tests.support.timid import Timid

POINTS = int(os.environ.get("CRASH_POINTS", "1"))
IN_FLIGHT = 3
LATER_STAGES = ["recheck", "resft", "orpo", "evaluate", "report"]
STAGES = ["probe", "logs", *DATA_STAGES[1:], *LATER_STAGES]


@dataclass
class Undisturbed:
    endpoint: Endpoint
    sent: dict[str, int] = field(default_factory=dict)
    before: dict[str, Path] = field(default_factory=dict)
    after: dict[str, dict] = field(default_factory=dict)
    tallies: dict[str, Tally] = field(default_factory=dict)


def log_a_recovery(root, error):
    calls = [("assign_ticket", {"ticket_id": "T-1"}, result) for result in (error, "ok")]
    write_lines(root / "prod.jsonl", as_openai(calls, 0) * 2)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, tiny_model):
    """A second run after a renamed parameter and a new log: output to replace, and to keep."""
    folder = tmp_path_factory.mktemp("crashes")
    with Endpoint(Timid()) as endpoint:
        root = small_workspace(
            folder / "w",
            endpoint,
            ["helpdesk"],
            {"concurrency": IN_FLIGHT},
            logs={"files": ["prod.jsonl"]},
            resft={"model": str(tiny_model), "learning_rate": 0.01, "kinds": ["SR", "OWN"]},
            orpo={"steps": 2, "group_size": 2, "batch_size": 2, "max_tokens": 4},
            launch={"save_minutes": 0},
            evaluate={"episodes": 4, "max_tokens": 4, "concurrency": IN_FLIGHT},
        )
        for unused in root.glob("environments/*"):
            if unused.name != "helpdesk":
                shutil.rmtree(unused)
        shutil.rmtree(root / ".git")
        log_a_recovery(root, "Error 503: the queue is restarting")
        for stage in [*STAGES[: STAGES.index("recheck")], "resft"]:
            disturb(root, stage)
        log_a_recovery(root, "Error 503: the queue is full")
        replace_in(root / "environments/helpdesk/tools.py", "subject: str", "title: str")
        replace_in(
            root / "environments/helpdesk/tools.py", "customer, subject)", "customer, title)"
        )
        found = Undisturbed(endpoint)
        for stage in STAGES:
            found.before[stage] = shutil.copytree(root, folder / stage)
            sent = len(endpoint.requests)
            found.tallies[stage] = disturb(root, stage)
            found.after[stage], found.sent[stage] = stored(root), len(endpoint.requests) - sent
            if stage == "probe":
                endpoint.respond = Timid([root / "environments/helpdesk"])
        assert min(found.sent["sample"], found.tallies["evaluate"].replies) > 3 * IN_FLIGHT
        assert found.after["logs"] != found.after["probe"]
        yield found


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("mishap", [signal.SIGKILL, signal.SIGINT, FULL_DISK], ids=str)
def test_the_next_run_ends_with_the_same_data(undisturbed, tmp_path, stage, mishap):
    whole, wanted = undisturbed.tallies[stage], undisturbed.after[stage]
    steps, requests = range(1, whole.steps + 1), undisturbed.endpoint.requests
    for point in random.Random(f"{stage} {mishap}").sample(steps, min(POINTS, len(steps))):
        root = shutil.copytree(undisturbed.before[stage], tmp_path / str(point))
        sent = len(requests)
        first, second = disturb(root, stage, mishap, point), disturb(root, stage)
        found = stored(root)
        assert first.steps >= point
        assert [name for name in found | wanted if found.get(name) != wanted.get(name)] == [], point
        assert len(requests) - sent <= undisturbed.sent[stage] + IN_FLIGHT, point
        assert first.replies + second.replies <= whole.replies + IN_FLIGHT, point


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


@pytest.mark.parametrize(
    "said, free, raised",
    [
        ("unexpected pos 64 vs 0", 0, FactoryError),
        ("I/O error: No space left on device (os error 28)", 1 << 30, FactoryError),
        ("shapes do not match", 1 << 30, RuntimeError),
    ],
)
def test_a_trainer_that_fills_the_disk_says_so(tmp_path, monkeypatch, said, free, raised):
    monkeypatch.setattr(worker, "train", Mock(side_effect=RuntimeError(said)))
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: Mock(free=free))
    with pytest.raises(raised, match="is full" if raised is FactoryError else said):
        worker._train_or_explain(Mock(training_folder=lambda stage: tmp_path), "resft")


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
