"""The Prefect tasks of the stages that work one environment at a time."""

from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Protocol

from prefect import task
from prefect.cache_policies import NO_CACHE

from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import CAUSES, Dropped, Stored
from reflex_factory.store.atomic import link_or_copy
from reflex_factory.store.hashing import digest
from reflex_factory.store.shards import required_info, shard_info
from reflex_factory.store.tables import STAGE_TABLES, TASKS, Table, dropped_by
from reflex_factory.tasks import corpus, environments, faults, mine, pair, sample, synthesize
from reflex_factory.tasks.gate import Facts, enforce
from reflex_factory.tasks.stage_run import StageRun, current_run
from reflex_factory.workspace.probe import contract_hash


class ShardStage(Protocol):
    """A module under tasks/."""

    READS: list[Table[Any]]

    async def build(self, run: StageRun, env_id: str) -> Sequence[Stored]:
        """The environment's records. Each goes to the stage's table of its type."""
        ...

    async def facts(self, run: StageRun, env_id: str) -> Facts:
        """What the gate checks, found again from the staged files."""
        ...


SHARD_STAGES: dict[str, ShardStage] = {
    "environments": environments,
    "faults": faults,
    "sample": sample,
    "pair": pair,
    "mine": mine,
    "synthesize": synthesize,
    "corpus": corpus,
}


def fingerprints(run: StageRun) -> dict[str, str]:
    env_ids = list(run.workspace.folders)
    # The corpus is kept apart from every environment's evaluation tasks, not only its own.
    shared = (
        digest([run.content(TASKS, each) for each in env_ids]) if run.stage == "corpus" else None
    )
    return {
        env_id: digest(
            run.stamp,
            shared,
            contract_hash(run.workspace, env_id),
            [run.content(table, env_id) for table in SHARD_STAGES[run.stage].READS],
        )
        for env_id in env_ids
    }


def is_published(run: StageRun, env_id: str, fingerprint: str) -> bool:
    infos = (shard_info(table.shard(run.published, env_id)) for table in STAGE_TABLES[run.stage])
    return all(info and info.fingerprint == fingerprint for info in infos)


def stage_fresh_shards(run: StageRun, wanted: dict[str, str]) -> list[str]:
    """Fills staging with the shards that are up to date, and returns the stale environments.

    A shard that an interrupted run left in staging counts as well as a published one.
    """
    tables = STAGE_TABLES[run.stage]
    for path in run.staged.glob("*/*"):
        info = shard_info(path)
        if info is None or info.fingerprint != wanted.get(path.stem):
            path.unlink()
    for env_id, fingerprint in wanted.items():
        for table in tables:
            staged = run.path(table, env_id)
            published = table.shard(run.published, env_id)
            if (
                not staged.exists()
                and (info := shard_info(published))
                and info.fingerprint == fingerprint
            ):
                staged.parent.mkdir(parents=True, exist_ok=True)
                link_or_copy(published, staged)
    return [
        env_id for env_id in wanted if not all(run.path(table, env_id).exists() for table in tables)
    ]


async def is_retryable(task: Any, task_run: Any, state: Any) -> bool:
    """A FactoryError names a wrong setting, which a retry cannot mend."""
    return not isinstance(await state.aresult(raise_on_failure=False), FactoryError)


@task(
    task_run_name="shard {env_id}",
    cache_policy=NO_CACHE,
    retries=1,
    retry_condition_fn=is_retryable,
)
async def build_shard(env_id: str, fingerprint: str) -> None:
    await write_shards(current_run.get(), env_id, fingerprint)


async def write_shards(run: StageRun, env_id: str, fingerprint: str) -> None:
    records = await SHARD_STAGES[run.stage].build(run, env_id)
    run.workspace.release(env_id)
    if any(isinstance(record, Dropped) and record.reason in CAUSES for record in records):
        fingerprint = ""
    for table in STAGE_TABLES[run.stage]:
        run.write(
            table,
            env_id,
            [each for each in records if type(each) is table.record_type],
            fingerprint,
        )


def cut_short(run: StageRun, wanted: dict[str, str]) -> dict[str, str]:
    """Those whose staged shards an outage left incomplete."""
    table = STAGE_TABLES[run.stage][0]
    return {
        env_id: fingerprint
        for env_id, fingerprint in wanted.items()
        if not required_info(run.path(table, env_id)).fingerprint
    }


async def build_whole(
    run: StageRun, stale: dict[str, str], build: Callable[[dict[str, str]], Awaitable[None]]
) -> None:
    """What an outage cost is tried once more at the end, and after that by the next run."""
    await build(stale)
    if again := cut_short(run, stale):
        await build(again)
        if cut_short(run, again):
            run.retry_next_run()


@task(name="gate", cache_policy=NO_CACHE)
async def gate_shards() -> int:
    return await check_staged(current_run.get())


async def check_staged(run: StageRun) -> int:
    facts: Facts = defaultdict(list)
    for env_id in run.workspace.folders:
        for table, rows in (await SHARD_STAGES[run.stage].facts(run, env_id)).items():
            facts[table] += rows
        run.workspace.release(env_id)
    return enforce(run.stage, facts, run.settings, run.staged)


def shard_metrics(run: StageRun) -> dict[str, Any]:
    table = STAGE_TABLES[run.stage][0]
    kept: Counter[str] = Counter({table.name: 0})
    dropped: Counter[str] = Counter()
    for env_id in run.workspace.folders:
        for record in run.read(table, env_id):
            kept[table.name] += 1
            kept.update(_groups(record))
        dropped.update(each.reason for each in run.read(dropped_by(run.stage), env_id))
    return {"kept": dict(kept), "dropped": dict(dropped.most_common())}


def _groups(record: Any) -> list[str]:
    """The subtotals that a record counts toward."""
    if getattr(record, "success", None):
        return ["successes"]
    if hasattr(record, "success_source"):
        return [f"from {record.success_source}"]
    return [getattr(record, name) for name in ("split", "kind") if hasattr(record, name)]
