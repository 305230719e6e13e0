"""The pair stage: each failure with a success, its t* and its snapshot."""

from collections.abc import Sequence
from typing import Any

from reflex_factory.reflection.pairing.evidence import Evidence, gather_evidence
from reflex_factory.reflection.pairing.pairs import Reflector, earlier_retries, pair_trajectories
from reflex_factory.schemas.records import Stored
from reflex_factory.schemas.settings import Settings
from reflex_factory.schemas.suites import Facts, Suite, expect
from reflex_factory.store.tables import FALLBACKS, PAIRS, TASKS, TRAJECTORIES, VARIANTS
from reflex_factory.tasks.forecast import Forecast, Spending
from reflex_factory.tasks.stage import Roles, ShardStage
from reflex_factory.tasks.stage_run import Shard, StageRun


def evidence_of(shard: Shard) -> list[Evidence]:
    trajectories = shard.read(TRAJECTORIES) + shard.read(FALLBACKS)
    return gather_evidence(shard.cases(), shard.read(PAIRS), trajectories)


class Pair(ShardStage):
    name, unit, plays = "pair", "pairs", True
    reads, writes = [TASKS, VARIANTS, TRAJECTORIES], [PAIRS, FALLBACKS]

    def roles(self, settings: Settings) -> Roles:
        return {"policy": settings.models.policy}

    async def build(self, shard: Shard) -> Sequence[Stored]:
        run, earlier = shard.run, earlier_retries(shard.earlier(PAIRS), shard.earlier(FALLBACKS))
        policy = Reflector(
            run.models.get(run.settings.models.policy), run.basis("policy", "reader"), earlier
        )
        found = await pair_trajectories(
            shard.cases(), shard.read(TRAJECTORIES), policy, run.settings.pair
        )
        return [*found.pairs, *found.fallbacks, *found.dropped]

    def subtotals(self, record: Any) -> list[str]:
        return [f"from {record.success_source}"]

    async def shard_facts(self, shard: Shard) -> Facts:
        evidence = evidence_of(shard)
        tasks = len({each.pair.task_id for each in evidence})
        # One success serves all the failures of its variant.
        successes = {each.success.id: each for each in evidence}
        passes = {
            name: await each.case.replays_to_pass(each.success.messages)
            for name, each in successes.items()
        }
        return {
            "pairs": [
                {
                    "id": each.pair.id,
                    "same_task_and_noise": each.success.variant_id
                    == each.failure.variant_id
                    == each.pair.variant_id,
                    "opposite_verdicts": passes[each.success.id]
                    and not await each.case.replays_to_pass(each.failure.messages),
                    "snapshot_at_t_star": each.wrong_turn.role == "assistant"
                    and await each.case.start_after(each.start.messages) == each.start,
                    "tasks_in_environment": tasks,
                }
                for each in evidence
            ]
        }

    def suite(self, settings: Settings) -> Suite:
        return {
            "pairs": expect(
                "No environment has pairs from pair.min_tasks tasks. Raise sample.tasks, add a "
                "weaker model to the pool, or lower pair.min_tasks.",
                same_task_and_noise="The two runs of these pairs differ in task or noise.",
                opposite_verdicts="These pairs are not a success and a failure on replay.",
                snapshot_at_t_star="The snapshots of these pairs are not the state before t*.",
                tasks_in_environment=("Too few tasks have pairs.", settings.pair.min_tasks, None),
            )
        }

    async def forecast(self, run: StageRun, forecast: Forecast) -> list[Spending]:
        roles, settings, found = run.settings.models, run.settings.pair, []
        for load in await forecast.workloads():
            retried = load.capped(load.pairs // len(roles.pool), settings.reflexion_variants)
            found.append(
                load.spending(roles.policy, retried * settings.reflexion_rounds * (1 + load.calls))
            )
        return found
