"""The whole pipeline through real DVC, Prefect and Great Expectations."""

import csv
import json
import os
import re
import shutil
import signal
import sqlite3
import threading
import weakref

import psutil
import pyarrow.parquet as pq
import pytest

from reflex_factory.models import hub
from reflex_factory.schemas.model_settings import PoolMember
from reflex_factory.schemas.records import Row, Trajectory
from reflex_factory.schemas.setting_types import CORE_KINDS
from reflex_factory.schemas.settings import Settings
from reflex_factory.store.hashing import digest_files, files_under
from reflex_factory.store.shards import read_shard, shard_info, write_shard
from reflex_factory.store.tables import SKILLS, TRAJECTORIES
from reflex_factory.tasks.pipeline import stages
from reflex_factory.tasks.stage_run import StageRun, local_accounts, models_of
from reflex_factory.workspace.create import render_params
from reflex_factory.workspace.paths import Workspace
from tests.conftest import JUDGE_KEY, POLICY_KEY
from tests.support.cases import wait
from tests.support.command import run_command, start_command, watching_hosts
from tests.support.endpoint import Endpoint, Raw
from tests.support.logs import as_openai, write_lines
from tests.support.stages import DATA_STAGES, edit_settings, replace_in, run_stage, small_workspace
from tests.support.timid import Timid


def content(folder):
    return digest_files(folder, files_under(folder))


def corpus(root):
    return [
        row for path in sorted(root.glob("data/corpus/rows/*")) for row in read_shard(path, Row)
    ]


@pytest.fixture
def entered(copied, monkeypatch):
    """The copied workspace, with the folder and keys that a stage run in this process needs."""
    monkeypatch.chdir(copied)
    monkeypatch.setenv("POLICY_KEY", POLICY_KEY)
    monkeypatch.setenv("JUDGE_KEY", JUDGE_KEY)
    return copied


def test_a_run_ends_with_scores_and_places(finished):
    for expected in (
        "orpo from resft",
        "always-retry",
        "t: trained on",
        "Keep the base model.",
        "No checkpoint passes the gate",
        "The gate had no environment that training never saw",
        "data/resft/checkpoint",
        "100% of tasks have a skill",
    ):
        assert expected in finished.output
    scores = json.loads((finished.root / "metrics/evaluation.json").read_text())
    assert (scores["scope"], scores["environments"]) == ("unseen_environments", ["banking"])
    assert scores["unseen_tasks"]["environments"] == ["helpdesk", "warehouse"]
    for policy in ("base", "resft", "orpo"):
        assert [each["episodes"] for each in scores["policies"][policy].values()] == [8] * 4
        assert [
            each["episodes"] for each in scores["policies"][policy]["faults"]["kinds"].values()
        ] == [4, 2, 1, 1]
    assert (
        scores["policies"]["resft"]["faults"]["trained_on"]
        and scores["detected_by"] == "openai/judge"
    )
    assert scores["policies"]["base"]["faults"]["trained_on"] == []
    assert scores["policies"]["resft"]["quiet"]["trained_on"] == []


def test_the_corpus_has_every_kind_and_no_held_out_environment(finished):
    rows = corpus(finished.root)
    assert {row.kind for row in rows} == {"SR", "KR", "UR", "OWN", "PR"}
    assert {row.env_id for row in rows} == {"helpdesk", "warehouse"}
    assert {row.model for row in rows} == {"openai/timid"}
    shown = [request["messages"][-1]["content"] for request in finished.policy.requests]
    assert any(text.startswith("[Automatic note") for text in shown)
    assert not any("Automatic note" in message.content for row in rows for message in row.messages)


def test_dvc_plots_the_training_logs(copied):
    assert "WARNING" not in run_command("plots", "show", program="dvc", cwd=copied).output
    page = (copied / "dvc_plots/index.html").read_text()
    assert all(name in page for name in ('"loss"', "reward_faulted", "groups_without_signal"))


