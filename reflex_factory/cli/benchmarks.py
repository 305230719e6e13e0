"""From the benchmark flags of `evaluate` to each policy's outside scores."""

import sys
from pathlib import Path

from reflex_factory.envs.imported.bfcl_package import cache_folder
from reflex_factory.evaluation.outside.running import BenchmarkRun, parse_benchmark, run_benchmark
from reflex_factory.evaluation.policies import Policy
from reflex_factory.models.cost import Metered
from reflex_factory.models.hub import ModelHub
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.evaluations import OutsideScore
from reflex_factory.schemas.settings import Settings


def benchmark_runs(
    names: list[str],
    tasks: int | None,
    checkouts: list[str],
    policies: list[Policy],
    settings: Settings,
) -> list[BenchmarkRun]:
    named = [parse_benchmark(each) for each in dict.fromkeys(names)]
    if named and (aided := next((each for each in policies if each.strategy), None)):
        raise FactoryError(
            f"A harness plays its own episodes, so it cannot run {aided.name}. Leave out the "
            "strategy."
        )
    paths = {
        name: Path(path).expanduser().resolve()
        for name, _, path in (each.partition("=") for each in checkouts)
    }
    if set(paths) - {name for name, _ in named}:
        raise FactoryError("--checkout takes NAME=PATH, for a benchmark that --benchmark names.")
    chosen = settings.evaluate
    return [
        BenchmarkRun(name, subset, tasks, chosen.trials, paths.get(name), chosen.concurrency)
        for name, subset in named
    ]


async def outside_scores(
    runs: list[BenchmarkRun], policies: list[Policy], settings: Settings, models: ModelHub
) -> dict[str, dict[str, OutsideScore]]:
    """Every policy meets the same user."""
    user, output = settings.models.user or policies[0].model, cache_folder() / "benchmark-runs"
    scores: dict[str, dict[str, OutsideScore]] = {policy.name: {} for policy in policies}
    if runs:
        print(f"{user.name} plays any user and judge. Logs go to {output}.", file=sys.stderr)
    for policy in policies:
        for run in runs:
            agent = Metered(models.get(policy.model))
            found = await run_benchmark(run, agent, models.get(user), output)
            fields = {name: value for name, value in vars(found).items() if name != "label"}
            scores[policy.name][found.label] = OutsideScore(**fields, usage=agent.usage)
        await models.unload()
    return scores
