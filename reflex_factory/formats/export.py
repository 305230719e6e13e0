"""Writes an export folder: the data, and a card that says where it came from."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from reflex_factory.formats import training_sets
from reflex_factory.models.wire import wire_tools
from reflex_factory.reflection.guidance import in_words, steps_in_words
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import LibraryEntry, Row, Skill
from reflex_factory.store.atomic import read_json, write_json
from reflex_factory.store.shards import read_shard
from reflex_factory.store.tables import CORPUS, LIBRARY, SKILLS, STAGE_TABLES, R, Table
from reflex_factory.store.user_files import shown
from reflex_factory.workspace.paths import Workspace

CONVERTERS = {
    "trl": training_sets.for_trl,
    "sharegpt": training_sets.for_sharegpt,
    "openai": training_sets.for_openai,
}


def _render(path: Path, template: str, **values: Any) -> None:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    path.write_text(templates.get_template(template).render(values), encoding="utf-8")


def _write_lines(path: Path, records: Iterable[Any]) -> int:
    count = 0
    with path.open("w", encoding="utf-8") as file:
        for record in records:
            file.write(json.dumps(record, ensure_ascii=False) + "\n")
            count += 1
    return count


def _write_rows(folder: Path, target: str, rows: Iterable[Row]) -> dict[str, Any]:
    """Rows are streamed, so the corpus need not fit in memory."""
    tallies: dict[str, Counter[str]] = {
        name: Counter() for name in ("kinds", "environments", "models")
    }

    def examples() -> Iterator[training_sets.Example]:
        for row in rows:
            for tally, key in zip(tallies.values(), (row.kind, row.env_id, row.model), strict=True):
                tally[key] += 1
            yield from CONVERTERS[target](row)

    lines = _write_lines(folder / "train.jsonl", examples())
    if target == "sharegpt":
        write_json(folder / "dataset_info.json", training_sets.SHAREGPT_INFO)
    return {"records": tallies["kinds"].total(), "lines": lines, **tallies}


def _write_skills(folder: Path, library: list[LibraryEntry], skills: list[Skill]) -> dict[str, Any]:
    by_environment: dict[str, list[Skill]] = {entry.env_id: [] for entry in library}
    for skill in skills:
        by_environment[skill.env_id].append(skill)
    lines = _write_lines(
        folder / "skills.jsonl",
        (
            {
                "env_id": entry.env_id,
                "env_name": entry.env_id,
                "environment_description": entry.description,
                "tools": wire_tools(entry.tools),
                "bad_patterns": entry.bad_patterns,
                "skills": [in_words(skill) for skill in by_environment[entry.env_id]],
                "skill_records": [skill.model_dump() for skill in by_environment[entry.env_id]],
            }
            for entry in library
        ),
    )
    _render(
        folder / "runbook.md",
        "runbook.md.jinja",
        library=library,
        skills=by_environment,
        steps=steps_in_words,
    )
    return {
        "records": len(skills),
        "lines": lines,
        "kinds": Counter(skill.recovery for skill in skills),
        "environments": Counter(skill.env_id for skill in skills),
        "models": Counter(skill.analyzer for skill in skills),
    }


def _published(workspace: Workspace, table: Table[R]) -> Iterator[R]:
    for env_id in workspace.folders:
        yield from read_shard(table.shard(workspace.data / table.stage, env_id), table.record_type)


def export_workspace(workspace: Workspace, target: str, folder: Path) -> dict[str, Any]:
    """The folder appears whole or not at all, and never replaces files."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise FactoryError(
            f"{shown(folder)} is not empty. Delete it, or name another with --output."
        )
    stages = list(STAGE_TABLES)
    upstream = stages[: stages.index("mine" if target == "skills" else "corpus") + 1]
    gates = {stage: read_json(workspace.metrics / f"{stage}.json") for stage in upstream}
    folder.parent.mkdir(parents=True, exist_ok=True)
    with workspace.locked(), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        staged = Path(scratch) / "export"
        staged.mkdir()
        if target == "skills":
            counts = _write_skills(
                staged, list(_published(workspace, LIBRARY)), list(_published(workspace, SKILLS))
            )
        else:
            counts = _write_rows(staged, target, _published(workspace, CORPUS))
        _render(staged / "README.md", "card.md.jinja", target=target, stages=gates, **counts)
        staged.replace(folder)
    return counts
