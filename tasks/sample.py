"""The sample stage: the pool runs the sft tasks, clean and faulted."""

from collections.abc import Awaitable, Iterator, Sequence
from typing import Any

from reflex_factory.episodes.judge import judged
from reflex_factory.models.tool_check import calls_tools
from reflex_factory.progress import tracked
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import OUTAGE, Dropped, Stored, Trajectory
from reflex_factory.schemas.settings import ModelSettings
from reflex_factory.store.tables import LOGGED_SKILLS, TASKS, TRAJECTORIES, VARIANTS, Table
from reflex_factory.tasks.gate import Facts
from reflex_factory.tasks.stage_run import StageRun

READS: list[Table[Any]] = [TASKS, VARIANTS, LOGGED_SKILLS]


async def _check_tools(run: StageRun, settings: ModelSettings) -> None:
    if settings.check_tools and not await calls_tools(run.models.get(settings)):
        raise FactoryError(
            f"{settings.name} did not call a tool when asked to, so every episode would fail. "
            "Start its server with a tool parser (vLLM: --enable-auto-tool-choice "
            "--tool-call-parser NAME), raise its max_tokens if it thinks first, or set "
            "check_tools: false for it in params.yaml."
        )


def _episodes(run: StageRun, env_id: str, position: int) -> Iterator[Awaitable[Trajectory]]:
    pool, settings = run.settings.models.pool, run.settings.sample
    member = pool[position]
    # One model may sit in the pool twice, at two temperatures or behind two endpoints.
    names = ["+".join(filter(None, (each.name, each.strategy))) for each in pool]
    label = names[position] + f"@{position}" * (names[position] in names[:position])
    player = run.player(member)
    tasks = min(filter(None, (member.tasks, settings.tasks)), default=None)
    for case in run.cases(env_id).split("sft", tasks):
        for trial in range(settings.trials):
            yield player.play(case, member.strategy, label, trial)


async def prepare(run: StageRun, env_ids: list[str]) -> None:
    """Checks every model. Embedded ones then take turns, so that only one is in memory.

    Their replies go to the cache, from which the shards are built.
    """
    roles = run.settings.models
    for settings in (*roles.pool, roles.policy):
        if not settings.embedded:
            await _check_tools(run, settings)
    for position, member in enumerate(roles.pool):
        if member.embedded:
            await _check_tools(run, member)
            await tracked(each for env_id in env_ids for each in _episodes(run, env_id, position))
            await run.models.unload()
    if roles.policy.embedded:
        await _check_tools(run, roles.policy)


async def build(run: StageRun, env_id: str) -> Sequence[Stored]:
    roles = run.settings.models

    async def labelled(episode: Awaitable[Trajectory]) -> Trajectory:
        trajectory = await episode
        return await judged(trajectory, run.models.get(roles.judge)) if roles.judge else trajectory

    trajectories = await tracked(
        labelled(episode)
        for position in range(len(roles.pool))
        for episode in _episodes(run, env_id, position)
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
