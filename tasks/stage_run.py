"""What a stage has at hand while it runs: the workspace, the models and the shards."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from typing import Any
from uuid import uuid4

from reflex_factory.episodes.casebook import Casebook
from reflex_factory.formats.aid_files import gather_aids
from reflex_factory.models.hub import ModelHub
from reflex_factory.reflection.evidence import Evidence, gather_evidence
from reflex_factory.reflection.leaks import EvaluationTasks
from reflex_factory.schemas.logged import LOGS
from reflex_factory.schemas.records import FORMAT_VERSION
from reflex_factory.schemas.settings import ModelSettings
from reflex_factory.store.atomic import replace_folder, write_bytes, write_json
from reflex_factory.store.shards import read_shard, required_info, write_shard
from reflex_factory.store.tables import (
    FALLBACKS,
    LOGGED_SKILLS,
    PAIRS,
    SKILLS,
    TASKS,
    TRAJECTORIES,
    R,
    Table,
)
from reflex_factory.strategies.aids import Aids
from reflex_factory.strategies.player import Player
from reflex_factory.workspace.paths import Workspace
from reflex_factory.workspace.probe import stage_stamp

# Prefect tasks are passed names only, and find the rest here.
current_run: ContextVar["StageRun"] = ContextVar("current_run")


class StageRun:
    """Reads earlier stages from data/, and its own stage from staging."""

    def __init__(self, workspace: Workspace, stage: str, models: ModelHub) -> None:
        self.workspace = workspace
        self.settings = workspace.settings
        self.stage = stage
        self.models = models
        self.staged = workspace.staging(stage)
        self.published = workspace.data / stage

    @cached_property
    def stamp(self) -> dict[str, Any]:
        return stage_stamp(self.workspace, self.stage)

    @cached_property
    def evaluation_tasks(self) -> EvaluationTasks:
        return EvaluationTasks(self.read_all(TASKS), self.settings.corpus.near_duplicate)

    @cached_property
    def aids(self) -> Aids:
        """The pool runs before any skill is mined, so it has only those of logs and files."""
        workspace = self.workspace
        skills = [] if self.stage == "sample" else self.read_all(SKILLS)
        return gather_aids(
            workspace.root, self.settings, workspace.books, skills + self.read(LOGGED_SKILLS, LOGS)
        )

    def player(self, settings: ModelSettings) -> Player:
        return Player(self.models.get(settings), self.aids, self.settings.strategies)

    def path(self, table: Table[Any], env_id: str) -> Path:
        folder = self.staged if table.stage == self.stage else self.workspace.data / table.stage
        return table.shard(folder, env_id)

    def read(self, table: Table[R], env_id: str) -> list[R]:
        return read_shard(self.path(table, env_id), table.record_type)

    def read_all(self, table: Table[R]) -> list[R]:
        return [record for env_id in self.workspace.folders for record in self.read(table, env_id)]

    def content(self, table: Table[Any], env_id: str) -> str:
        return required_info(self.path(table, env_id)).content

    def write(self, table: Table[R], env_id: str, records: Sequence[R], fingerprint: str) -> None:
        write_shard(self.path(table, env_id), records, table.record_type, fingerprint)

    def cases(self, env_id: str) -> Casebook:
        return self.workspace.cases(env_id, self.read)

    def evidence(self, env_id: str) -> list[Evidence]:
        trajectories = self.read(TRAJECTORIES, env_id) + self.read(FALLBACKS, env_id)
        return gather_evidence(self.cases(env_id), self.read(PAIRS, env_id), trajectories)

    def retry_next_run(self) -> None:
        write_bytes(self.workspace.retry_marker(self.stage), uuid4().hex.encode())

    def publish(self, metrics: dict[str, Any], path: Path | None = None) -> None:
        replace_folder(self.published, self.staged)
        write_json(
            path or self.workspace.metrics / f"{self.stage}.json",
            {"format_version": FORMAT_VERSION} | metrics,
        )


@asynccontextmanager
async def running(root: Path, stage: str) -> AsyncIterator[StageRun]:
    workspace = Workspace(root)
    async with ModelHub(workspace.replies, workspace.settings.seed) as models:
        run = StageRun(workspace, stage, models)
        token = current_run.set(run)
        try:
            yield run
        finally:
            current_run.reset(token)
