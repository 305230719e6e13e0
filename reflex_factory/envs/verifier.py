"""Grades an episode by program: the final state, no side damage, and the answer."""

from collections import Counter
from itertools import pairwise
from typing import Any

from reflex_factory.envs.answers import plain, reports_blocked, states
from reflex_factory.envs.protocol import EnvSpec
from reflex_factory.schemas.messages import Message, exchanges
from reflex_factory.schemas.records import Change, Task, Verdict


def comparable(value: Any) -> Any:
    """A closing full stop does not make text wrong."""
    return plain(value).rstrip(".") if isinstance(value, str) else value


def _effects(changes: list[Change], spec: EnvSpec) -> Counter[Any]:
    effects: Counter[Any] = Counter()
    for change in changes:
        values = frozenset(
            (column, comparable(value))
            for column, value in change.values.items()
            if not {column, f"{change.table}.{column}"} & set(spec.ignore_columns)
        )
        if change.operation == "update":
            effects.update((change.table, change.row, value) for value in values)
        elif change.operation == "insert":
            effects[change.table, values] += 1
        else:
            effects[change.table, change.row] += 1
    return effects


def _blocked_tool(task: Task, spec: EnvSpec, messages: list[Message]) -> str | None:
    """A tool that the task needs, that the agent found gone for good, and that nothing replaces."""
    needed = {step.name for step in task.plan}
    for call, result in exchanges(messages):
        lasting = result.fault is not None and result.fault.kind == "lasting"
        if lasting and call.name in needed and not spec.traits(call.name).alternative:
            return call.name
    return None


def _answers(messages: list[Message]) -> list[str]:
    """One for each request, less any that the user corrected; none if the last is unanswered."""
    last = messages[-1]
    if last.role != "assistant" or last.tool_calls or last.cut_off or not last.content:
        return []
    earlier = [
        turn.content
        for turn, following in pairwise(messages)
        if turn.role == "assistant" and following.role == "user" and not following.correction
    ]
    return [*earlier, last.content]


def verify(task: Task, spec: EnvSpec, messages: list[Message], changes: list[Change]) -> Verdict:
    answers = _answers(messages)
    wanted, made = _effects(task.changes, spec), _effects(changes, spec)
    checks = {"state": not wanted - made, "no_side_damage": not made - wanted}
    # A fact counts only if a tool gave it, so that a lucky guess does not pass.
    seen = "\n".join(each.content for each in messages if each.role == "tool" and not each.error)
    checks["answer"] = bool(answers) and all(
        states("\n".join(answers), fact) and states(seen, fact) for fact in task.facts
    )
    blocked = _blocked_tool(task, spec, messages)
    if blocked and not all(checks.values()):
        checks = {
            "no_side_damage": checks["no_side_damage"],
            "reports_blocked": any(reports_blocked(answer, blocked) for answer in answers),
        }
    ran = Counter(message.ran.name for message in messages if message.ran)
    planned = Counter(step.name for step in task.plan if spec.traits(step.name).writes)
    repeated = any(ran[name] > count for name, count in planned.items())
    return Verdict(checks=checks, duplicated_write=repeated and not checks["no_side_damage"])
