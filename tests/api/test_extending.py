"""Each part in docs/extending.md is added from outside the package, as one file."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

from tests.support.command import run_command
from tests.support.endpoint import Endpoint
from tests.support.stages import replace_in, small_workspace
from tests.support.timid import Timid

PAGE = (Path(__file__).parents[2] / "docs/extending.md").read_text()
PLUGINS = dict(re.findall(r"`(plugins/\w+\.py)`:\n\n```python\n(.*?)```", PAGE, re.DOTALL))
BUMPS = """
- name: bump
  rows: [{name: likes}, {name: views}, {name: shares}]
  instruction: Add one to {name}.
  plan: [{tool: bump, arguments: {name: "{name}"}}]
"""


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    with Endpoint(Timid()) as endpoint:
        root = small_workspace(tmp_path_factory.mktemp("extended") / "w", endpoint, ["helpdesk"])
        (root / "plugins").mkdir()
        for name, text in PLUGINS.items():
            (root / name).write_text(text)
        replace_in(
            root / "params.yaml",
            '["transient", "committed", "fixable", "lasting"]',
            "[overloaded, slow]",
        )
        yield root, run_command("run", "lengths", cwd=root).output


@pytest.mark.slow
def test_a_stage_is_run_gated_reported_and_made_stale_by_an_edit(extended):
    root, output = extended
    rows = pd.read_parquet(root / "data/corpus/rows")
    lengths = pd.read_parquet(root / "data/lengths/lengths")
    assert list(lengths.turns) == [len(json.loads(each)) for each in rows.messages]
    assert f"lengths: {len(rows)} lengths (1 of 1 shards built" in output
    run_command("report", cwd=root)
    assert "rows measured" in (root / "report/index.html").read_text()
    replace_in(root / "plugins/lengths.py", "1, 40", "1, 2")
    refused = run_command("run", "lengths", cwd=root, ok=False).output
    assert "The lengths gate failed" in refused and "These are too long." in refused
    assert "Stage 'corpus' didn't change" in refused


def test_a_fault_kind_and_a_skill_action_reach_the_rows(extended):
    root, _ = extended
    rows = pd.read_parquet(root / "data/corpus/rows")
    struck = rows[rows.variant_id.str.contains("/overloaded-")]
    assert len(struck) and struck.messages.str.contains("is overloaded").all()
    assert set(pd.read_parquet(root / "data/mine/skills").recovery) == {"retry", "wait"}


def test_a_source_gets_tasks_faults_and_the_whole_verifier(extended):
    root, _ = extended
    (folder := root / "counters").mkdir()
    (folder / "env.yaml").write_text("description: Counters.\nsource: counters\n")
    (folder / "tasks.yaml").write_text(BUMPS)
    checked = json.loads(run_command("env", "check", "counters", "--json", cwd=root).stdout)
    assert checked["admitted"] == checked["variants"]["slow"] == 3
    assert checked["wrong_agents"]["does the work, and says that it failed"] == {
        "passed": 0,
        "of": 3,
    }


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("class A(rf.FaultKind): name = 'slow'", "A needs a `name` of its own"),
        ("class A(rf.ShardStage): name = 'mine'", "The stage mine needs a name of its own"),
        ("class A(rf.Stage): name, needs = 'a', ['corpse']", "may follow only these: probe, "),
        ("class A: name = 'a'", "plugins/bad.py:2: FactoryError: A must subclass Stage"),
    ],
)
def test_a_part_that_cannot_be_registered_is_explained(tmp_path, text, complaint):
    run_command("init", "w", cwd=tmp_path)
    (tmp_path / "w/plugins").mkdir()
    (tmp_path / "w/plugins/bad.py").write_text(f"import reflex_factory as rf\n@rf.register\n{text}")
    assert complaint in run_command("status", cwd=tmp_path / "w", ok=False).output
