"""Each test plants a defect in a stage's staged files, behind the producer's back."""

import json
import shutil

import pytest

from reflex_factory.models.hub import ModelHub
from reflex_factory.schemas.errors import GateError
from reflex_factory.schemas.messages import Message
from reflex_factory.schemas.records import Step, Trajectory, Validation
from reflex_factory.store import tables
from reflex_factory.store.shards import read_shard, write_shard
from reflex_factory.tasks.driver import gate
from reflex_factory.tasks.pipeline import stages
from reflex_factory.tasks.stage_run import StageRun
from reflex_factory.tasks.training import LOG
from reflex_factory.workspace.paths import Workspace
from tests.support.cases import use, wait
from tests.support.stages import DATA_STAGES


@pytest.fixture
def staged(copied):
    def stage_again(stage):
        run = StageRun(Workspace(copied), stage, {}, ModelHub())
        shutil.copytree(run.published, run.staged)
        return run

    return stage_again


def check(run):
    return wait(gate(stages()[run.stage], run))


def plant(run, table, change, index=0):
    """Changes one record, and returns the gate's complaint with that record's id."""
    records = run.shard("helpdesk").read(table)
    records[index] = records[index].model_copy(update=change(records[index]))
    run.shard("helpdesk").write([table], records, "planted")
    with pytest.raises(GateError) as refusal:
        check(run)
    assert records[index].id in str(refusal.value)
    return str(refusal.value)


def with_answer(row, **fields):
    return {"messages": [*row.messages[:-1], row.messages[-1].model_copy(update=fields)]}


@pytest.mark.parametrize("stage, table", [("synthesize", tables.ROWS), ("corpus", tables.CORPUS)])
def test_a_failed_row(staged, stage, table):
    complaint = plant(
        staged(stage), table, lambda row: {"messages": row.messages[:2] + row.messages[-1:]}
    )
    assert "do not pass the verifier" in complaint


def test_a_row_with_an_invented_tool_result(staged):
    def forge(row):
        result = row.messages[-2].model_copy(update={"content": row.messages[-2].content + " "})
        return {"messages": [*row.messages[:-2], result, row.messages[-1]]}

    assert "do not pass the verifier" in plant(staged("corpus"), tables.CORPUS, forge)


def test_a_row_from_the_reference_agent(staged):
    complaint = plant(
        staged("synthesize"), tables.ROWS, lambda row: {"model": "scripted/reference"}
    )
    assert "not written by the behaviour policy" in complaint


def test_a_leaked_skill(staged):
    run = staged("corpus")
    skill = run.shard("helpdesk").read(tables.SKILLS)[0]

    def leak(row):
        return {"messages": [Message(role="system", content=skill.diagnosis), *row.messages[1:]]}

    assert "quote or mention a skill" in plant(run, tables.CORPUS, leak)


def test_a_skill_mentioned_in_reasoning(staged):
    complaint = plant(
        staged("corpus"), tables.CORPUS, lambda row: with_answer(row, reasoning="The hint says so.")
    )
    assert "quote or mention a skill" in complaint


def test_a_near_duplicate_of_an_evaluation_task(staged):
    run = staged("corpus")
    task = next(each for each in run.shard("banking").read(tables.TASKS) if "/pay-" in each.id)

    def repeat(row):
        asked = Message(role="user", content=f"{task.instruction.upper()} Thanks!")
        return {"messages": [row.messages[0], asked, *row.messages[2:]]}

    complaint = plant(run, tables.CORPUS, repeat)
    assert "repeat an evaluation task" in complaint and task.id in complaint


def test_a_row_with_no_trained_turn(staged):
    def unmark(row):
        return {"messages": [each.model_copy(update={"train": False}) for each in row.messages]}

    assert "nothing to train on" in plant(staged("corpus"), tables.CORPUS, unmark)


