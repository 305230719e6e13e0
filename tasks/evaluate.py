"""The evaluate stage: the base model and the checkpoints, on the same cases."""

import shutil
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE

from reflex_factory.evaluation.policies import embedded_policy, manifest_of, run_policies
from reflex_factory.evaluation.saved import SCORES, save_results
from reflex_factory.evaluation.scores import scoreboard
from reflex_factory.evaluation.selection import scoped_cases
from reflex_factory.store.atomic import write_json
from reflex_factory.store.tables import EVALUATED
from reflex_factory.tasks.gate import enforce
from reflex_factory.tasks.sample import episode_facts
from reflex_factory.tasks.stage_run import current_run


@task(name="score", cache_policy=NO_CACHE)
async def score_policies() -> dict[str, Any]:
    run = current_run.get()
    settings = run.settings.evaluate
    (_, base), *earlier, last = run.workspace.policies().items()
    policies = [
        embedded_policy("base", base, settings),
        *(
            embedded_policy(f"base+{each}", base, settings, each)
            for each in dict.fromkeys(settings.strategies)
        ),
        # The last one is compared with each of the others.
        *(embedded_policy(*each, settings) for each in (*earlier, *settings.also.items(), last)),
    ]
    scopes = scoped_cases(run.workspace.case_sets().values(), settings.split, run.settings)
    everything = [case for cases in scopes.values() for case in cases]
    results = await run_policies(policies, everything, run.settings, run.models, run.aids)
    manifest = manifest_of(policies, scopes, settings.split, run.settings)
    shutil.rmtree(run.staged, ignore_errors=True)
    save_results(run.staged, results, manifest)
    scores = await scoreboard(results, manifest)
    write_json(run.staged / SCORES, scores)
    return scores


@task(name="gate", cache_policy=NO_CACHE)
async def gate_evaluation() -> int:
    run = current_run.get()
    scored = [env_id for env_id in run.workspace.folders if run.path(EVALUATED, env_id).is_file()]
    rows = [row for env_id in scored for row in await episode_facts(run, EVALUATED, env_id)]
    return enforce("evaluate", {"trajectories": rows}, run.settings, run.staged)
