"""The evaluate stage: the base model and the checkpoint, on the same cases and the same engine."""

import shutil
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE

from reflex_factory.episodes.case import Case
from reflex_factory.evaluation.scores import Scored, run_policy, scoreboard
from reflex_factory.evaluation.selection import select_cases
from reflex_factory.progress import progress_bar
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.settings import ModelSettings, Sampling
from reflex_factory.store.hashing import digest
from reflex_factory.store.tables import EVALUATED
from reflex_factory.tasks.gate import enforce
from reflex_factory.tasks.sample import episode_facts
from reflex_factory.tasks.stage_run import StageRun, current_run


def _scopes(run: StageRun) -> dict[str, list[Case]]:
    """The most held-out scope comes first."""
    settings = run.settings.evaluate
    books = {env_id: run.cases(env_id) for env_id in run.workspace.folders}
    held_out = [
        books.pop(env_id) for env_id in list(books) if env_id in run.settings.environments.held_out
    ]
    unseen = select_cases(held_out, settings.split, settings.episodes)
    seen = select_cases(
        books.values(),
        settings.split,
        settings.unseen_task_episodes if unseen else settings.episodes,
    )
    if not unseen + seen:
        raise FactoryError(
            f"No task is in the {settings.split} split. Add tasks, or change environments.splits."
        )
    return {
        name: cases
        for name, cases in {"unseen_environments": unseen, "unseen_tasks": seen}.items()
        if cases
    }


@task(name="score", cache_policy=NO_CACHE)
async def score_policies() -> dict[str, Any]:
    run = current_run.get()
    settings = run.settings.evaluate
    if not run.workspace.checkpoint.is_dir():
        raise FactoryError(
            "There is no checkpoint to evaluate. Run `reflex-factory run resft` first."
        )
    scopes = _scopes(run)
    everything = [case for cases in scopes.values() for case in cases]
    sampling = settings.model_dump(include=set(Sampling.model_fields))
    results: dict[str, list[Scored]] = {}
    for name, weights in {
        "base": run.settings.resft.model,
        "resft": run.workspace.checkpoint,
    }.items():
        model = run.models.get(ModelSettings(name=f"local/{weights}", **sampling))
        with progress_bar(f"evaluate {name}"):
            results[name] = await run_policy(name, model, everything, settings.trials)
        await model.unload()
    shutil.rmtree(run.staged, ignore_errors=True)
    trajectories = [trajectory for scored in results.values() for _, trajectory in scored]
    for env_id in run.workspace.folders:
        run.write(
            EVALUATED,
            env_id,
            [each for each in trajectories if each.env_id == env_id],
            digest(run.stamp),
        )
    boards = {}
    for scope, cases in scopes.items():
        chosen = {case.variant.id for case in cases}
        in_scope = {
            name: [each for each in scored if each[0].variant.id in chosen]
            for name, scored in results.items()
        }
        boards[scope] = await scoreboard(in_scope, cases)
    first = next(iter(boards))
    return {"split": settings.split, "scope": first, **boards.pop(first), **boards}


@task(name="gate", cache_policy=NO_CACHE)
async def gate_evaluation() -> int:
    run = current_run.get()
    rows = [
        row
        for env_id in run.workspace.folders
        for row in await episode_facts(run, EVALUATED, env_id)
    ]
    return enforce("evaluate", {"trajectories": rows}, run.settings, run.staged)