@pytest.mark.slow
def test_an_experiment_trains_a_baseline_without_sampling_again(finished, copied):
    calls = len(finished.policy.requests)
    author = {
        f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }
    arguments = ["exp", "run", "orpo", "--name", "plus", "-S", "orpo.algorithm=reinforce++"]
    output = run_command(*arguments, program="dvc", cwd=copied, **author).output
    assert re.findall(r"Running stage '(\w+)'", output) == ["probe", "orpo"]
    assert len(finished.policy.requests) == calls
    shown = run_command("exp", "show", "--csv", program="dvc", cwd=copied).stdout
    [row] = [row for row in csv.DictReader(shown.splitlines()) if row["Experiment"] == "plus"]
    saved = run_command("show", f"{row['rev']}:metrics/orpo.json", program="git", cwd=copied).stdout
    assert row["orpo.algorithm"] == "reinforce++" and "opd_loss" not in saved
    assert json.loads(saved) == json.loads((copied / "metrics/orpo.json").read_text())
    assert int(row["rows"]) == len(corpus(copied)) and 0 <= float(row["faults"]) <= 1


@pytest.mark.slow
def test_an_outside_corpus_is_mixed_in_and_marked(copied):
    leaked = Workspace(copied).cases("banking").split("test")[0].task.instruction
    rows = [
        {"conversations": [{"from": "human", "value": said}, {"from": "gpt", "value": "Hello."}]}
        for said in ("Hi.", leaked)
    ]
    (copied / "theirs.jsonl").write_text("\n".join([*map(json.dumps, rows), "{broken"]))
    params = copied / "params.yaml"
    every_kind = 'kinds: ["SR", "KR", "UR", "OWN", "PR"]\n  # ShareGPT'
    text = params.read_text().replace(every_kind, "kinds: [SR]\n  # ShareGPT")
    params.write_text(text.replace("unverified: []", "unverified: [theirs.jsonl]"))
    output = run_command("stage", "resft", cwd=copied).output
    assert f"{sum(row.kind == 'SR' for row in corpus(copied))} rows" in output
    assert "1 unverified rows" in output
    assert "repeats an evaluation task (1); unreadable (1)" in output
    assert "theirs.jsonl:3" in (copied / "data/resft/training.json").read_text()


def test_every_stage_ran_as_a_prefect_flow(finished):
    with sqlite3.connect(finished.root / ".reflex/prefect/prefect.db") as db:
        query = (
            "SELECT flow.name FROM flow_run JOIN flow ON flow.id = flow_id "
            "WHERE state_type = 'COMPLETED'"
        )
        assert {name for (name,) in db.execute(query)} == {"factory", *stages()} - {
            "logs",
            "recheck",
        }


def test_each_role_sends_its_own_key_and_none_is_stored(finished):
    assert (finished.policy.keys_seen, finished.judge.keys_seen) == ({POLICY_KEY}, {JUDGE_KEY})
    for path in finished.root.rglob("*"):
        if path.is_file() and path.name != ".env":
            packed = path.suffix == ".parquet"
            held = str(pq.read_table(path).to_pylist()).encode() if packed else path.read_bytes()
            assert POLICY_KEY.encode() not in held and JUDGE_KEY.encode() not in held, path


@pytest.mark.slow
def test_no_host_but_the_endpoints_is_contacted(finished, tmp_path):
    assert finished.hosts == {"127.0.0.1"}
    through_litellm = ["--model", "hosted_vllm/timid", "--api-base", finished.policy.url]
    variables = watching_hosts(log := tmp_path / "hosts") | {"HOSTED_VLLM_API_KEY": POLICY_KEY}
    few = ["--env", "helpdesk", "--episodes", "2"]
    run_command("evaluate", *through_litellm, *few, cwd=tmp_path, **variables)
    assert set(log.read_text().split()) == {"127.0.0.1"}


