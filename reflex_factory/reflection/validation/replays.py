"""The points from which a skill is replayed."""

from collections.abc import Sequence
from dataclasses import replace

from reflex_factory.episodes.case import SIMPLEST_READER, Case, Start
from reflex_factory.episodes.scripted import ScriptedAgent
from reflex_factory.faults.kind import cue_of
from reflex_factory.reflection.pairing.evidence import Evidence, latest_trigger, own_first
from reflex_factory.runtime.ordering import in_turns
from reflex_factory.schemas.records import Trajectory, Trigger


async def scripted_run(case: Case, start: Start | None = None) -> Trajectory:
    return await replace(case, reader=SIMPLEST_READER).run(ScriptedAgent(case), start=start)


def spare_cases(
    trigger: Trigger | None, evidence: list[Evidence], cases: Sequence[Case], replays: int
) -> list[Case]:
    """Training cases that meet the trigger, as many as its failures fall short of `replays`."""
    failed = [each.case.variant for each in evidence if each.trigger == trigger]
    spare = [
        case
        for case in cases
        if case.task.split == "sft"
        and (strike := case.variant.strike)
        and Trigger(tool=strike.tool, cue=cue_of(strike)) == trigger
        and case.variant not in failed
    ]
    # Kinds take turns, the untried first, so that a skill meets both of a pair of twins.
    spare.sort(key=lambda case: any(case.variant.kind == each.kind for each in failed))
    return in_turns(spare, lambda case: case.variant.kind)[: max(0, replays - len(failed))]


async def _at_the_fault(case: Case, trigger: Trigger) -> Start | None:
    messages = (await scripted_run(case)).messages
    for end, message in enumerate(messages, 1):
        if message.fault and latest_trigger(messages[:end]) == trigger:
            return await case.start_after(messages[:end])
    return None


async def replay_starts(
    trigger: Trigger, evidence: list[Evidence], cases: Sequence[Case], policy: str, replays: int
) -> list[tuple[Case, Start]]:
    """Failure snapshots, topped up from other cases. Empty if no failure shows the trigger."""
    failures = [each for each in own_first(evidence, policy) if each.trigger == trigger]
    starts = [(each.case, each.start) for each in failures[:replays]]
    for case in spare_cases(trigger, evidence, cases, replays) if failures else []:
        if start := await _at_the_fault(case, trigger):
            starts.append((case, start))
    return starts
