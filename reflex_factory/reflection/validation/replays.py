"""Chooses the points from which a skill is replayed."""

from collections.abc import Sequence
from dataclasses import replace

from reflex_factory.episodes.case import SIMPLEST_READER, Case, Start
from reflex_factory.episodes.scripted import ScriptedAgent
from reflex_factory.faults.kind import cue_of
from reflex_factory.reflection.pairing.evidence import Evidence, latest_trigger, own_first
from reflex_factory.runtime.ordering import round_robin
from reflex_factory.schemas.records import Trajectory, Trigger


async def scripted_run(case: Case, start: Start | None = None) -> Trajectory:
    """Play the case with the scripted recovery, which calls no model."""
    return await replace(case, reader=SIMPLEST_READER).run(ScriptedAgent(case), start=start)


def spare_cases(
    trigger: Trigger | None, evidence: list[Evidence], cases: Sequence[Case], replays: int
) -> list[Case]:
    """Return other training cases with this trigger, to bring its failures up to `replays`."""
    failed = [paired.case.variant for paired in evidence if paired.trigger == trigger]
    spare = [
        case
        for case in cases
        if case.task.split == "sft"
        and (strike := case.variant.strike)
        and Trigger(tool=strike.tool, cue=cue_of(strike)) == trigger
        and case.variant not in failed
    ]
    # Fault kinds alternate, the untried first. So a skill for a timeout is replayed both where the
    # write ran and where it did not.
    spare.sort(key=lambda case: any(case.variant.kind == variant.kind for variant in failed))
    return round_robin(spare, lambda case: case.variant.kind)[: max(0, replays - len(failed))]


async def _at_the_fault(case: Case, trigger: Trigger) -> Start | None:
    """Return the scripted run's history and state just after it meets the trigger, if it does."""
    messages = (await scripted_run(case)).messages
    for end, message in enumerate(messages, 1):
        if message.fault and latest_trigger(messages[:end]) == trigger:
            return await case.start_after(messages[:end])
    return None


async def replay_starts(
    trigger: Trigger, evidence: list[Evidence], cases: Sequence[Case], policy: str, replays: int
) -> list[tuple[Case, Start]]:
    """Return up to `replays` points to replay from: the failures first, then spare cases.

    The list is empty if no failure shows the trigger.
    """
    failures = [paired for paired in own_first(evidence, policy) if paired.trigger == trigger]
    starts = [(failure.case, failure.start) for failure in failures[:replays]]
    for case in spare_cases(trigger, evidence, cases, replays) if failures else []:
        if start := await _at_the_fault(case, trigger):
            starts.append((case, start))
    return starts
