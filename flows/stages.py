"""One Prefect flow per stage: build into staging, pass the gate, publish."""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

from prefect import flow, get_run_logger

from reflex_factory.progress import progress_bar, together
from reflex_factory.store.atomic import write_json
from reflex_factory.store.tables import dropped_by
from reflex_factory.tasks import (
    environments,
    evaluate,
    faults,
    logs,
    orpo,
    report,
    resft,
    sample,
    shards,
)
from reflex_factory.tasks.stage_run import StageRun, running

SHARDS_AT_ONCE = 8


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items())


def _summary(run: StageRun, metrics: dict[str, Any], work: str) -> str:
    lines = [f"{run.stage}: {_listed(metrics['kept'])} ({work})"]
    if metrics["dropped"]:
        lines.append(
            "  dropped: "
            + "; ".join(f"{reason} ({count})" for reason, count in metrics["dropped"].items())
        )
    get_run_logger().info("\n".join(lines))
    return "\n".join(lines)


async def _shard_stage(root: Path, stage: str) -> str:
    async with running(root, stage) as run:
        unbuilt = await environments.build_topics(run) if stage == "environments" else []
        for topic in unbuilt:
            print(f"{topic.id}: {topic.reason}: {topic.detail}", flush=True)
        wanted = shards.fingerprints(run)
        stale = shards.stage_fresh_shards(run, wanted)
        if stale and stage == "sample":
            with progress_bar(stage):
                await sample.prepare(run, stale)
        slots = asyncio.Semaphore(SHARDS_AT_ONCE)

        async def build(env_id: str) -> None:
            async with slots:
                await shards.build_shard(env_id, wanted[env_id])

        with progress_bar(stage):
            await together(map(build, stale))
        await run.models.unload()
        if stage == "faults":
            write_json(
                run.staged / "catalog.json",
                faults.catalog(run).described(run.settings.faults.families),
            )
        metrics = shards.shard_metrics(run)
        metrics["expectations_met"] = await shards.gate_shards()
        metrics["dropped"] |= Counter(topic.reason for topic in unbuilt)
        skipped = [
            each for each in run.read_all(dropped_by(stage)) if each.reason.endswith("skipped")
        ]
        run.publish(metrics)
        work = f"{len(stale)} of {len(wanted)} shards built, {run.models.calls} model calls"
        notes = [f"  {each.env_id}: {each.reason}: {each.detail}" for each in skipped]
        return "\n".join([_summary(run, metrics, work), *notes])


def _shard_flow(stage: str) -> Callable[[Path], Coroutine[Any, Any, str]]:
    @flow(name=stage, description=shards.SHARD_STAGES[stage].__doc__)
    async def shard_flow(root: Path) -> str:
        return await _shard_stage(root, stage)

    return shard_flow


@flow(name="logs")
async def logs_flow(root: Path) -> str:
    async with running(root, "logs") as run:
        metrics = await logs.read_logs()
        metrics["expectations_met"] = logs.gate_logs()
        run.publish(metrics)
        return _summary(run, metrics, f"{run.models.calls} model calls")


@flow(name="resft")
async def resft_flow(root: Path) -> str:
    async with running(root, "resft") as run:
        resft.train()
        metrics = resft.gate_checkpoint()
        run.publish(metrics)
        summary = _summary(run, metrics, f"final loss {metrics['final_loss']:.3f}")
        listed = "\n  data/resft/training.json names each dropped row." * bool(metrics["dropped"])
        return summary + listed


@flow(name="orpo")
async def orpo_flow(root: Path) -> str:
    async with running(root, "orpo") as run:
        orpo.train()
        metrics = await orpo.gate_checkpoint()
        run.publish(metrics)
        if not run.settings.orpo.steps:
            return "orpo: left out, as orpo.steps is 0"
        shares = {
            "of tasks have a skill": "tasks_with_skill",
            "of clean rollouts passed": "reward_clean",
            "of faulted ones": "reward_faulted",
            "of groups had no signal": "groups_without_signal",
        }
        notes = [f"{metrics[key]:.0%} {words}" for words, key in shares.items() if key in metrics]
        return _summary(run, metrics, f"{run.settings.orpo.algorithm}; {', '.join(notes)}")


@flow(name="evaluate")
async def evaluate_flow(root: Path) -> str:
    async with running(root, "evaluate") as run:
        scores = await evaluate.score_policies()
        await evaluate.gate_evaluation()
        run.publish(scores, run.workspace.evaluation)
        return f"evaluate: {', '.join(scores['policies'])} scored ({run.models.calls} model calls)"


@flow(name="report")
async def report_flow(root: Path) -> str:
    async with running(root, "report") as run:
        report.write_report(run.published, run.staged, run.workspace, [])
        return f"report: {run.workspace.report.relative_to(root)}"


STAGE_FLOWS: dict[str, Callable[[Path], Coroutine[Any, Any, str]]] = {
    **{stage: _shard_flow(stage) for stage in shards.SHARD_STAGES},
    "logs": logs_flow,
    "resft": resft_flow,
    "orpo": orpo_flow,
    "evaluate": evaluate_flow,
    "report": report_flow,
}
