"""One Prefect flow per stage: build into staging, pass the gate, publish."""

import os
from collections import Counter
from collections.abc import Coroutine, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from prefect import Flow, flow, get_run_logger

from reflex_factory.flows import PARENT
from reflex_factory.flows.artifacts import show_scores, show_stage
from reflex_factory.flows.nesting import run_nested
from reflex_factory.progress import progress_bar, staggered
from reflex_factory.store.atomic import write_json
from reflex_factory.store.tables import STAGE_TABLES, dropped_by, retired_by
from reflex_factory.tasks import (
    cluster,
    environments,
    evaluate,
    faults,
    logs,
    orpo,
    recheck,
    report,
    resft,
    sample,
    shards,
)
from reflex_factory.tasks.roles import check_roles
from reflex_factory.tasks.stage_run import StageRun, local_accounts, running
from reflex_factory.workspace.paths import MADE_FROM, Workspace
from reflex_factory.workspace.probe import STAGES, made_from

TASKS_NAMED = 10
MOST_SHARDS_FACTOR = 4
StageFlow = Flow[[Path], Coroutine[Any, Any, str]]


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items())


async def _summary(
    run: StageRun, metrics: dict[str, Any], work: str, notes: Sequence[str] = ()
) -> str:
    lines = [f"{run.stage}: {_listed(metrics['kept'])} ({work})"]
    if metrics["dropped"]:
        lines.append(
            "  dropped: "
            + "; ".join(f"{reason} ({count})" for reason, count in metrics["dropped"].items())
        )
    get_run_logger().info(text := "\n".join([*lines, *notes]))
    await show_stage(run, metrics)
    return text


def _notes(run: StageRun, rebuilt: list[str]) -> list[str]:
    skipped = [
        each for each in run.read_all(dropped_by(run.stage)) if each.reason.endswith("skipped")
    ]
    notes = [f"  {each.env_id}: {each.reason}: {each.detail}" for each in skipped]
    for env_id in rebuilt if retired_by(run.stage) in STAGE_TABLES[run.stage] else ():
        retired = run.read(retired_by(run.stage), env_id)
        for reason, count in Counter(each.reason for each in retired).most_common():
            named = [
                each.id for each in retired if each.reason == reason and run.stage == "environments"
            ]
            listed = ": " + ", ".join(named[:TASKS_NAMED]) + ", ..." * (count > TASKS_NAMED)
            notes.append(f"  {env_id}: retired {count}: {reason}" + listed * bool(named))
    return notes


async def _build_here(run: StageRun, wanted: dict[str, str]) -> None:
    least = run.settings.workers.shards

    def wants_more(count: int) -> bool:
        """A shard that waits for its last long episodes asks little of an endpoint."""
        return count < MOST_SHARDS_FACTOR * least and run.models.short_of_work

    with progress_bar(run.stage):
        builds = (partial(shards.build_shard, *each) for each in wanted.items())
        await staggered(builds, least, wants_more)


async def _shard_stage(root: Path, stage: str) -> str:
    workspace = Workspace(root)
    on_ray = workspace.settings.workers.ray_address is not None
    async with (
        (cluster.shared_accounts if on_ray else local_accounts)(workspace) as accounts,
        running(root, stage, accounts) as run,
    ):
        before, unbuilt = await accounts.ledger.spent(), []
        if stage == "environments":
            unbuilt = await environments.build_topics(run)
            await environments.mend_plans(run)
        for topic in unbuilt:
            print(f"{topic.id}: {topic.reason}: {topic.detail}", flush=True)
        wanted = shards.fingerprints(run)
        stale = {env_id: wanted[env_id] for env_id in shards.stage_fresh_shards(run, wanted)}
        if stale and stage == "sample":
            # `run` has tried the later stages' models already, if it goes that far.
            ahead = [stage] if PARENT in os.environ else STAGES[STAGES.index(stage) :]
            await check_roles(run.models, run.settings, ahead)
            with progress_bar(stage):
                await sample.prepare(run, list(stale))
        there = partial(cluster.build_there, run, accounts=accounts)
        await shards.build_whole(run, stale, there if on_ray else partial(_build_here, run))
        await run.models.unload()
        if stage == "faults":
            write_json(
                run.staged / "catalog.json",
                faults.catalog(run).described(run.settings.faults.families),
            )
        metrics = shards.shard_metrics(run)
        metrics["expectations_met"] = await (
            shards.check_staged(run) if on_ray else shards.gate_shards()
        )
        metrics["dropped"] |= Counter(topic.reason for topic in unbuilt)
        notes = _notes(run, list(stale))
        run.publish(metrics)
        calls = (await accounts.ledger.spent()).calls - before.calls
        return await _summary(
            run, metrics, f"{len(stale)} of {len(wanted)} shards built, {calls} model calls", notes
        )


