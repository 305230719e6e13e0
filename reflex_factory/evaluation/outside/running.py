"""Runs outside benchmarks. Each benchmark's own harness does all of its scoring."""

import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from reflex_factory.envs.imported.bfcl_package import cache_folder
from reflex_factory.evaluation.outside.catalog import HARNESSES, Harness
from reflex_factory.evaluation.outside.drivers.job import Job
from reflex_factory.evaluation.outside.installing import source, virtual_environment
from reflex_factory.evaluation.outside.trial import LOG, Installed, run_trial
from reflex_factory.evaluation.policies import Policy
from reflex_factory.models.cost import Metered
from reflex_factory.models.hub import ModelHub
from reflex_factory.models.protocol import Model
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.evaluations import OutsideScore
from reflex_factory.schemas.settings import Settings


@dataclass(frozen=True)
class BenchmarkRun:
    """A request to run a benchmark. `tasks` caps how many of its tasks are played."""

    name: str
    subset: str | None = None
    tasks: int | None = None
    trials: int = 1
    checkout: Path | None = None
    concurrency: int = 4

    @property
    def chosen_subset(self) -> str:
        """Return the subset that was asked for, or else the benchmark's default one."""
        return self.subset or _harness(self.name, None).subsets[0]

    @property
    def label(self) -> str:
        return f"{self.name}:{self.chosen_subset}"


def _harness(name: str, subset: str | None) -> Harness:
    """Return the named harness, or raise if it or the subset is not on offer."""
    if name not in HARNESSES:
        raise FactoryError(f"There is no benchmark {name!r}. Choose from {', '.join(HARNESSES)}.")
    harness = HARNESSES[name]
    if subset is not None and subset not in harness.subsets:
        raise FactoryError(
            f"{name} has no subset {subset!r}. Choose from {', '.join(harness.subsets)}."
        )
    return harness


def parse_benchmark(text: str) -> tuple[str, str | None]:
    """Return the name and subset in NAME or NAME:SUBSET, or raise if either is unknown."""
    name, colon, rest = text.partition(":")
    subset = rest if colon else None
    return _harness(name, subset).name, subset


async def score_on_benchmarks(
    runs: Sequence[BenchmarkRun], policies: list[Policy], settings: Settings, models: ModelHub
) -> dict[str, dict[str, OutsideScore]]:
    """Return each policy's score on each benchmark. All policies meet the same simulated user."""
    if not runs:
        return {}
    user, output = settings.models.user or policies[0].model, cache_folder() / "benchmark-runs"
    print(f"{user.name} plays any user and judge. Logs go to {output}.", file=sys.stderr)
    scores: dict[str, dict[str, OutsideScore]] = {policy.name: {} for policy in policies}
    for policy in policies:
        for run in runs:
            agent = Metered(models.get(policy.model))
            score = await run_benchmark(run, agent, models.get(user), output)
            scores[policy.name][run.label] = score.model_copy(update={"usage": agent.usage})
        await models.unload()
    return scores


async def run_benchmark(run: BenchmarkRun, agent: Model, user: Model, output: Path) -> OutsideScore:
    """Run every trial of a benchmark and return the agent's score, averaged over the trials.

    `user` plays both the user and the judge. Logs and raw results go in a new folder in `output`.
    """
    harness = _harness(run.name, run.subset)
    counts = {"tasks": run.tasks, "trials": run.trials, "concurrency": run.concurrency}
    for setting, count in counts.items():
        if count is not None and count < 1:
            raise FactoryError(f"A benchmark's {setting} must be at least 1, not {count}.")
    subset = run.chosen_subset
    root, version = await source(harness, run.checkout)
    installed = Installed(harness, root, await virtual_environment(harness))
    output.mkdir(parents=True, exist_ok=True)
    # Harnesses resume from what they find, which would pass off an earlier model's replies.
    prefix = f"{harness.name}-{subset}-{time.strftime('%Y%m%d-%H%M%S')}-"
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir=output)).resolve()
    job = Job(str(root), subset, run.tasks, run.concurrency)
    trials, outage = [], None
    for sample in range(run.trials):
        place = folder / f"trial-{sample + 1}"
        grades, outage = await run_trial(
            installed, job, {"agent": agent, "user": user}, sample, place
        )
        trials.append(grades)
    results = [result for trial in trials for result in trial.results]
    excluded = [cause for trial in trials for _, cause in trial.excluded]
    if not results:
        cause = outage or (excluded[-1] if excluded else "it found no tasks")
        raise FactoryError(
            f"{run.label} graded no episode: {cause[:300]}\n"
            f"Check the agent's and the user's models. The log is {place / LOG}."
        )
    scores = [trial.score for trial in trials if trial.score is not None]
    score = fmean(scores) if len(scores) == len(trials) else None
    return OutsideScore(
        version=version,
        metric=harness.metric,
        score=score,
        results=results,
        excluded=len(excluded),
        tasks_left_out=trials[0].tasks_left_out,
    )