@pytest.mark.slow
def test_a_wrong_key_stops_a_run_before_its_first_stage(finished, copied, monkeypatch):
    monkeypatch.setattr(finished.judge, "keys_seen", set())
    (copied / ".env").write_text(f"POLICY_KEY={POLICY_KEY}\nJUDGE_KEY=sk-mistyped\n")
    replace_in(copied / "params.yaml", "seed: 0", "seed: 1")
    output = run_command("run", cwd=copied, ok=False).output
    assert "models.judge: openai/judge" in output and "Check JUDGE_KEY" in output
    assert "Running stage" not in output and "sk-mistyped" not in output


@pytest.mark.slow
def test_weights_that_cannot_be_found_stop_only_a_run_that_trains(tmp_path):
    with Endpoint(Timid()) as endpoint:
        root = small_workspace(tmp_path / "w", endpoint, ["helpdesk"], resft={"model": "no/such"})
        refused = run_command("run", cwd=root, ok=False).output
        assert "resft.model: no/such is neither" in refused and "Running stage" not in refused
        assert "resft stage cannot run yet" in run_command("run", "faults", cwd=root).output
    assert Workspace(root).made_from("faults")


def test_weights_that_cannot_be_found_do_not_cost_the_checkpoint(copied):
    before = content(copied / "data/resft")
    edit_settings(copied, lambda each: each["resft"].update(model="no/such"))
    output = run_command("repro", program="dvc", cwd=copied, ok=False).output
    assert "resft.model: no/such is neither" in output
    assert before and content(copied / "data/resft") == before


def test_settings_in_utf_16_are_refused_in_our_own_words(copied):
    (copied / "params.yaml").write_text((copied / "params.yaml").read_text(), encoding="utf-16")
    assert "params.yaml:1: it is UTF-16" in run_command("run", cwd=copied, ok=False).output


@pytest.mark.slow
def test_a_second_run_does_no_work(finished, copied):
    calls, before = len(finished.policy.requests), content(copied / "data")
    output = run_command("repro", program="dvc", cwd=copied).output
    assert output.count("Running stage") == 1
    assert "Everything is up to date." in run_command("status", cwd=copied).stdout
    assert output.count("didn't change, skipping") == len(stages())
    assert (len(finished.policy.requests), content(copied / "data")) == (calls, before)


@pytest.mark.slow
def test_a_run_starts_prefect_only_if_something_is_stale(copied):
    # A run that reached for Prefect would fail on this address.
    nowhere = {"PREFECT_API_URL": "unreachable://"}
    output = run_command("run", cwd=copied, **nowhere).stdout
    assert "Everything is up to date." in output and "Training rows:" in output
    (shard := copied / "data/corpus/rows/helpdesk.parquet").unlink()
    assert "Everything is up to date." not in run_command("run", "corpus", cwd=copied).stdout
    assert shard.exists()


def test_lost_data_comes_back_the_same_from_cached_replies(finished, entered):
    calls, before = len(finished.policy.requests), content(entered / "data/sample")
    shutil.rmtree(entered / "data/sample")
    assert "3 of 3 shards built, 0 model calls" in run_stage(entered, "sample")
    assert (len(finished.policy.requests), content(entered / "data/sample")) == (calls, before)


