"""The sample stage: the pool runs the sft tasks, clean and faulted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reflex_factory.episodes.case import Case
from reflex_factory.episodes.casebook import Casebook
from reflex_factory.episodes.judge import judged
from reflex_factory.models.tool_check import calls_tools
from reflex_factory.progress import tracked
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.model_settings import ModelSettings, PoolMember
from reflex_factory.schemas.records import OUTAGE, Dropped, Stored, Trajectory
from reflex_factory.store.carry import Carry, Objection
from reflex_factory.store.hashing import digest
from reflex_factory.store.tables import LOGGED_SKILLS, TASKS, TRAJECTORIES, VARIANTS, Table
from reflex_factory.strategies.player import Player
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


@dataclass(frozen=True)
class Wanted:
    """One episode of one pool member."""

    case: Case
    member: PoolMember
    label: str
    trial: int
    basis: str

    async def kept(self, earlier: Carry[Trajectory]) -> Trajectory | None:
        async def objection(run: Trajectory) -> Objection:
            return await self.case.objection(run.messages, passed=bool(run.success))

        found = await earlier.take(
            f"{self.case.variant.id}/{self.label}#{self.trial}", self.basis, objection
        )
        return found if isinstance(found, Trajectory) else None

    async def play(self, player: Player) -> Trajectory:
        run = await player.play(self.case, self.member.strategy, self.label, self.trial)
        return run.model_copy(update={"basis": self.basis})


def wanted_episodes(run: StageRun, cases: Casebook, position: int) -> list[Wanted]:
    pool, settings = run.settings.models.pool, run.settings.sample
    member, stamp = pool[position], run.stamp
    # One model may sit in the pool twice, at two temperatures or behind two endpoints.
    names = ["+".join(filter(None, (each.name, each.strategy))) for each in pool]
    label = names[position] + f"@{position}" * (names[position] in names[:position])
    # Not the code: an upgrade does not undo what a model did, and the replay checks the rest.
    actor = digest(
        stamp["pool"][position]["model"],
        stamp["judge"],
        stamp["seed"],
        member.strategy and stamp["aids"],
    )
    tasks = min(filter(None, (member.tasks, settings.tasks)), default=None)
    return [
        Wanted(case, member, label, trial, digest(actor, case.basis))
        for case in cases.split("sft", tasks)
        for trial in range(settings.trials)
    ]


def earlier_runs(run: StageRun, env_id: str) -> Carry[Trajectory]:
    return Carry(each for each in run.earlier(TRAJECTORIES, env_id) if each.exclusion is None)


async def prepare(run: StageRun, env_ids: list[str]) -> None:
    """Checks every model. Embedded ones then take turns, so that only one is in memory.

    Their replies go to the cache, from which the shards are built.
    """
    roles = run.settings.models
    for settings in (*roles.pool, roles.policy):
        if not settings.embedded:
            await _check_tools(run, settings)
    for position, member in enumerate(roles.pool):
        if member.embedded and not run.settings.workers.ray_address:
            await _check_tools(run, member)
            due = []
            for env_id in env_ids:
                earlier = earlier_runs(run, env_id)
                due += [
                    each
                    for each in wanted_episodes(run, run.cases(env_id), position)
                    if not await each.kept(earlier)
                ]
            player = run.player(member)
            await tracked(each.play(player) for each in due)
            await run.models.unload()
    if roles.policy.embedded:
        await _check_tools(run, roles.policy)


async def build(run: StageRun, env_id: str) -> Sequence[Stored]:
    roles, cases, earlier = run.settings.models, run.cases(env_id), earlier_runs(run, env_id)

    async def labelled(wanted: Wanted, player: Player) -> Trajectory:
        if kept := await wanted.kept(earlier):
            return kept
        trajectory = await wanted.play(player)
        return await judged(trajectory, run.models.get(roles.judge)) if roles.judge else trajectory

    players = [run.player(member) for member in roles.pool]
    trajectories = await tracked(
        labelled(wanted, player)
        for position, player in enumerate(players)
        for wanted in wanted_episodes(run, cases, position)
    )
    outages = [
        Dropped(id=each.id, env_id=env_id, reason=OUTAGE, detail=each.exclusion)
        for each in trajectories
        if each.exclusion
    ]
    return [*trajectories, *outages, *earlier.retired()]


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
