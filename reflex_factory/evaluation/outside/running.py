"""Runs an outside benchmark. All of its scoring is the harness's own."""

import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from reflex_factory.evaluation.outside.catalog import HARNESSES, Harness
from reflex_factory.evaluation.outside.drivers.job import Job
from reflex_factory.evaluation.outside.installing import source, virtual_environment
from reflex_factory.evaluation.outside.trial import LOG, Installed, run_trial
from reflex_factory.models.protocol import Model
from reflex_factory.schemas.errors import FactoryError


@dataclass(frozen=True)
class BenchmarkRun:
    name: str
    subset: str | None = None
    tasks: int | None = None
    trials: int = 1
    checkout: Path | None = None
    concurrency: int = 4


@dataclass(frozen=True)
class BenchmarkScore:
    label: str
    version: str
    # Task id and score, one for each graded episode.
    results: list[tuple[str, float]]
    # Episodes lost to an outage or to the harness. They are not in `results`.
    excluded: int
    # The harness's headline figure, as the mean over trials. None if any trial had none.
    score: float | None
    metric: str


def _harness(name: str, subset: str | None) -> Harness:
    if name not in HARNESSES:
        raise FactoryError(f"There is no benchmark {name!r}. Choose from {', '.join(HARNESSES)}.")
    harness = HARNESSES[name]
    if subset is not None and subset not in harness.subsets:
        raise FactoryError(
            f"{name} has no subset {subset!r}. Choose from {', '.join(harness.subsets)}."
        )
    return harness


def parse_benchmark(text: str) -> tuple[str, str | None]:
    """Reads NAME or NAME:SUBSET."""
    name, colon, rest = text.partition(":")
    subset = rest if colon else None
    return _harness(name, subset).name, subset


async def run_benchmark(
    run: BenchmarkRun, agent: Model, user: Model, output: Path
) -> BenchmarkScore:
    """`user` plays the user, and the judge. Logs and raw results go in a new folder in `output`."""
    harness = _harness(run.name, run.subset)
    counts = {"tasks": run.tasks, "trials": run.trials, "concurrency": run.concurrency}
    for setting, count in counts.items():
        if count is not None and count < 1:
            raise FactoryError(f"A benchmark's {setting} must be at least 1, not {count}.")
    subset = run.subset or harness.subsets[0]
    label = f"{harness.name}:{subset}"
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
            f"{label} graded no episode: {cause[:300]}\nCheck the agent's and the user's models. "
            f"The log is {place / LOG}."
        )
    scores = [trial.score for trial in trials if trial.score is not None]
    score = fmean(scores) if len(scores) == len(trials) else None
    return BenchmarkScore(label, version, results, len(excluded), score, harness.metric)
