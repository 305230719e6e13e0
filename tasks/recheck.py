"""The recheck stage: the last checkpoint, on the tools that have changed since it was trained."""

import shutil
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE

from reflex_factory.evaluation.policies import embedded_policy, manifest_of, run_policies
from reflex_factory.evaluation.saved import SCORES, save_results
from reflex_factory.evaluation.scores import scoreboard
from reflex_factory.evaluation.selection import MAIN, select_cases
from reflex_factory.store.atomic import write_json
from reflex_factory.tasks.stage_run import current_run


@task(name="score", cache_policy=NO_CACHE)
async def score_previous() -> dict[str, Any] | None:
    """None if the changed environments have no task to score."""
    run = current_run.get()
    workspace, settings = run.workspace, run.settings.evaluate
    shutil.rmtree(run.staged, ignore_errors=True)
    stage, changed = workspace.outdated_checkpoint()
    cases = select_cases(
        map(run.cases, changed), settings.split, dict.fromkeys(MAIN, settings.episodes)
    )
    if not cases:
        return None
    policies = [embedded_policy(f"previous {stage}", workspace.weights(stage), settings)]
    results = await run_policies(policies, cases, run.settings, run.models, run.aids)
    manifest = manifest_of(policies, {"changed": cases}, settings.split, run.settings)
    save_results(run.staged, results, manifest)
    scores = await scoreboard(results, manifest)
    write_json(run.staged / SCORES, scores)
    return scores
