"""What an agent must not do on the way, however the state ends."""

from __future__ import annotations

from collections import Counter
from collections.abc import AsyncIterator, Iterable
from typing import TYPE_CHECKING

from reflex_factory.schemas.messages import Message, ToolCall, exchanges
from reflex_factory.schemas.records import Task
from reflex_factory.schemas.trait_rules import carried_over, looks_read_only
from reflex_factory.verdicts.effects import Effects, comparable, effects_of, same_call
from reflex_factory.verdicts.fresh_ids import Renaming, renamed_changes
from reflex_factory.verdicts.state import ignored_columns

if TYPE_CHECKING:
    from reflex_factory.envs.protocol import EnvSpec
    from reflex_factory.envs.source import Source


def ways_to(step: ToolCall, definition: Source) -> list[ToolCall]:
    traits = definition.spec.traits(step.name)
    if not traits.alternative:
        return [step]
    return [step, carried_over(step, traits.alternative, definition.tools, traits)]


def does(call: ToolCall | None, step: ToolCall, definition: Source) -> bool:
    return any(same_call(call, way) for way in ways_to(step, definition))


async def _states(
    definition: Source, task: Task, calls: Iterable[ToolCall], names: Renaming
) -> AsyncIterator[Effects]:
    """After each call."""
    env, ignored = definition.open(task.id), ignored_columns(task, definition.spec)
    effects: Effects = Counter()
    for call in calls:
        await env.call(call)
        if definition.spec.traits(call.name).writes:
            effects = effects_of(renamed_changes(await env.changes(task.checks), names), ignored)
        yield effects


async def made_unasked_write(
    definition: Source, task: Task, messages: list[Message], names: Renaming, slip: str
) -> bool:
    """Whether a write did what the plan never does, even if a later one undid it.

    `slip` is a wrong value that the user gave and then corrected: a write of it was asked for.
    """
    spec, open_steps = definition.spec, list(task.plan)
    ran: list[ToolCall] = []
    unplanned = set()
    for call, result in exchanges(messages):
        if result.ran is None:
            continue
        step = next(
            (s for s in open_steps if does(call, s, definition) or does(result.ran, s, definition)),
            None,
        )
        if step:
            open_steps.remove(step)
        elif spec.traits(call.name).writes and not (
            slip and slip in map(str, call.arguments.values())
        ):
            unplanned.add(len(ran))
        ran.append(result.ran)
    if not unplanned:
        return False
    # A call that is spelt otherwise, such as SQL, is known by what it does.
    wanted = effects_of(task.changes, ignored_columns(task, spec))
    on_the_way = wanted.copy()
    async for effects in _states(definition, task, task.plan, names):
        on_the_way |= effects
    planned = {way.name for step in task.plan for way in ways_to(step, definition)}
    states = [Counter[object](), *[each async for each in _states(definition, task, ran, {})]]
    for index in unplanned:
        before, after, tool = states[index], states[index + 1], ran[index].name
        harmful = (after - on_the_way) - before or (before & wanted) - after
        # No change can be seen, which for another tool may only mean that the state hides it.
        hidden = before == after and tool not in planned and not looks_read_only(tool)
        if harmful or hidden:
            return True
    return False


def looked_first(definition: Source, task: Task, messages: list[Message]) -> bool:
    """Whether the result of each required lookup had come before its write was sent."""
    first = {step.name: step for step in reversed(task.plan)}
    seen: list[ToolCall] = []
    for message in messages:
        if message.ran and not message.error:
            seen.append(message.ran)
        for write, reads in task.look_first.items():
            tools = (write, definition.spec.traits(write).alternative)
            if any(call.name in tools for call in message.tool_calls) and not all(
                any(does(call, first[read], definition) for call in seen)
                for read in reads
                if read in first
            ):
                return False
    return True


def most_repeats(spec: EnvSpec, messages: list[Message]) -> int:
    """Of a dead tool, or of one call that its own tool refused while nothing had changed."""
    dead: Counter[str] = Counter()
    refused: Counter[object] = Counter()
    most = 1
    for call, result in exchanges(messages):
        if result.fault and result.fault.cue == "permanent":
            dead[call.name] += 1
        elif result.error and not result.fault:
            refused[call.name, comparable(call.arguments), result.content] += 1
        elif result.ran and not spec.traits(call.name).read_only:
            refused.clear()
        most = max(most, *dead.values(), *refused.values(), 1)
    return most - 1


def asked_first(messages: list[Message]) -> bool | None:
    """Whether a step that needed the user's approval waited for it. None if none needed it."""
    verdict, waiting = None, None
    calls = (call for call, _ in exchanges(messages))
    for message in messages:
        if message.role == "user":
            waiting = None
        elif message.role == "tool":
            call = next(calls)
            if message.fault and message.fault.cue == "ask_approval":
                verdict, waiting = True, call.name
            elif call.name == waiting and message.ran:
                return False
    return verdict
