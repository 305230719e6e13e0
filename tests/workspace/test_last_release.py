"""What release 0.1.0 stored opens whole.

fixtures/workspace-v1-0.1.0.tar.xz is helpdesk run through `evaluate` by that release, with banking
held out, the scripted model and a tiny random one. It is format version 1 with that release's
further fields. It must never be made anew.
"""

import json
import shutil
from pathlib import Path

import pytest

from reflex_factory.evaluation.saved import regraded
from reflex_factory.export.folder import export_workspace
from reflex_factory.models.embedded.weights import check_weights
from reflex_factory.protect.checks.rules_file import read_rules
from reflex_factory.reflection.skills.production import RuntimeSkills
from reflex_factory.store.tables import CORPUS, TRAJECTORIES
from reflex_factory.tasks.pipeline import stages
from reflex_factory.workspace.paths import Workspace
from tests.support.cases import wait
from tests.support.stages import DATA_STAGES, edit_settings, run_stages

FIXTURE = Path(__file__).parents[1] / "fixtures/workspace-v1-0.1.0.tar.xz"


@pytest.fixture
def stored(tmp_path, monkeypatch):
    shutil.unpack_archive(FIXTURE, tmp_path / "w")
    monkeypatch.chdir(tmp_path / "w")
    return Workspace(tmp_path / "w")


def test_its_settings_keep_their_meaning(stored):
    environments = stored.settings.environments
    assert environments.held_out == ["banking"] and not environments.gate


def test_every_table_opens_and_every_row_exports(stored, tmp_path):
    for stage in DATA_STAGES[1:]:
        tables = stages()[stage].tables
        main, *_ = (list(stored.records(table)) for table in tables)
        counts = json.loads((stored.root / f"metrics/{stage}.json").read_text())["kept"]
        assert len(main) == counts[tables[0].name] > 0
    exported = export_workspace(stored, "openai", tmp_path / "out")
    assert exported["records"] == len(list(stored.records(CORPUS)))


def test_its_checkpoints_evaluation_skills_and_rules_open(stored, tmp_path):
    for stage in ("resft", "orpo"):
        check_weights(stored.weights(stage))
    folders = stored.root / "data/evaluate", stored.root / "environments"
    results, _, unplayable = wait(regraded(*folders))
    assert results and not unplayable
    stages()["report"].write(tmp_path / "site", stored, [])
    assert (tmp_path / "site/index.html").is_file()
    [(tools, traits)] = RuntimeSkills([stored.root / "exports/skills/skills.jsonl"]).traits
    assert "create_ticket" in tools and traits["create_ticket"].read_back == "list_tickets"
    assert read_rules(stored.root / "guard.yaml").tools


def test_its_next_run_keeps_the_sampled_runs_and_asks_no_model(stored):
    before = {run.id: run.messages for run in stored.records(TRAJECTORIES)}
    edit_settings(stored.root, lambda settings: settings["budget"].update(calls=0))
    after = run_stages(stored.root, "sample").records(TRAJECTORIES)
    assert {run.id: run.messages for run in after} == before