def _shard_flow(stage: str) -> StageFlow:
    @flow(name=stage, description=shards.SHARD_STAGES[stage].__doc__)
    async def shard_flow(root: Path) -> str:
        return await _shard_stage(root, stage)

    return shard_flow


@flow(name="recheck")
async def recheck_flow(root: Path) -> str:
    async with running(root, "recheck") as run:
        scores = await recheck.score_previous()
        run.publish(scores or {})
        if scores is None:
            return "recheck: the changed environments have no task to score"
        await show_scores("recheck", scores)
        [(name, conditions)] = scores["policies"].items()
        solved = ", ".join(
            f"{each['successes']} of {each['episodes']} {condition}"
            for condition, each in conditions.items()
        )
        return (
            f"recheck: on today's {', '.join(scores['environments'])}, the {name} checkpoint "
            f"solves {solved}"
        )


@flow(name="logs")
async def logs_flow(root: Path) -> str:
    async with running(root, "logs") as run:
        metrics = await logs.read_logs()
        metrics["expectations_met"] = logs.gate_logs()
        run.publish(metrics)
        return await _summary(run, metrics, f"{run.models.calls} model calls")


@flow(name="resft")
async def resft_flow(root: Path) -> str:
    async with running(root, "resft") as run:
        resft.train()
        metrics = resft.gate_checkpoint()
        run.publish(metrics)
        summary = await _summary(run, metrics, f"final loss {metrics['final_loss']:.3f}")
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
        return await _summary(run, metrics, f"{run.settings.orpo.algorithm}; {', '.join(notes)}")


@flow(name="evaluate")
async def evaluate_flow(root: Path) -> str:
    async with running(root, "evaluate") as run:
        scores = await evaluate.score_policies()
        await evaluate.gate_evaluation()
        run.publish(scores, run.workspace.evaluation)
        await show_scores("evaluate", scores)
        return f"evaluate: {', '.join(scores['policies'])} scored ({run.models.calls} model calls)"


@flow(name="report")
async def report_flow(root: Path) -> str:
    async with running(root, "report") as run:
        report.write_report(run.published, run.staged, run.workspace, [])
        write_json(run.published / MADE_FROM, made_from(run.workspace, "report"))
        return f"report: {run.workspace.report.relative_to(root)}"


STAGE_FLOWS: dict[str, StageFlow] = {
    **{stage: _shard_flow(stage) for stage in shards.SHARD_STAGES},
    "logs": logs_flow,
    "recheck": recheck_flow,
    "resft": resft_flow,
    "orpo": orpo_flow,
    "evaluate": evaluate_flow,
    "report": report_flow,
}


async def run_stage(workspace: Workspace, stage: str) -> str:
    chosen, address = STAGE_FLOWS[stage], workspace.settings.workers.ray_address
    if address and stage in shards.SHARD_STAGES:
        chosen = chosen.with_options(task_runner=cluster.connect(address))
    return await run_nested(chosen, workspace.root)
