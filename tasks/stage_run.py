"""What a stage has at hand while it runs: the workspace, the models and the shards."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from uuid import uuid4

from reflex_factory.episodes.case_set import CaseSet
from reflex_factory.models.allowance import Allowance
from reflex_factory.models.cache import ReplyStore
from reflex_factory.models.hub import ModelHub
from reflex_factory.models.ledger import Ledger
from reflex_factory.reflection.evidence import Evidence, gather_evidence
from reflex_factory.reflection.leaks import EvaluationTasks
from reflex_factory.schemas.logged import LOGS
from reflex_factory.schemas.model_settings import ModelSettings
from reflex_factory.schemas.records import FORMAT_VERSION
from reflex_factory.store.atomic import replace_folder, write_bytes, write_json
from reflex_factory.store.hashing import digest
from reflex_factory.store.shards import read_shard, required_info, shard_info, write_shard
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
from reflex_factory.strategies.inputs import StrategyInputs, gather_inputs
from reflex_factory.strategies.player import Player
from reflex_factory.workspace.paths import MADE_FROM, Workspace
from reflex_factory.workspace.probe import made_from, stage_stamp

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
    def aids(self) -> StrategyInputs:
        """The pool runs before any skill is mined, so it has only those of logs and files."""
        workspace = self.workspace
        skills = [] if self.stage == "sample" else self.read_all(SKILLS)
        return gather_inputs(
            workspace.root, self.settings, workspace.books, skills + self.read(LOGGED_SKILLS, LOGS)
        )

    def player(self, settings: ModelSettings) -> Player:
        return Player(self.models.get(settings), self.aids, self.settings.strategies)

    def path(self, table: Table[Any], env_id: str) -> Path:
        folder = self.staged if table.stage == self.stage else self.workspace.data / table.stage
        return table.shard(folder, env_id)

    def read(self, table: Table[R], env_id: str) -> list[R]:
        return read_shard(self.path(table, env_id), table.record_type)

    def earlier(self, table: Table[R], env_id: str) -> list[R]:
        """What this stage published last time, if that is still there."""
        path = table.shard(self.published, env_id)
        return read_shard(path, table.record_type) if shard_info(path) else []

    def basis(self, *keys: str) -> str:
        """Of the code, the seed and those parts of the stamp."""
        return digest([self.stamp[key] for key in ("code", "seed", *keys)])

    def read_all(self, table: Table[R]) -> list[R]:
        return [record for env_id in self.workspace.folders for record in self.read(table, env_id)]

    def content(self, table: Table[Any], env_id: str) -> str:
        return required_info(self.path(table, env_id)).content

    def write(self, table: Table[R], env_id: str, records: Sequence[R], fingerprint: str) -> None:
        write_shard(self.path(table, env_id), records, table.record_type, fingerprint)

    def cases(self, env_id: str) -> CaseSet:
        return self.workspace.cases(env_id, self.read)

    def evidence(self, env_id: str) -> list[Evidence]:
        trajectories = self.read(TRAJECTORIES, env_id) + self.read(FALLBACKS, env_id)
        return gather_evidence(self.cases(env_id), self.read(PAIRS, env_id), trajectories)

    def retry_next_run(self) -> None:
        write_bytes(self.workspace.retry_marker(self.stage), uuid4().hex.encode())

    def publish(self, metrics: dict[str, Any], path: Path | None = None) -> None:
        write_json(self.staged / MADE_FROM, made_from(self.workspace, self.stage))
        replace_folder(self.published, self.staged)
        write_json(
            path or self.workspace.metrics / f"{self.stage}.json",
            {"format_version": FORMAT_VERSION} | metrics,
        )


@dataclass(frozen=True)
class Accounts:
    """The reply cache and the ledger, which all who work on a stage share."""

    replies: ReplyStore
    ledger: Ledger
    workers: int = 1


@asynccontextmanager
async def local_accounts(workspace: Workspace) -> AsyncIterator[Accounts]:
    accounts = Accounts(
        ReplyStore(workspace.replies), Ledger(workspace.settings.budget, workspace.spent)
    )
    try:
        yield accounts
    finally:
        await accounts.ledger.close()
        await accounts.replies.close()


@asynccontextmanager
async def running(
    root: Path, stage: str, accounts: Accounts | None = None
) -> AsyncIterator[StageRun]:
    workspace = Workspace(root)
    settings = workspace.settings
    async with (
        nullcontext(accounts) if accounts else local_accounts(workspace) as shared,
        ModelHub(
            shared.replies, settings.seed, Allowance(shared.ledger, settings.budget), shared.workers
        ) as models,
    ):
        workspace.reading_with = lambda: (models, shared.replies)
        run = StageRun(workspace, stage, models)
        token = current_run.set(run)
        try:
            yield run
        finally:
            current_run.reset(token)