@pytest.mark.slow
def test_a_change_redoes_one_environment_and_an_outage_is_tried_again(
    finished, copied, monkeypatch
):
    spec = copied / "environments/helpdesk/env.yaml"
    spec.write_text(spec.read_text().replace("You run a support desk.", "You run a help desk."))
    shard = copied / "data/sample/trajectories/helpdesk.parquet"
    victim = read_shard(shard, Trajectory)[0].messages[1].content
    timid, calls = finished.policy.respond, len(finished.policy.requests)

    def flaky(body):
        return (
            Raw(503)
            if [each["content"] for each in body["messages"][1:]] == [victim]
            else timid(body)
        )

    params = copied / "params.yaml"
    with monkeypatch.context() as patch:
        patch.setattr(finished.policy, "respond", flaky)
        refused = run_command("run", "sample", cwd=copied, ok=False).output
    assert refused.count("(1 of 3 shards built") == 2
    assert "The sample gate failed" in refused and "sample.max_excluded" in refused
    assert shard_info(shard) == shard_info(finished.root / shard.relative_to(copied))
    systems = {request["messages"][0]["content"] for request in finished.policy.requests[calls:]}
    assert systems == {"You run a help desk. Answer in one sentence."}

    params.write_text(params.read_text().replace("max_excluded: 0.05", "max_excluded: 0.5"))
    with monkeypatch.context() as patch:
        patch.setattr(finished.policy, "respond", flaky)
        run_command("repro", "sample", program="dvc", cwd=copied)
    excluded = [each for each in read_shard(shard, Trajectory) if each.exclusion]
    assert [each.success for each in excluded] == [None] * (
        1 + Workspace(copied).settings.faults.variants
    )

    calls = len(finished.policy.requests)
    assert (
        "(1 of 3 shards built" in run_command("repro", "sample", program="dvc", cwd=copied).output
    )
    assert not any(each.exclusion for each in read_shard(shard, Trajectory))
    assert {request["messages"][1]["content"] for request in finished.policy.requests[calls:]} == {
        victim
    }


@pytest.mark.slow
def test_a_failed_gate_stops_dvc_and_leaves_the_last_good_output(copied):
    path = copied / "data/synthesize/rows/helpdesk.parquet"
    rows = read_shard(path, Row)
    # Ends on the user's request, with a claim and no call.
    row = next(each for each in reversed(rows) if each.messages[-1].train)
    bad = row.model_copy(
        update={"id": "planted", "messages": [*row.messages[:2], row.messages[-1]]}
    )
    fingerprint = shard_info(path).fingerprint
    write_shard(path, [*rows, bad], Row, fingerprint)
    good = content(copied / "data/corpus"), content(copied / "data/resft")
    output = run_command(
        "repro", "--downstream", "corpus", program="dvc", cwd=copied, ok=False
    ).output
    assert "The corpus gate failed" in output and "planted" in output
    assert "Running stage 'resft'" not in output
    assert (content(copied / "data/corpus"), content(copied / "data/resft")) == good


def test_a_second_stage_in_one_workspace_is_refused(copied):
    with Workspace(copied).locked():
        assert (
            "Another stage is running" in run_command("stage", "probe", cwd=copied, ok=False).output
        )


@pytest.mark.parametrize("program, command", [("reflex-factory", "run"), ("dvc", "repro")])
def test_a_wrong_setting_is_named_before_any_work(copied, program, command):
    params = copied / "params.yaml"
    lines = params.read_text().replace("  rate: 0.2", "  rate: 20").splitlines()
    params.write_text("\n".join(lines))
    output = run_command(command, program=program, cwd=copied, ok=False).output
    line = lines.index("  rate: 20") + 1
    assert (
        f"params.yaml:{line}: faults.rate is 20, but must be between 0 and 1. For 20%, write 0.2."
        in output
    )
    assert "stage environments" not in output


def test_the_probe_imports_neither_prefect_nor_the_gates(copied):
    imports = run_command("stage", "probe", cwd=copied, PYTHONPROFILEIMPORTTIME="1").stderr
    imported = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "pydantic" in imported
    assert not imported & {"prefect", "great_expectations", "torch", "litellm"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "send, interrupt",
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGKILL)],
)
def test_an_interrupted_run_leaves_no_process_and_no_traceback(
    finished, copied, monkeypatch, send, interrupt
):
    asked, released = threading.Event(), threading.Event()

    def hang(body):
        if "get_weather" in body["messages"][0]["content"]:
            return timid(body)
        asked.set()
        released.wait(120)
        return Raw(503)

    timid, before = finished.policy.respond, content(copied / "data")
    monkeypatch.setattr(finished.policy, "respond", hang)
    shutil.rmtree(copied / "data/sample")
    for cache in copied.glob(".reflex/replies.sqlite*"):
        cache.unlink()
    with start_command("run", "sample", cwd=copied) as run:
        assert asked.wait(120)
        started = psutil.Process(run.pid).children(recursive=True)
        send(run.pid, interrupt)
        output = "".join(run.communicate(timeout=120))
    released.set()
    psutil.wait_procs(started, 10)
    assert [each for each in started if each.is_running() and each.status() != "zombie"] == []
    assert run.returncode != 0 and "Traceback" not in output, output
    if interrupt == signal.SIGKILL:
        monkeypatch.setattr(finished.policy, "respond", timid)
        run_command("run", "sample", cwd=copied)
        assert content(copied / "data") == before


