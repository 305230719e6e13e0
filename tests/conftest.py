import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import pytest

from reflex_factory.runtime.processes import collect_seldom
from reflex_factory.schemas.settings import Settings
from reflex_factory.workspace.create import create_workspace
from tests.support.command import run_command, watching_hosts
from tests.support.endpoint import Endpoint, say
from tests.support.timid import Timid
from tests.support.watched.sitecustomize import LOOPBACK, watch

# Empty, so that no test passes only where a model happens to be cached.
HUB_CACHE = tempfile.TemporaryDirectory(prefix="hub-")
os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_CACHE=HUB_CACHE.name, OMP_NUM_THREADS="1")
# The default reader is a download, so the tests name the one that ships.
os.environ["REFLEX_READER"] = "ngrams"
collect_seldom()
HOSTS_TRIED = set()
watch(HOSTS_TRIED.add)
POLICY_KEY, JUDGE_KEY = "sk-policy-0123456789", "sk-judge-9876543210"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker runs the pipeline once, and every test that needs it. Files are shared out."""
    for item in items:
        whole, name = "finished" in item.fixturenames, item.path.stem.removeprefix("test_")
        item.add_marker(pytest.mark.xdist_group("pipeline" if whole else name))
        if whole:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def own_variables(tmp_path_factory):
    """The product puts keys in variables, which the next test's commands would inherit."""
    with patch.dict(os.environ, XDG_STATE_HOME=str(tmp_path_factory.mktemp("state"))):
        # No test may share a ledger with another, or with the user.
        os.environ.pop("REFLEX_LEDGER", None)
        yield


@pytest.fixture(autouse=True)
def only_loopback():
    """A library may swallow the error of a blocked attempt, so the test fails for it here."""
    yield
    outside = sorted(host for host in HOSTS_TRIED if not LOOPBACK.fullmatch(host))
    HOSTS_TRIED.clear()
    assert not outside


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    from tests.support.tiny import save_tiny_model

    return save_tiny_model(tmp_path_factory.mktemp("tiny"))


@dataclass
class Finished:
    root: Path
    output: str
    policy: Endpoint
    judge: Endpoint
    hosts: set[str]


@pytest.fixture(scope="session")
def finished(tmp_path_factory, tiny_model):
    """A workspace after one whole run through DVC, Prefect and Great Expectations."""
    root = tmp_path_factory.mktemp("workspace")
    with (
        Endpoint(Timid(), POLICY_KEY) as policy,
        Endpoint(lambda body: say("Unsure."), JUDGE_KEY) as judge,
    ):
        role = {
            "name": "openai/timid",
            "api_base": policy.url,
            "api_key_env": "POLICY_KEY",
            "retries": 0,
        }
        settings = {
            "models": {
                "pool": [role],
                "policy": role,
                "judge": {
                    "name": "openai/judge",
                    "api_base": judge.url,
                    "api_key_env": "JUDGE_KEY",
                },
            },
            "environments": {
                "only": ["helpdesk", "warehouse", "banking"],
                "held_out": ["banking"],
                "tasks": 30,
            },
            "sample": {"tasks": 8},
            "synthesize": {"kr": 8, "sibling_sets": 2},
            "resft": {"model": str(tiny_model), "learning_rate": 0.01},
            "orpo": {
                "steps": 2,
                "group_size": 4,
                "batch_size": 4,
                "max_tokens": 8,
                "placement": "system",
            },
            "evaluate": {
                "episodes": 8,
                "unseen_task_episodes": 4,
                "gate_episodes": 4,
                "max_tokens": 8,
            },
        }
        create_workspace(root, Settings.model_validate(settings))
        (root / ".env").write_text(f"POLICY_KEY={POLICY_KEY}\nJUDGE_KEY={JUDGE_KEY}\n")
        hosts = tmp_path_factory.mktemp("hosts") / "log"
        output = run_command("run", cwd=root, **watching_hosts(hosts)).output
        yield Finished(root, output, policy, judge, set(hosts.read_text().split()))


@pytest.fixture
def copied(finished, tmp_path):
    """That workspace again, for a test that changes it."""
    return Path(
        shutil.copytree(finished.root, tmp_path / "copy", ignore=shutil.ignore_patterns("btime"))
    )
