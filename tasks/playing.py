"""Holds what is shared by the stages in which models play episodes that are stored."""

from typing import Any

from reflex_factory.evaluation.strategies.inputs import StrategyInputs, gather_inputs
from reflex_factory.schemas.logged import LOGS
from reflex_factory.schemas.records import Skill, Trajectory
from reflex_factory.schemas.settings import Settings
from reflex_factory.schemas.suites import Suite, expect, few_exclusions
from reflex_factory.store.tables import LOGGED_SKILLS, Table
from reflex_factory.tasks.stage_run import Shard, StageRun
from reflex_factory.workspace.paths import Workspace


def strategy_stamp(workspace: Workspace) -> list[Any]:
    """Return the settings and file hashes on which the recovery strategies depend."""
    section = workspace.settings.strategies
    files = [*section.skill_files, *filter(None, [section.guard_rules])]
    return [section, workspace.settings.mine.placement, workspace.file_hashes(files, "strategies")]


def strategy_inputs(run: StageRun, mined: list[Skill]) -> StrategyInputs:
    """Return what the strategies work from, given the mined skills. Those from logs are added."""
    skills = mined + run.shard(LOGS).read(LOGGED_SKILLS)
    return gather_inputs(run.workspace.root, run.settings, run.workspace.case_sets, skills)


async def episode_facts(shard: Shard, table: Table[Trajectory]) -> list[dict[str, Any]]:
    """Return a row for the gate on each episode: is it excluded, or does its verdict replay?"""
    cases = shard.cases()
    return [
        {
            "id": episode.id,
            "note": episode.exclusion and f"{episode.cause}: {episode.exclusion}",
            "excluded": episode.exclusion is not None,
            "accounted_for": bool(episode.exclusion)
            or episode.success == await cases[episode.variant_id].replays_to_pass(episode.messages),
        }
        for episode in shard.read(table)
    ]


def episode_suite(settings: Settings) -> Suite:
    """Return the gate's expectations for the rows of `episode_facts`."""
    return {
        "trajectories": expect(
            "No episode was run. Add tasks, or change environments.splits.",
            accounted_for="These have no verdict that holds on replay, and no named exclusion.",
            mean_excluded=few_exclusions(settings.sample.max_excluded),
        )
    }
