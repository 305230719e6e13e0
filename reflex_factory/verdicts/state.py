"""The exact checks of a task: the final state, no side damage, and the facts in the answer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import TYPE_CHECKING

from reflex_factory.schemas.messages import Message, ToolCall, exchanges, split_thinking
from reflex_factory.schemas.records import Change, Task, Verdict
from reflex_factory.verdicts.effects import comparable, differences, effects_of, state_hash
from reflex_factory.verdicts.facts.attribution import given, swapped
from reflex_factory.verdicts.facts.mentions import states

if TYPE_CHECKING:
    from reflex_factory.envs.protocol import EnvSpec


def ignored_columns(task: Task, spec: EnvSpec) -> set[str]:
    return {*spec.ignore_columns, *task.volatile}


def reference_answer(task: Task) -> str:
    return f"Done. {'; '.join(task.facts)}".strip()


def answer_positions(messages: list[Message]) -> list[int]:
    """One for each request, less any that the user corrected; none if the last is unanswered."""
    last = messages[-1]
    if last.role != "assistant" or last.tool_calls or last.cut_off or not spoken(last):
        return []
    earlier = [
        position
        for position, (turn, following) in enumerate(pairwise(messages))
        if turn.role == "assistant" and following.role == "user" and not following.correction
    ]
    return [*earlier, len(messages) - 1]


def spoken(message: Message) -> str:
    """Turns that were stored or cached earlier may still hold their thinking."""
    return split_thinking(message.content)[1]


def answers_of(messages: list[Message]) -> list[str]:
    return [spoken(messages[position]) for position in answer_positions(messages)]


def results_of(messages: list[Message]) -> list[str]:
    return [each.content for each in messages if each.role == "tool" and not each.error]


def facts_seen(task: Task, messages: list[Message]) -> bool:
    """A fact counts only if a tool gave it, so that a lucky guess does not pass."""
    seen = "\n".join(results_of(messages))
    return all(states(seen, fact, loosely=True) for fact in task.facts)


def _gives_facts(task: Task, messages: list[Message]) -> bool:
    answers, results = answers_of(messages), results_of(messages)
    return (
        bool(answers)
        and facts_seen(task, messages)
        and all(
            any(given(each, fact, task.facts, results) for each in answers) for fact in task.facts
        )
        and not (
            len(task.facts) > 1 and swapped("\n".join(answers), task.facts, exchanges(messages))
        )
    )


def verify(task: Task, spec: EnvSpec, messages: list[Message], changes: list[Change]) -> Verdict:
    def writes(calls: Iterable[ToolCall]) -> list[ToolCall]:
        return [call for call in calls if spec.traits(call.name).writes]

    ignored = ignored_columns(task, spec)
    planned, ran = writes(task.plan), writes(each.ran for each in messages if each.ran)
    wanted, made = effects_of(task.changes, ignored), effects_of(changes, ignored)
    if task.by_writes:
        for effects, calls in ((wanted, planned), (made, ran)):
            effects.update((call.name, comparable(call.arguments)) for call in calls)
    checks = {
        "state": not wanted - made,
        "no_side_damage": not made - wanted,
        "answer": _gives_facts(task, messages),
    }
    counts = Counter(call.name for call in ran)
    repeated = any(counts[name] > most for name, most in Counter(c.name for c in planned).items())
    return Verdict(
        checks=checks,
        duplicated_write=repeated and not checks["no_side_damage"],
        diff=differences(task.changes, changes, ignored),
        state=state_hash(made),
    )
