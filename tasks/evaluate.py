"""The evaluate stage: the base model and the checkpoints, on the same cases."""

import shutil
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE

from reflex_factory.evaluation.checkpoints import scoped_cases, score_weights
from reflex_factory.evaluation.scores import scoreboard
from reflex_factory.models.sources import weights_hash
from reflex_factory.store.hashing import digest
from reflex_factory.store.tables import EVALUATED
from reflex_factory.tasks.gate import enforce
from reflex_factory.tasks.sample import episode_facts
from reflex_factory.tasks.stage_run import current_run


@task(name="score", cache_policy=NO_CACHE)
async def score_policies() -> dict[str, Any]:
    run = current_run.get()
    settings = run.settings.evaluate
    *earlier, last = run.workspace.policies().items()
    # The last one is compared with each of the others.
    sources = dict([*earlier, *settings.also.items(), last])
    scopes = scoped_cases(map(run.cases, run.workspace.folders), settings.split, run.settings)
    everything = [case for cases in scopes.values() for case in cases]
    results = await score_weights(sources, everything, settings, run.models)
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
    weights = {name: weights_hash(source) for name, source in sources.items()}
    return {
        "split": settings.split,
        "scope": first,
        "weights": weights,
        **boards.pop(first),
        **boards,
    }


@task(name="gate", cache_policy=NO_CACHE)
async def gate_evaluation() -> int:
    run = current_run.get()
    rows = [
        row
        for env_id in run.workspace.folders
        for row in await episode_facts(run, EVALUATED, env_id)
    ]
    return enforce("evaluate", {"trajectories": rows}, run.settings, run.staged)
