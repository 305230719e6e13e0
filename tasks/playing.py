"""What the stages share that have models play episodes and keep them."""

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
    section = workspace.settings.strategies
    files = [*section.skill_files, *filter(None, [section.guard_rules])]
    return [section, workspace.settings.mine.placement, workspace.file_hashes(files, "strategies")]


def strategy_inputs(run: StageRun, mined: list[Skill]) -> StrategyInputs:
    skills = mined + run.shard(LOGS).read(LOGGED_SKILLS)
    return gather_inputs(run.workspace.root, run.settings, run.workspace.case_sets, skills)


async def episode_facts(shard: Shard, table: Table[Trajectory]) -> list[dict[str, Any]]:
    cases = shard.cases()
    return [
        {
            "id": each.id,
            "note": each.exclusion and f"{each.cause}: {each.exclusion}",
            "excluded": each.exclusion is not None,
            "accounted_for": bool(each.exclusion)
            or each.success == await cases[each.variant_id].replays_to_pass(each.messages),
        }
        for each in shard.read(table)
    ]


def episode_suite(settings: Settings) -> Suite:
    return {
        "trajectories": expect(
            "No episode was run. Add tasks, or change environments.splits.",
            accounted_for="These have no verdict that holds on replay, and no named exclusion.",
            mean_excluded=few_exclusions(settings.sample.max_excluded),
        )
    }
