"""Grades an episode by program: the final state, no side damage, and the answer."""

from collections import Counter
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


def verify(task: Task, spec: EnvSpec, messages: list[Message], changes: list[Change]) -> Verdict:
    last = messages[-1]
    answered = last.role == "assistant" and not last.tool_calls and not last.cut_off
    answer = last.content if answered else ""
    wanted, made = _effects(task.changes, spec), _effects(changes, spec)
    checks = {"state": not wanted - made, "no_side_damage": not made - wanted}
    # A fact counts only if a tool gave it, so that a lucky guess does not pass.
    seen = "\n".join(each.content for each in messages if each.role == "tool" and not each.error)
    checks["answer"] = bool(answer) and all(
        states(answer, fact) and states(seen, fact) for fact in task.facts
    )
    blocked = _blocked_tool(task, spec, messages)
    if blocked and not all(checks.values()):
        checks = {
            "no_side_damage": checks["no_side_damage"],
            "reports_blocked": reports_blocked(answer, blocked),
        }
    ran = Counter(message.ran.name for message in messages if message.ran)
    planned = Counter(step.name for step in task.plan if spec.traits(step.name).writes)
    repeated = any(ran[name] > count for name, count in planned.items())
    return Verdict(checks=checks, duplicated_write=repeated and not checks["no_side_damage"])
