"""The sample stage: the pool runs the sft tasks, clean and faulted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from reflex_factory.episodes.case import Case
from reflex_factory.episodes.case_set import CaseSet
from reflex_factory.progress import together, tracked
from reflex_factory.sampling.adaptive import Fork, Ladder, climb_all
from reflex_factory.sampling.judge import judged
from reflex_factory.schemas.model_settings import PoolMember
from reflex_factory.schemas.records import Stored, Trajectory, Verdict
from reflex_factory.store.hashing import digest
from reflex_factory.store.reuse import Objection, Reuse
from reflex_factory.store.tables import LOGGED_SKILLS, TASKS, TRAJECTORIES, VARIANTS, Table
from reflex_factory.strategies.player import Player
from reflex_factory.tasks.gate import Facts
from reflex_factory.tasks.roles import check_actor
from reflex_factory.tasks.stage_run import StageRun

READS: list[Table[Any]] = [TASKS, VARIANTS, LOGGED_SKILLS]


@dataclass(frozen=True)
class Wanted:
    """One episode of one pool member."""

    case: Case
    member: PoolMember
    label: str
    trial: int
    basis: str

    async def kept(self, earlier: Reuse[Trajectory]) -> Trajectory | None:
        """A stored run whose calls still replay is graded again, and no model is asked."""
        verdicts: list[Verdict] = []

        async def objection(run: Trajectory) -> Objection:
            verdict = await self.case.graded_again(run.messages)
            if not isinstance(verdict, Verdict):
                return verdict
            verdicts.append(verdict)
            return None

        found = await earlier.take(
            f"{self.case.variant.id}/{self.label}#{self.trial}", self.basis, objection
        )
        return found.with_verdict(*verdicts) if isinstance(found, Trajectory) else None

    async def play(self, player: Player, fork: Fork | None) -> Trajectory:
        # A provider that wants its own reasoning back would refuse another model's turns.
        fork = None if self.member.send_reasoning else fork
        run = await player.play(self.case, self.member.strategy, self.label, self.trial, fork)
        return run.model_copy(update={"basis": self.basis})


def wanted_episodes(run: StageRun, cases: CaseSet, position: int) -> list[Wanted]:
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
        settings.adaptive,
    )
    tasks = min(filter(None, (member.tasks, settings.tasks)), default=None)
    return [
        Wanted(case, member, label, trial, digest(actor, case.basis))
        for case in cases.split("sft", tasks)
        for trial in range(settings.trials)
    ]


def earlier_runs(run: StageRun, env_id: str) -> Reuse[Trajectory]:
    return Reuse(each for each in run.earlier(TRAJECTORIES, env_id) if each.exclusion is None)


async def _sampled(
    run: StageRun, env_id: str, positions: range, earlier: Reuse[Trajectory], *, judge: bool
) -> list[Trajectory]:
    roles, cases = run.settings.models, run.cases(env_id)

    async def episode(wanted: Wanted, player: Player, fork: Fork | None = None) -> Trajectory:
        if kept := await wanted.kept(earlier):
            return kept
        played = await wanted.play(player, fork)
        return (
            await judged(played, run.models.get(roles.judge)) if judge and roles.judge else played
        )

    players = {position: run.player(roles.pool[position]) for position in positions}
    episodes = [
        (wanted, player)
        for position, player in players.items()
        for wanted in wanted_episodes(run, cases, position)
    ]
    if not run.settings.sample.adaptive:
        return await tracked(episode(*each) for each in episodes)
    ladders: dict[tuple[str, int], Ladder] = {}
    for wanted, player in episodes:
        ladder = ladders.setdefault((wanted.case.variant.id, wanted.trial), Ladder(wanted.case))
        ladder.rungs.append(partial(episode, wanted, player))
    return await climb_all(list(ladders.values()))


async def prepare(run: StageRun, env_ids: list[str]) -> None:
    """Embedded models take turns, so that only one is in memory.

    Their replies go to the cache, from which the shards are built.
    """
    roles = run.settings.models
    for position, member in enumerate(roles.pool):
        if member.embedded and not run.settings.workers.ray_address:
            await check_actor(run.models, member)
            # What an adaptive pool asks of a member depends on those before it.
            positions = range(0 if run.settings.sample.adaptive else position, position + 1)
            await together(
                _sampled(run, env_id, positions, earlier_runs(run, env_id), judge=False)
                for env_id in env_ids
            )
            await run.models.unload()
    if roles.policy.embedded:
        await check_actor(run.models, roles.policy)


async def build(run: StageRun, env_id: str) -> Sequence[Stored]:
    earlier, pool = earlier_runs(run, env_id), range(len(run.settings.models.pool))
    trajectories = await _sampled(run, env_id, pool, earlier, judge=True)
    excluded = [each.dropped(each.id) for each in trajectories if each.exclusion]
    return [*trajectories, *excluded, *earlier.retired()]


async def episode_facts(
    run: StageRun, table: Table[Trajectory], env_id: str
) -> list[dict[str, Any]]:
    cases = run.cases(env_id)
    return [
        {
            "id": each.id,
            "note": each.exclusion and f"{each.cause}: {each.exclusion}",
            "excluded": each.exclusion is not None,
            "accounted_for": bool(each.exclusion)
            or each.success == await cases[each.variant_id].replays_to_pass(each.messages),
        }
        for each in run.read(table, env_id)
    ]


async def facts(run: StageRun, env_id: str) -> Facts:
    return {"trajectories": await episode_facts(run, TRAJECTORIES, env_id)}