def test_embedded_pool_members_are_loaded_one_at_a_time(entered, tiny_model, monkeypatch):
    loaded, most = weakref.WeakSet(), []
    load = hub._load

    def watched(settings, seed):
        loaded.add(model := load(settings, seed))
        most.append(len(loaded))
        return model

    async def scenario():
        workspace, sample = Workspace(entered), stages()["sample"]
        options = {"name": f"local/{tiny_model}", "tasks": 1, "check_tools": False}
        pool = [PoolMember(**options, max_tokens=count) for count in (2, 3)]
        roles = workspace.settings.models.model_copy(update={"pool": pool})
        workspace.settings = workspace.settings.model_copy(update={"models": roles})
        async with local_accounts(workspace) as accounts, models_of(workspace, accounts) as models:
            run = StageRun(workspace, "sample", sample.stamp(workspace), models)
            run.rebuilt = ["helpdesk"]
            monkeypatch.setattr(
                hub,
                "_load",
                lambda settings, seed: (watched if settings.embedded else load)(settings, seed),
            )
            await sample.prepare(run)
            return await sample.build(run.shard("helpdesk"))

    assert len({each.id for each in wait(scenario()) if isinstance(each, Trajectory)}) == 8
    assert most == [1, 1]


@pytest.mark.slow
def test_logs_feed_the_catalog_and_the_skills_and_a_pool_member_has_a_strategy(finished, entered):
    def recovered(tool, arguments):
        error = "Error 503: rack for ada@example.org is being dusted"
        return as_openai([(tool, arguments, error), (tool, arguments, "ok")], 0) * 2

    write_lines(
        entered / "prod.jsonl",
        recovered("assign_ticket", {"ticket_id": "T-1"}) + recovered("fly", {}),
    )
    settings = Workspace(entered).settings.model_dump()
    pool = settings["models"]["pool"]
    pool += [pool[0] | {"strategy": strategy, "tasks": 2} for strategy in ("guard", "retry")]
    settings["logs"]["files"] = ["prod.jsonl"]
    # The logged tool is helpdesk's, so the other environments would only add time.
    settings["environments"] |= {"only": ["helpdesk"], "held_out": []}
    settings["faults"] |= {"kinds": [*CORE_KINDS, "slow"], "user_noise": ["chatter"]}
    (entered / "params.yaml").write_text(render_params(Settings.model_validate(settings)))
    assert "logs: 4 trajectories, 4 errors" in run_command("run", "logs", cwd=entered).output
    for stage in DATA_STAGES[1:]:
        run_stage(entered, stage)
    workspace = Workspace(entered)
    shown = {each.content for row in corpus(entered) for each in row.messages if each.fault}
    assert "Error 503: rack for [hidden] is being dusted" in shown
    assert {each.model for each in workspace.records(TRAJECTORIES)} == {
        "openai/timid",
        "openai/timid+guard",
        "openai/timid+retry",
    }
    [replayed] = [each for each in workspace.records(SKILLS) if each.logged_at]
    assert replayed.trigger.tool == "assign_ticket" and replayed.validation.passed_with
    run_command("export", "--format", "skills", "--output", "out", cwd=entered)
    runbook = (entered / "out/runbook.md").read_text()
    assert runbook.count("**Unvalidated**") == 1 and "After fly:\n\n1. Call it again" in runbook
    stored = [
        str(pq.read_table(path).to_pylist()) for path in entered.glob("data/logs/*/*.parquet")
    ]
    assert "example.org" not in str([stored, runbook, finished.policy.requests])
