"""Saves an evaluation to a folder, reads it back, and scores it again."""

from collections.abc import Iterator
from pathlib import Path

from reflex_factory.envs.folders import find_folder, load_definition
from reflex_factory.episodes.case import SIMPLEST_READER
from reflex_factory.episodes.case_set import CaseSet
from reflex_factory.evaluation.run import Evaluation
from reflex_factory.evaluation.scores import Results, scoreboard
from reflex_factory.models.hub import ModelHub
from reflex_factory.runtime.progress import tracked
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.evaluations import Manifest
from reflex_factory.schemas.records import Task, Trajectory, Variant
from reflex_factory.schemas.settings import Settings
from reflex_factory.store.atomic import write_json
from reflex_factory.store.shards import read_shard, write_shard
from reflex_factory.store.tables import EVALUATED, TASKS, VARIANTS
from reflex_factory.store.text import shown
from reflex_factory.store.user_files import read_yaml
from reflex_factory.verdicts.readers.opening import open_reader
from reflex_factory.verdicts.readers.protocol import Reader

MANIFEST = "manifest.json"
SCORES = "scores.json"


def save_evaluation(folder: Path, evaluation: Evaluation) -> None:
    """Write the cases, trajectories, manifest and scores into the folder."""
    scored = [episode for episodes in evaluation.results.values() for episode in episodes]
    for env_id in {run.env_id for _, run in scored}:
        in_env = [(case, run) for case, run in scored if run.env_id == env_id]
        tasks = {case.task.id: case.task for case, _ in in_env}
        variants = {case.variant.id: case.variant for case, _ in in_env}
        write_shard(TASKS.shard(folder, env_id), [*tasks.values()], Task, "")
        write_shard(VARIANTS.shard(folder, env_id), [*variants.values()], Variant, "")
        write_shard(EVALUATED.shard(folder, env_id), [run for _, run in in_env], Trajectory, "")
    write_json(folder / MANIFEST, evaluation.manifest)
    write_json(folder / SCORES, evaluation.scores)


def read_manifest(folder: Path) -> Manifest:
    """Return a saved evaluation's manifest, or raise if the folder holds no evaluation."""
    if not (folder / MANIFEST).is_file():
        raise FactoryError(
            f"{shown(folder)} holds no evaluation. Name data/evaluate, or a folder that "
            "`evaluate --save` made."
        )
    return read_yaml(folder / MANIFEST, Manifest)


def saved_shards(folder: Path) -> Iterator[tuple[str, list[Task], list[Variant], list[Trajectory]]]:
    """Yield each environment's id or path, with its saved tasks, variants and trajectories."""
    for scope in read_manifest(folder).scopes.values():
        for env_id, source in scope.items():
            yield (
                source,
                read_shard(TASKS.shard(folder, env_id), Task),
                read_shard(VARIANTS.shard(folder, env_id), Variant),
                read_shard(EVALUATED.shard(folder, env_id), Trajectory),
            )


async def regraded(
    folder: Path, environments: Path, reader: Reader = SIMPLEST_READER
) -> tuple[Results, Manifest, int]:
    """Replay a saved evaluation's trajectories, and return them with new verdicts.

    Also returns the manifest, and how many trajectories no longer replay. Those keep their old
    verdicts.
    """
    manifest, unreplayable = read_manifest(folder), 0
    results: Results = {name: [] for name in manifest.policies}
    for source, tasks, variants, runs in saved_shards(folder):
        definition = load_definition(find_folder(environments, source))
        case_set = CaseSet(definition, tasks, variants, manifest.max_calls, reader)
        graded = [run for run in runs if run.verdict]
        replays = await tracked(
            case_set[run.variant_id].verdict_on_replay(run.messages) for run in graded
        )
        verdicts = {
            run.id: verdict for run, verdict in zip(graded, replays, strict=True) if verdict
        }
        unreplayable += len(graded) - len(verdicts)
        for run in runs:
            regraded_run = run.with_verdict(verdicts[run.id]) if run.id in verdicts else run
            results[run.model].append((case_set[run.variant_id], regraded_run))
    return results, manifest, unreplayable


async def rescore(
    folder: Path, settings: Settings, environments: Path
) -> tuple[Evaluation, list[str]]:
    """Grade and score a saved evaluation again, calling no policy. Return it with any warning."""
    async with ModelHub() as models:
        reader = open_reader(settings, models)
        results, manifest, unreplayable = await regraded(folder, environments, reader)
        evaluation = Evaluation(results, manifest, await scoreboard(results, manifest))
    if not unreplayable:
        return evaluation, []
    return evaluation, [
        f"{unreplayable} trajectories no longer replay, as their environment has changed. They "
        "keep their old verdicts."
    ]
