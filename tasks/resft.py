"""The resft stage: trains on the corpus, and gates the checkpoint."""

import math
import shutil
from pathlib import Path
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE

from reflex_factory.models.memory import release_memory
from reflex_factory.progress import progress_bar
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import FORMAT_VERSION
from reflex_factory.store.atomic import link_or_copy, read_json, write_json
from reflex_factory.store.hashing import digest
from reflex_factory.store.tables import CORPUS
from reflex_factory.tasks.gate import enforce
from reflex_factory.tasks.stage_run import StageRun, current_run

LOG = "training.json"


def _train_into(folder: Path, run: StageRun) -> None:
    from reflex_factory.training.resft import train_resft

    with progress_bar("resft", unit="update") as bar:

        def on_step(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        log = train_resft(
            run.read_all(CORPUS),
            run.settings.resft,
            folder / "checkpoint",
            seed=run.settings.seed,
            extra_body=run.settings.models.policy.extra_body,
            on_step=on_step,
        )
    release_memory()
    steps = [
        {"step": step, "loss": loss if math.isfinite(loss) else None}
        for step, loss in enumerate(log.losses, start=1)
    ]
    # DVC cannot plot a file that holds an empty list.
    too_long = log.too_long or None
    summary = {"rows": log.rows, "trained_tokens": log.trained_tokens, "too_long": too_long}
    write_json(folder / LOG, {"format_version": FORMAT_VERSION, **summary, "steps": steps})


@task(name="train", cache_policy=NO_CACHE)
def train() -> None:
    """DVC deletes the checkpoint before a rerun, so the latest one is kept by fingerprint."""
    run = current_run.get()
    fingerprint = digest(
        run.stamp, [run.content(CORPUS, env_id) for env_id in run.workspace.folders]
    )
    kept = run.workspace.scratch / "training" / fingerprint
    if not (kept / LOG).is_file():
        _train_into(kept, run)
    for other in kept.parent.iterdir():
        if other != kept:
            shutil.rmtree(other)
    shutil.rmtree(run.staged, ignore_errors=True)
    shutil.copytree(kept, run.staged, copy_function=link_or_copy)


def check_staged(run: StageRun) -> dict[str, Any]:
    from reflex_factory.models.embedded.weights import check_weights

    log = read_json(run.staged / LOG)
    try:
        check_weights(str(run.staged / "checkpoint"))
        problem = None
    except FactoryError as error:
        problem = str(error)
    facts = {
        "steps": [{"id": f"step {each['step']}", "loss": each["loss"]} for each in log["steps"]],
        "checkpoint": [{"id": "checkpoint", "note": problem, "loads": problem is None}],
    }
    met = enforce("resft", facts, run.settings, run.staged)
    return {
        "kept": {
            "rows": log["rows"],
            "trained tokens": log["trained_tokens"],
            "updates": len(log["steps"]),
        },
        "dropped": {"longer than resft.max_length": len(log["too_long"])}
        if log["too_long"]
        else {},
        "final_loss": log["steps"][-1]["loss"],
        "expectations_met": met,
    }


@task(name="gate", cache_policy=NO_CACHE)
def gate_checkpoint() -> dict[str, Any]:
    return check_staged(current_run.get())
