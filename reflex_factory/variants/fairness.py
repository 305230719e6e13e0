"""Whether a variant may be used: an agent can pass it, and cannot pass it by luck or apology."""

import json
from dataclasses import replace
from itertools import pairwise

from reflex_factory.envs.mentions import states
from reflex_factory.envs.results import form_of
from reflex_factory.episodes.case import Case
from reflex_factory.episodes.scripted import ScriptedAgent
from reflex_factory.faults.demands import is_free_text
from reflex_factory.faults.distortion import lost_values
from reflex_factory.schemas.errors import ServerUnavailableError
from reflex_factory.schemas.messages import Fault, Message, ToolCall, exchanges
from reflex_factory.schemas.records import Strike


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


async def _outcome(case: Case, calls: list[ToolCall]) -> tuple[str, object]:
    """Of the last call, with no fault."""
    env = case.definition.open(case.task.id)
    results = [await env.call(call) for call in calls]
    return results[-1].content, await env.changes(case.task.checks)


async def invents_result(case: Case, messages: list[Message]) -> bool:
    """Whether a corrected call was shown a result that does not fit it.

    The injector runs such a call with the value that it refused, so the two must be as good.
    """
    demands = {m.fault.replacement: m.fault for m in messages if m.fault and m.fault.argument}
    ran: list[ToolCall] = []
    for call, result in exchanges(messages):
        if result.ran is None:
            continue
        for name, value in call.arguments.items():
            fault = demands.get(value) if isinstance(value, str) else None
            stored = result.ran.arguments.get(name, value)
            if fault is None or stored == value:
                continue
            if fault.cue != "rejected":
                unfit = states(result.content, stored)
            else:
                as_sent = result.ran.model_copy(
                    update={"arguments": result.ran.arguments | {name: value}}
                )
                unfit = is_free_text(value) or (
                    await _outcome(case, [*ran, as_sent])
                    != await _outcome(case, [*ran, result.ran])
                )
            if unfit:
                return True
        ran.append(result.ran)
    return False


def _read_back(messages: list[Message], kind: str) -> list[str]:
    """What the call after the fault gave."""
    results = [result for _, result in exchanges(messages)]
    return [
        after.content
        for struck, after in pairwise(results)
        if struck.fault and (struck.fault.kind, struck.fault.cue) == (kind, "outcome_unknown")
    ][-1:]


async def _committed_unfairness(case: Case, strike: Strike, recovery: list[Message]) -> str | None:
    if (await case.run(ScriptedAgent(case, "always-retry"))).success:
        return "the write cannot be duplicated"
    if case.variant.rules == 1:
        return None
    uncommitted = {"strike": strike.model_copy(update={"kind": "transient"}), "rate": 0.0}
    twin = replace(case, variant=case.variant.model_copy(update=uncommitted))
    unwritten = (await twin.run(ScriptedAgent(twin))).messages
    if _read_back(recovery, "committed") == _read_back(unwritten, "transient"):
        return "its read_back tool does not show the write"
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
    if strike.kind == "committed":
        return await _committed_unfairness(case, strike, recovery.messages)
    if case.variant.rules > 1 and await invents_result(case, recovery.messages):
        return "the corrected call would not give that result"
    return None
