"""Whether a variant may be used: an agent can pass it, and cannot pass it by luck or apology."""

import json

from reflex_factory.envs.answers import states
from reflex_factory.episodes.case import Case
from reflex_factory.episodes.scripted import ScriptedAgent
from reflex_factory.faults.distortion import lost_values
from reflex_factory.faults.results import form_of
from reflex_factory.schemas.errors import ServerUnavailableError
from reflex_factory.schemas.messages import Fault, Message


def _said(messages: list[Message]) -> str:
    calls = [call.arguments for message in messages for call in message.tool_calls]
    return " ".join([*(each.content for each in messages), json.dumps(calls, ensure_ascii=False)])


def _matters(case: Case, fault: Fault, shown: str, after: list[Message]) -> bool:
    """Whether the answer or a later call needs a value that the fault took away."""
    later = [call.arguments for message in after[1:] for call in message.tool_calls]
    needed = " ".join([*case.task.facts, json.dumps(later[1:], ensure_ascii=False)])
    return any(states(needed, value) for value in lost_values(fault.truth or "", shown) if value)


def is_noticeable(fault: Fault, shown: str, before: list[Message]) -> bool:
    """Whether the conversation gives an agent a reason to doubt, or a tool to check with.

    A plausible wrong number gives none, and a row that doubted it would teach guessing. The
    other quiet kinds show by themselves, contradict the agent's own write, or need a read-back
    to be drawn at all.
    """
    if fault.form == "cut":
        stored = json.loads(fault.truth or "{}")
        asked = before[-1].tool_calls[0].arguments
        cut = [value for name, value in stored.items() if value != asked.get(name)]
        parts = cut[0] if cut and isinstance(cut[0], list) else cut
        return all(states(shown, str(part)) for part in parts)
    if fault.kind != "corrupted":
        return True
    lost = lost_values(fault.truth or "", shown)
    if fault.form == "swapped" and len({"9" in form_of(value) for value in lost}) > 1:
        return True
    return any(states(_said(before), value) for value in lost if value)


async def _quiet_unfairness(
    case: Case, messages: list[Message], at: int, fault: Fault
) -> str | None:
    shown = messages[at].content
    if fault.kind == "lure" and fault.replacement in {step.name for step in case.task.plan}:
        return "the lure asks for a call that the task needs"
    if fault.cue == "distraction":
        return None
    if fault.kind == "partial":
        if (await case.run(ScriptedAgent(case, "apology"))).success:
            return "the fault does no harm"
    elif not _matters(case, fault, shown, messages[at:]):
        return "the fault does no harm"
    if case.variant.wordings == "train" and not is_noticeable(fault, shown, messages[:at]):
        return "nothing that the agent sees gives the fault away"
    return None


async def unfairness(case: Case) -> str | None:
    """Why a variant must not be used, if there is a reason."""
    strike = case.variant.strike
    if not case.task.plan:
        blind = strike and strike.kind != "transient"
        return "with no reference plan it cannot be shown recoverable" if blind else None
    recovery = await case.run(ScriptedAgent(case))
    if recovery.exclusion and case.definition.spec.mcp:
        raise ServerUnavailableError(recovery.exclusion)
    if not recovery.success:
        return "the scripted recovery fails"
    if strike is None:
        return None
    met = [
        (index, message.fault)
        for index, message in enumerate(recovery.messages)
        if message.fault and message.fault.kind == strike.kind
    ]
    if not met:
        return (
            "the fault misses the reference path" if strike.family else "the fault does not apply"
        )
    if strike.family is None:
        return await _quiet_unfairness(case, recovery.messages, *met[0])
    if (await case.run(ScriptedAgent(case, "apology"))).success:
        return "a bare apology passes"
    if strike.kind == "committed" and (await case.run(ScriptedAgent(case, "always-retry"))).success:
        return "the write cannot be duplicated"
    return None