@pytest.mark.parametrize("stage", DATA_STAGES[1:])
def test_an_empty_table(staged, stage):
    run = staged(stage)
    assert check(run) > 0
    for env_id in run.workspace.folders:
        run.shard(env_id).write([stages()[stage].writes[0]], [], "planted")
    with pytest.raises(GateError, match=r"- (No |The corpus is empty|The policy wrote no row)"):
        check(run)


def test_a_task_that_an_idle_agent_passes(staged):
    def idle(task):
        return {"plan": [use("list_tickets", customer="Gus")], "changes": [], "facts": []}

    assert "doing nothing passes" in plant(staged("environments"), tables.TASKS, idle)


def test_an_unrecoverable_variant(staged):
    complaint = plant(
        staged("faults"), tables.VARIANTS, lambda variant: {"rate": 1.0, "spare_recovery": False}, 1
    )
    assert "cannot be recovered from" in complaint


def test_unbalanced_families(staged):
    run = staged("faults")
    variants = [
        each.model_copy(
            update={
                "strike": each.strike.model_copy(
                    update={"kind": "transient", "family": "rate_limit"}
                )
            }
        )
        for each in run.shard("helpdesk").read(tables.VARIANTS)
        if each.strike
    ]
    run.shard("helpdesk").write([tables.VARIANTS], variants, "planted")
    with pytest.raises(GateError, match=r"far too often.\n +helpdesk/rate_limit"):
        check(run)


def test_a_null_verdict(staged):
    assert "no named exclusion" in plant(
        staged("sample"), tables.TRAJECTORIES, lambda run: {"success": None}
    )


@pytest.mark.parametrize(
    "change, expected",
    [
        (lambda pair: {"success_id": pair.failure_id}, "not a success and a failure"),
        (lambda pair: {"t_star": 2}, "not the state before t*"),
    ],
)
def test_a_broken_pair(staged, change, expected):
    assert expected in plant(staged("pair"), tables.PAIRS, change)


@pytest.mark.parametrize(
    "change, expected",
    [
        ({"steps": [Step(say="Call reboot_server.", tool="reboot_server")]}, "does not exist"),
        ({"steps": [Step(say="Be careful.")], "recovery": "retry"}, "no tool or step"),
        ({"validation": None}, "not shown to help"),
        (
            {"validation": Validation(replays=2, passed_with=1, passed_without=1)},
            "not shown to help",
        ),
    ],
)
def test_a_bad_skill(staged, change, expected):
    assert expected in plant(staged("mine"), tables.SKILLS, lambda skill: change)


@pytest.mark.parametrize(
    "loss, everywhere",
    [(float("nan"), False), (float("nan"), True), (None, True), (float("inf"), False)],
)
def test_a_loss_that_is_not_finite(staged, loss, everywhere):
    run = staged("resft")
    log = json.loads((run.staged / LOG).read_text())
    for step in log["steps"] if everywhere else log["steps"][2:3]:
        step["loss"] = loss
    (run.staged / LOG).write_text(json.dumps(log))
    with pytest.raises(GateError, match=r"(?s)loss is not finite.*step 3"):
        check(run)


def test_a_damaged_checkpoint(staged):
    run = staged("resft")
    (run.staged / "checkpoint/adapter_model.safetensors").write_bytes(b"cut short")
    with pytest.raises(GateError, match="checkpoint does not load"):
        check(run)


def test_a_rollout_with_an_unearned_reward_or_an_evaluation_task(staged):
    run = staged("orpo")
    path = run.staged / "rollouts/00001.parquet"
    first, second, *rest = read_shard(path, Trajectory)
    held_out = run.shard("banking").cases().split("test")[0].variant.id
    planted = [
        first.model_copy(update={"success": True}),
        second.model_copy(update={"variant_id": held_out}),
    ]
    write_shard(path, planted + rest, Trajectory, "planted")
    with pytest.raises(GateError) as refusal:
        check(run)
    assert f"fail on replay.\n    {first.id}" in str(refusal.value)
    assert f"outside the rl split.\n    {second.id}" in str(refusal.value)
