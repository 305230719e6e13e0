"""Writes the report: static files that need no server and no network."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reflex_factory.evaluation.saved import MANIFEST, SCORES, read_manifest, saved_shards
from reflex_factory.prompts import render_template
from reflex_factory.report.curves import charts
from reflex_factory.report.library import Library, Mined
from reflex_factory.report.overview import funnel, heat_maps, intervals, latest_changes
from reflex_factory.report.score_table import SCOPES, detail_tables, headline_tables
from reflex_factory.report.shelves import PER_CHUNK
from reflex_factory.schemas.logged import LOGS
from reflex_factory.store import tables
from reflex_factory.store.atomic import read_json
from reflex_factory.store.tables import R, Table, dropped_by, retired_by
from reflex_factory.workspace.paths import Workspace

ASSETS = Path(__file__).with_name("assets")


def _add_workspace(library: Library, workspace: Workspace, stages: list[str]) -> None:
    """Whatever its stages have published so far."""

    def read(table: Table[R], env_id: str) -> list[R]:
        return workspace.read(table, env_id) if workspace.has(table, env_id) else []

    for env_id in workspace.folders:
        variants = read(tables.VARIANTS, env_id)
        # A stage that has not been run again yet may name records that are gone.
        known = {each.id for each in variants}
        sampled, fallbacks = (
            [run for run in read(table, env_id) if run.variant_id in known]
            for table in (tables.TRAJECTORIES, tables.FALLBACKS)
        )
        runs = {each.id for each in sampled + fallbacks}
        pairs = read(tables.PAIRS, env_id)
        pairs = [each for each in pairs if {each.success_id, each.failure_id} <= runs]
        skills = read(tables.SKILLS, env_id)
        rows = [each for each in read(tables.CORPUS, env_id) if each.variant_id in known]
        library.add_mined(Mined(variants, sampled, fallbacks, pairs, skills, rows))
        for stage in (each for each in stages if each != LOGS):
            library.add_dropped(stage, read(dropped_by(stage), env_id))
            library.add_dropped(stage, read(retired_by(stage), env_id))
    library.add_dropped(LOGS, read(dropped_by(LOGS), LOGS))
    if workspace.has(tables.LOGGED_SKILLS, LOGS):
        library.add_mined(Mined(skills=workspace.unvalidated_skills()))


def _add_evaluation(library: Library, name: str, folder: Path) -> dict[str, Any]:
    scopes = {
        env_id: scope for scope, ids in read_manifest(folder).scopes.items() for env_id in ids
    }
    for _, _, variants, runs in saved_shards(folder):
        scope = SCOPES.get(scopes[runs[0].env_id], "").lower()
        library.add_runs(f"{name}: {scope}" if scope else name, runs, variants)
    evaluation = read_json(folder / SCORES)
    return {
        "name": name,
        "sampling": evaluation["sampling"],
        "advantages": evaluation["advantages"],
        "intervals": intervals(evaluation),
        "headlines": headline_tables(evaluation),
        "details": detail_tables(evaluation),
    }


def _saved(workspace: Workspace | None, included: list[Path]) -> Iterator[tuple[str, Path]]:
    for stage in ("evaluate", "recheck"):
        if workspace and (workspace.data / stage / MANIFEST).is_file():
            yield stage, workspace.data / stage
    yield from ((folder.resolve().name, folder) for folder in included)


def _existing(paths: dict[str, Path]) -> dict[str, Any]:
    return {name: read_json(path) for name, path in paths.items() if path.is_file()}


def write_site(
    folder: Path,
    workspace: Workspace | None,
    included: list[Path],
    data_docs: dict[str, list[str]],
    units: dict[str, str],
) -> None:
    """`included` are saved evaluations; `data_docs` is Great Expectations' HTML, by stage.

    `units` has the stages of the funnel, each with what it counts.
    """
    library = Library(folder / "data")
    metrics, logs = {}, {}
    if workspace:
        _add_workspace(library, workspace, [*units])
        metrics = _existing({stage: workspace.metrics / f"{stage}.json" for stage in units})
        logs = _existing(
            {stage: workspace.data / stage / "training.json" for stage in workspace.trained_stages}
        )
    evaluations = [_add_evaluation(library, *each) for each in _saved(workspace, included)]
    library.close()
    values = {
        "counts": {name: shelf.count for name, shelf in library.shelves.items()},
        "per_chunk": PER_CHUNK,
        "gates": list(data_docs),
        "evaluations": evaluations,
        "changes": latest_changes(workspace.history(), library) if workspace else [],
        "funnel": funnel(metrics, units),
        "heat_maps": heat_maps(library),
        "charts": charts({stage: log["steps"] for stage, log in logs.items()}),
    }
    for page in ("index.html", "browse.html"):
        (folder / page).write_text(render_template(__file__, page, **values), encoding="utf-8")
    for stage, results in data_docs.items():
        text = render_template(__file__, "gate.html", **values, stage=stage, results=results)
        (folder / f"gate-{stage}.html").write_text(text, encoding="utf-8")
    for asset in ASSETS.iterdir():
        shutil.copyfile(asset, folder / asset.name)
