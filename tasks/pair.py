"""The pair stage: each failure with a success, its t* and its snapshot."""

from collections.abc import Sequence
from typing import Any

from reflex_factory.reflection.pairing import Reflector, pair_trajectories
from reflex_factory.schemas.records import Stored
from reflex_factory.store.tables import FALLBACKS, PAIRS, TASKS, TRAJECTORIES, VARIANTS, Table
from reflex_factory.tasks.gate import Facts
from reflex_factory.tasks.stage_run import StageRun

READS: list[Table[Any]] = [TASKS, VARIANTS, TRAJECTORIES]


async def build(run: StageRun, env_id: str) -> Sequence[Stored]:
    reflected = {each.id: each for each in run.earlier(FALLBACKS, env_id)}
    earlier = {
        pair.basis: reflected.get(pair.success_id) if pair.success_source == "reflexion" else None
        for pair in run.earlier(PAIRS, env_id)
    }
    policy = Reflector(
        run.models.get(run.settings.models.policy), run.basis("policy", "reader"), earlier
    )
    found = await pair_trajectories(
        run.cases(env_id), run.read(TRAJECTORIES, env_id), policy, run.settings.pair
    )
    return [*found.pairs, *found.fallbacks, *found.dropped]


async def facts(run: StageRun, env_id: str) -> Facts:
    evidence = run.evidence(env_id)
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
