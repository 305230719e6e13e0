"""The resft stage: trains on the corpus, and gates the checkpoint."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE

from reflex_factory.logs.corpora import read_corpus
from reflex_factory.models.chat_format import ChatFormat
from reflex_factory.schemas.evaluations import TrainedOn
from reflex_factory.schemas.records import Conversation, Dropped
from reflex_factory.store.atomic import read_json, write_json
from reflex_factory.store.hashing import digest
from reflex_factory.store.tables import CORPUS, TASKS
from reflex_factory.store.user_files import data_files
from reflex_factory.tasks.gate import enforce
from reflex_factory.tasks.stage_run import StageRun, current_run
from reflex_factory.tasks.training import (
    LOG,
    checkpoint_facts,
    record_trained_on,
    train_and_stage,
    training_folder,
)
from reflex_factory.training.examples import write_examples

INTAKE = "intake.json"


def _rows(run: StageRun) -> Iterator[Conversation | Dropped]:
    settings = run.settings.resft
    if settings.kinds:
        yield from (row for row in run.workspace.records(CORPUS) if row.kind in settings.kinds)
    for path in data_files(run.workspace.root, settings.unverified, "resft.unverified"):
        for row in read_corpus(path):
            repeated = isinstance(row, Conversation) and run.evaluation_tasks.repeated_in(row)
            if repeated:
                reason = "repeats an evaluation task"
                row = Dropped(id=row.id, env_id=row.env_id, reason=reason, detail=repeated)
            yield row


def _tokenize_into(folder: Path, run: StageRun) -> None:
    from reflex_factory.models.embedded.weights import load_tokenizer

    settings = run.settings.resft
    chat = ChatFormat(load_tokenizer(settings.model), run.settings.models.policy.extra_body)
    intake = write_examples(_rows(run), chat, settings.max_length, folder)
    # DVC cannot plot a file that holds an empty list.
    write_json(folder / INTAKE, {"kept": intake.kept, "dropped": intake.dropped or None})


@task(name="train", cache_policy=NO_CACHE)
def train() -> None:
    run = current_run.get()
    settings = run.settings.resft
    tables = [
        table for table, used in ((CORPUS, settings.kinds), (TASKS, settings.unverified)) if used
    ]
    contents = [run.content(table, env_id) for table in tables for env_id in run.workspace.folders]
    folder = training_folder(run, digest(run.stamp, contents))
    if not (folder / INTAKE).is_file():
        _tokenize_into(folder, run)
    train_and_stage(run, folder, read_json(folder / INTAKE))
    rows = run.workspace.records(CORPUS) if settings.kinds else ()
    record_trained_on(
        run, (row.variant_id for row in rows if row.kind in settings.kinds), TrainedOn()
    )


def check_staged(run: StageRun) -> dict[str, Any]:
    met = enforce("resft", checkpoint_facts(run), run.settings, run.staged)
    log = read_json(run.staged / LOG)
    return {
        "kept": log["kept"] | {"updates": len(log["steps"])},
        "dropped": dict(Counter(each["reason"] for each in log["dropped"] or [])),
        "final_loss": log["steps"][-1]["loss"],
        "expectations_met": met,
    }


@task(name="gate", cache_policy=NO_CACHE)
def gate_checkpoint() -> dict[str, Any]:
    return check_staged(current_run.get())
