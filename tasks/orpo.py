"""The orpo stage: reinforcement learning from the ReSFT checkpoint, and its gate."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE

from reflex_factory.evaluation.policies import trained_on
from reflex_factory.models.sources import weights_hash
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.evaluations import TrainedOn
from reflex_factory.schemas.records import Trajectory
from reflex_factory.store.atomic import read_json
from reflex_factory.store.hashing import digest
from reflex_factory.store.shards import read_shard
from reflex_factory.store.tables import SKILLS, TASKS, VARIANTS, Table
from reflex_factory.tasks.gate import enforce
from reflex_factory.tasks.stage_run import StageRun, current_run
from reflex_factory.tasks.training import (
    LOG,
    checkpoint_facts,
    record_trained_on,
    stage_log,
    train_and_stage,
    training_folder,
)
from reflex_factory.training.launch import ROLLOUTS
from reflex_factory.training.lessons import gather_lessons
from reflex_factory.training.orpo_log import FIGURES
from reflex_factory.workspace.probe import contract_hash

READS: list[Table[Any]] = [TASKS, VARIANTS, SKILLS]


@task(name="train", cache_policy=NO_CACHE)
def train() -> None:
    run = current_run.get()
    workspace = run.workspace
    if not run.settings.orpo.steps:
        # One empty step, so that `dvc plots` still finds every column.
        stage_log(run, {"steps": [{"step": 0, "loss": None} | dict.fromkeys(FIGURES)]})
        return
    start = workspace.checkpoint("resft")
    if not start.is_dir():
        raise FactoryError("ORPO starts from the ReSFT checkpoint. Run `reflex-factory run resft`.")
    lessons = gather_lessons(workspace)
    inputs = [
        [contract_hash(workspace, env_id), *(run.content(table, env_id) for table in READS)]
        for env_id in workspace.folders
    ]
    folder = training_folder(run, digest(run.stamp, weights_hash(str(start)), inputs))
    log = {"tasks": len(lessons.tasks), "tasks_with_skill": round(lessons.share_with_skill, 4)}
    train_and_stage(run, folder, log)
    record_trained_on(
        run, (each.variant_id for each in _rollouts(run)), trained_on(start) or TrainedOn()
    )


def _rollouts(run: StageRun) -> Iterator[Trajectory]:
    for path in sorted((run.staged / ROLLOUTS).glob("*.parquet")):
        yield from read_shard(path, Trajectory)


async def check_staged(run: StageRun) -> dict[str, Any]:
    if not run.settings.orpo.steps:
        return {"kept": {"steps": 0}, "dropped": {}, "expectations_met": 0}
    cases = {
        case.variant.id: case for env_id in run.workspace.folders for case in run.cases(env_id)
    }
    rollouts = [
        {
            "id": each.id,
            "from_rl_split": cases[each.variant_id].task.split == "rl",
            "reward_earned": not each.success
            or await cases[each.variant_id].replays_to_pass(each.messages),
        }
        for each in _rollouts(run)
    ]
    met = enforce("orpo", checkpoint_facts(run) | {"rollouts": rollouts}, run.settings, run.staged)
    log = read_json(run.staged / LOG)
    series = {
        name: [step[name] for step in log["steps"] if step[name] is not None] for name in FIGURES
    }
    del series["rollouts"]
    return {
        "kept": {"rl tasks": log["tasks"], "rollouts": len(rollouts), "steps": len(log["steps"])},
        "dropped": {},
        "tasks_with_skill": log["tasks_with_skill"],
        **{name: round(fmean(values), 5) for name, values in series.items() if values},
        "expectations_met": met,
    }


@task(name="gate", cache_policy=NO_CACHE)
async def gate_checkpoint() -> dict[str, Any]:
    return await check_staged(current_run.get())
