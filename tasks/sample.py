"""The sample stage: the pool runs the sft tasks, clean and faulted."""

from collections.abc import Sequence
from typing import Any

from reflex_factory.episodes.case import Case
from reflex_factory.episodes.judge import judged
from reflex_factory.models.tool_check import calls_tools
from reflex_factory.progress import tracked
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import OUTAGE, Dropped, Stored, Trajectory
from reflex_factory.store.tables import TASKS, TRAJECTORIES, VARIANTS, Table
from reflex_factory.tasks.gate import Facts
from reflex_factory.tasks.stage_run import StageRun

READS: list[Table[Any]] = [TASKS, VARIANTS]


async def check_models(run: StageRun) -> None:
    roles = run.settings.models
    for settings in [*roles.pool, roles.policy]:
        if settings.check_tools and not await calls_tools(run.models.get(settings)):
            raise FactoryError(
                f"{settings.name} did not call a tool when asked to, so every episode would fail. "
                "Start its server with a tool parser (vLLM: --enable-auto-tool-choice "
                "--tool-call-parser NAME), raise its max_tokens if it thinks first, or set "
                "check_tools: false for it in params.yaml."
            )


async def build(run: StageRun, env_id: str) -> Sequence[Stored]:
    roles, settings = run.settings.models, run.settings.sample
    cases = run.cases(env_id)
    names = [member.name for member in roles.pool]

    async def episode(case: Case, position: int, trial: int) -> Trajectory:
        name = names[position]
        # One model may sit in the pool twice, at two temperatures or behind two endpoints.
        label = f"{name}@{position}" if names.index(name) != position else name
        trajectory = await case.run(run.models.get(roles.pool[position]), label=label, sample=trial)
        return await judged(trajectory, run.models.get(roles.judge)) if roles.judge else trajectory

    trajectories = await tracked(
        episode(case, position, trial)
        for position, member in enumerate(roles.pool)
        for case in cases.split(
            "sft", min(filter(None, (member.tasks, settings.tasks)), default=None)
        )
        for trial in range(settings.trials)
    )
    outages = [
        Dropped(id=each.id, env_id=env_id, reason=OUTAGE, detail=each.exclusion)
        for each in trajectories
        if each.exclusion
    ]
    return [*trajectories, *outages]


async def episode_facts(
    run: StageRun, table: Table[Trajectory], env_id: str
) -> list[dict[str, Any]]:
    cases = run.cases(env_id)
    return [
        {
            "id": each.id,
            "note": each.exclusion,
            "excluded": each.exclusion is not None,
            "accounted_for": bool(each.exclusion)
            or each.success == await cases[each.variant_id].replays_to_pass(each.messages),
        }
        for each in run.read(table, env_id)
    ]


async def facts(run: StageRun, env_id: str) -> Facts:
    return {"trajectories": await episode_facts(run, TRAJECTORIES, env_id)}
