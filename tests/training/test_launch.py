"""Training in processes of its own: several of them, on several machines, and after a kill."""

import shutil
import socket
import sys
import time

import psutil
import pytest
import torch
from safetensors.torch import load_file

from reflex_factory.episodes.scripted import ScriptedAgent
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.settings import Settings
from reflex_factory.store.shards import write_shard
from reflex_factory.store.tables import CORPUS, SKILLS, TASKS, VARIANTS
from reflex_factory.training.examples import write_examples
from reflex_factory.training.launch import launch
from reflex_factory.training.lessons import gather_lessons
from reflex_factory.training.worker import train
from reflex_factory.workspace.create import create_workspace
from reflex_factory.workspace.paths import Workspace
from tests.support.cases import case_of, wait
from tests.support.command import start_command
from tests.support.training import chat_of, steps_in
from tests.training.test_orpo import RETRY
from tests.training.test_training import as_row

CASES = [case_of("subject"), case_of("subject", "transient", "unavailable")]


def small_workspace(root, model, skills=(RETRY,), split="rl", **sections):
    """One rl task, and ReSFT examples that teach it to the tiny model."""
    resft = {"model": str(model), "method": "full", "learning_rate": 0.02, "epochs": 30}
    resft |= {"batch_size": 1, "accumulation": 2, "warmup": 0}
    orpo = {"steps": 1, "tasks_per_step": 2, "updates_per_step": 2, "temperature": 0.5}
    orpo |= {"learning_rate": 1e-3} | sections.pop("orpo", {})
    sections = {"environments": {"only": ["helpdesk"]}, "resft": resft, "orpo": orpo} | sections
    create_workspace(root, Settings.model_validate(sections))
    workspace = Workspace(root)
    task = CASES[0].task.model_copy(update={"split": split})
    variants = [case.variant for case in CASES]
    for table, records in ((TASKS, [task]), (VARIANTS, variants), (SKILLS, skills), (CORPUS, [])):
        shard = table.shard(workspace.data / table.stage, "helpdesk")
        write_shard(shard, records, table.record_type, "test")
    # After the fault it learns both to retry and to give up, so that rewards differ.
    rows = [
        as_row(case, wait(case.run(ScriptedAgent(case, habit))).messages)
        for case in CASES
        for habit in ("reference", "apology")
    ]
    write_examples(rows, chat_of(model), 4096, workspace.training_folder("resft"))
    return workspace


def weights(workspace, stage):
    return load_file(workspace.training_folder(stage) / "checkpoint/model.safetensors")


@pytest.fixture(scope="module")
def alone(tmp_path_factory, tiny_model):
    """Both stages in this one process."""
    workspace = small_workspace(tmp_path_factory.mktemp("alone"), tiny_model)
    train(workspace, "resft")
    shutil.copytree(
        workspace.training_folder("resft") / "checkpoint", workspace.checkpoint("resft")
    )
    train(workspace, "orpo")
    return workspace


@pytest.mark.slow
def test_two_processes_give_the_losses_of_one(tmp_path, tiny_model, alone):
    workspace = small_workspace(tmp_path, tiny_model, launch={"processes": 2})
    launch(workspace, "resft")
    one, two = (
        [step["loss"] for step in steps_in(each.training_folder("resft"))]
        for each in (alone, workspace)
    )
    assert len(two) == 60 and two[:10] == pytest.approx(one[:10], rel=1e-3)


@pytest.mark.slow
def test_a_second_machine_joins_orpo_and_the_update_is_that_of_one(tmp_path, tiny_model, alone):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    workspace = small_workspace(tmp_path, tiny_model, launch={"accelerate_config": "two.yaml"})
    (tmp_path / "two.yaml").write_text(
        "{compute_environment: LOCAL_MACHINE, distributed_type: MULTI_GPU, num_machines: 2, "
        f"num_processes: 2, main_process_ip: 127.0.0.1, main_process_port: {port}, "
        "rdzv_backend: static, same_network: true}"
    )
    shutil.copytree(alone.checkpoint("resft"), workspace.checkpoint("resft"))
    with start_command("join", "orpo", "--machine", 1, cwd=tmp_path) as second:
        try:
            launch(workspace, "orpo")
            assert second.wait(120) == 0, second.communicate()
        finally:
            second.kill()
    [one], [two] = (steps_in(each.training_folder("orpo")) for each in (alone, workspace))
    assert 0 < one["reward_faulted"] < 1 and one["taught_tokens"] > 0
    assert two == pytest.approx(one, rel=0.02, abs=1e-4)
    start = weights(alone, "resft")
    first, second = (
        torch.cat(
            [(value - start[name]).flatten() for name, value in weights(each, "orpo").items()]
        )
        for each in (alone, workspace)
    )
    assert (first - second).norm() < 0.05 * first.norm()


@pytest.mark.slow
def test_training_ends_with_a_killed_stage_and_resumes(tmp_path, tiny_model, alone, capfd):
    workspace = small_workspace(tmp_path, tiny_model, launch={"save_minutes": 0})
    script = (
        "from reflex_factory.training.launch import Workspace, launch;"
        "launch(Workspace.here(), 'resft')"
    )
    folder = workspace.training_folder("resft")
    with start_command("-c", script, program=sys.executable, cwd=tmp_path) as stage:
        while not any(folder.glob("saves/*/whole")):
            assert stage.poll() is None, stage.communicate()
            time.sleep(0.02)
        workers = psutil.Process(stage.pid).children()
        stage.kill()
        stage.wait()
        # Their ends of the pipes close when they are gone.
        stage.communicate(timeout=60)
    assert workers and not (folder / "steps.json").exists()
    train(workspace, "resft")
    assert "resuming after update" in capfd.readouterr().out
    assert steps_in(folder) == steps_in(alone.training_folder("resft"))
    torch.testing.assert_close(weights(workspace, "resft"), weights(alone, "resft"))


def test_work_that_processes_cannot_share_is_named(tmp_path, tiny_model):
    with pytest.raises(FactoryError, match=r"orpo\.tasks_per_step is 2.*a multiple of 3"):
        launch(small_workspace(tmp_path, tiny_model, launch={"processes": 3}), "orpo")


def test_a_missing_accelerate_config_is_named(tmp_path, tiny_model):
    workspace = small_workspace(tmp_path, tiny_model, launch={"accelerate_config": "gone.yaml"})
    with pytest.raises(FactoryError, match=r"gone\.yaml cannot be read"):
        launch(workspace, "resft")


def test_no_skill_is_refused_unless_opd_is_off_or_a_file_has_one(tmp_path, tiny_model):
    def share(name, **orpo):
        workspace = small_workspace(tmp_path / name, tiny_model, skills=[], orpo=orpo)
        return gather_lessons(workspace).share_with_skill

    with pytest.raises(FactoryError, match="No rl task has a skill"):
        share("none")
    assert share("off", opd_weight=0) == share("seed", algorithm="seed") == 0
    (tmp_path / "theirs.jsonl").write_text(
        '{"env_id": 7, "env_name": "helpdesk", "skills": ["Retry."]}'
    )
    assert share("file", skill_files=["../theirs.jsonl"]) == 1
    with pytest.raises(FactoryError, match=r"orpo\.steps to 0"):
        gather_lessons(small_workspace(tmp_path / "sft", tiny_model, split="sft"))
