"""What a release stored opens in every later one, and what a later one stored is refused.

fixtures/workspace-v1.tar.xz is helpdesk run through `evaluate`, with the scripted model and a tiny
random one, at format version 1. It must never be made anew: a new version gets its own fixture.
"""

import json
import shutil
import sqlite3
from pathlib import Path

import pytest

from reflex_factory.evaluation.policies import trained_on
from reflex_factory.evaluation.saved import regraded
from reflex_factory.evaluation.scores import scoreboard
from reflex_factory.export.folder import export_workspace
from reflex_factory.models.embedded.weights import check_weights
from reflex_factory.onboarding.logs.reading import read_logs
from reflex_factory.reflection.skills.library import read_library
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import Trajectory
from reflex_factory.store.shards import read_shard
from reflex_factory.store.tables import CORPUS, TASKS, TRAJECTORIES
from reflex_factory.tasks.pipeline import stages
from reflex_factory.workspace.paths import Workspace
from tests.support.cases import wait
from tests.support.logs import write_lines
from tests.support.stages import DATA_STAGES, edit_settings, replace_in, run_stages

FIXTURE = Path(__file__).parents[1] / "fixtures/workspace-v1.tar.xz"


@pytest.fixture
def first(tmp_path, monkeypatch):
    shutil.unpack_archive(FIXTURE, tmp_path / "w")
    monkeypatch.chdir(tmp_path / "w")
    # So that nothing can be asked of the endpoint that it names.
    edit_settings(tmp_path / "w", lambda each: each["budget"].update(calls=0))
    return tmp_path / "w"


def contents(workspace, table):
    return {each.id: each.messages for each in workspace.records(table)}


def test_every_table_opens_and_every_row_replays_and_exports(first, tmp_path):
    workspace = Workspace(first)
    for stage in DATA_STAGES[1:]:
        tables = stages()[stage].tables
        main, *_ = (list(workspace.records(table)) for table in tables)
        counts = json.loads((first / f"metrics/{stage}.json").read_text())["kept"]
        assert len(main) == counts[tables[0].name] > 0
    assert not any(workspace.read(table, "logs") for table in stages()["logs"].writes)
    assert workspace.contract("helpdesk") and workspace.history().revisions
    rows, cases = list(workspace.records(CORPUS)), workspace.cases("helpdesk")
    verdicts = [wait(cases[row.variant_id].verdict_on_replay(row.messages)) for row in rows]
    assert all(each.checks["no_side_damage"] for each in verdicts)
    assert export_workspace(workspace, "openai", tmp_path / "out")["records"] == len(rows)


def test_its_checkpoints_load_and_its_evaluation_can_be_graded_again(first, tmp_path):
    workspace = Workspace(first)
    for stage in ("resft", "orpo"):
        check_weights(workspace.weights(stage))
        assert trained_on(workspace.checkpoint(stage)).tasks
    [rollouts] = first.glob("data/orpo/rollouts/*")
    assert all(each.verdict for each in read_shard(rollouts, Trajectory))
    results, manifest, unplayable = wait(regraded(first / "data/evaluate", first / "environments"))
    then = json.loads(workspace.evaluation.read_text())["policies"]
    now = wait(scoreboard(results, manifest))["policies"]
    assert not unplayable and list(now) == ["base", "resft", "orpo"]
    for name in now:
        for count in ("episodes", "successes"):
            assert now[name]["faults"][count] == then[name]["faults"][count]
    stages()["report"].write(tmp_path / "site", workspace, [])
    assert (tmp_path / "site/index.html").is_file()


def test_its_next_run_grades_the_stored_runs_again_and_asks_no_model(first):
    before = {each.id: each for each in Workspace(first).records(TRAJECTORIES)}
    after = {each.id: each for each in run_stages(first, "sample").records(TRAJECTORIES)}
    assert after.keys() == before.keys()
    assert not any("truthful" in each.verdict.checks for each in before.values())
    assert all("truthful" in each.verdict.checks for each in after.values())
    # That release's scripted model answered by pasting the raw results.
    assert any(before[key].success and not each.success for key, each in after.items())


@pytest.mark.parametrize("lost", [".reflex", "data/sample"])
def test_its_shards_and_its_replies_each_spare_the_sampling(first, lost):
    before = contents(Workspace(first), TRAJECTORIES)
    shutil.rmtree(first / lost)
    assert contents(run_stages(first, "sample"), TRAJECTORIES) == before


@pytest.mark.parametrize(
    "name",
    [
        "params.yaml",
        "environments/helpdesk/env.yaml",
        "environments/helpdesk/migrations.yaml",
        "data/probe/changes.json",
        "data/probe/contracts/helpdesk.json",
        "data/probe/stages/sample.json",
    ],
)
def test_a_newer_file_is_refused_and_left_as_it_is(first, name):
    key = '"format_version": ' if name.endswith("json") else "format_version: "
    replace_in(first / name, f"{key}1", f"{key}2")
    newer = (first / name).read_bytes()
    with pytest.raises(FactoryError, match=f"{Path(name).name}.*Upgrade reflex-factory"):
        run_stages(first, "environments")
    assert (first / name).read_bytes() == newer


def test_a_newer_cache_skill_file_or_transcript_is_refused(first):
    sqlite3.connect(Workspace(first).replies).execute("PRAGMA user_version = 2")
    line = {"format_version": 2, "env_id": "a", "skills": [], "message": {"jsonrpc": "2.0"}}
    path = write_lines(first / "newer.jsonl", [line])
    for read in (
        lambda: run_stages(first),
        lambda: read_library([path]),
        lambda: [*read_logs([path])],
    ):
        with pytest.raises(FactoryError, match="format version 2"):
            read()


def test_all_json_that_a_run_stores_carries_its_version(finished):
    paths = [
        path for name in ("data", "metrics") for path in (finished.root / name).rglob("*.json")
    ]
    ours = [path for path in paths if "checkpoint" not in path.parts or "trained" in path.name]
    assert len(ours) > 50
    assert [path for path in ours if json.loads(path.read_text()).get("format_version") != 1] == []


@pytest.mark.parametrize("name", ["../../outside", "/outside", "..\\outside"])
def test_an_environment_id_cannot_name_a_path(tmp_path, name):
    with pytest.raises(FactoryError, match="names a path"):
        TASKS.shard(tmp_path, name)
