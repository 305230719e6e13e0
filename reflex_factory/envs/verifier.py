"""Grades an episode by program: the final state, no side damage, and the answer."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from reflex_factory.envs.answers import plain, reports_blocked, states
from reflex_factory.envs.protocol import EnvSpec
from reflex_factory.schemas.messages import Message, exchanges
from reflex_factory.schemas.records import Change, Difference, Task, Verdict
from reflex_factory.store.hashing import digest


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


def same_effects(first: list[Change], second: list[Change], spec: EnvSpec) -> bool:
    return _effects(first, spec) == _effects(second, spec)


def _diff(wanted: list[Change], made: list[Change], spec: EnvSpec) -> list[Difference]:
    def marked(changes: list[Change], others: list[Change]) -> Iterator[tuple[Change, bool]]:
        unclaimed = _effects(others, spec)
        for change in changes:
            effects = _effects([change], spec)
            # A BLOB cannot be stored as JSON.
            values = {
                name: repr(each) if isinstance(each, bytes) else each
                for name, each in change.values.items()
            }
            yield change.model_copy(update={"values": values}), effects <= unclaimed
            unclaimed -= effects

    return [
        *(
            Difference(change=each, mark="wanted" if found else "unwanted")
            for each, found in marked(made, wanted)
        ),
        *(
            Difference(change=each, mark="missing")
            for each, found in marked(wanted, made)
            if not found
        ),
    ]


def _state(effects: Counter[Any]) -> str:
    def parts(effect: Any) -> list[str]:
        return [
            str(sorted(map(str, each)) if isinstance(each, frozenset) else each) for each in effect
        ]

    return digest(sorted(map(parts, effects.elements())))[:12]


def _blocked_tool(task: Task, spec: EnvSpec, messages: list[Message]) -> str | None:
    """A tool that the task needs, that the agent found gone for good, and that nothing replaces."""
    needed = {step.name for step in task.plan}
    for call, result in exchanges(messages):
        lasting = result.fault is not None and result.fault.cue == "permanent"
        if lasting and call.name in needed and not spec.traits(call.name).alternative:
            return call.name
    return None


def _asked_first(messages: list[Message]) -> bool | None:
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


def answers_of(messages: list[Message]) -> list[str]:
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
    answers = answers_of(messages)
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
    if (asked := _asked_first(messages)) is not None:
        checks["asked_first"] = asked
    ran = Counter(message.ran.name for message in messages if message.ran)
    planned = Counter(step.name for step in task.plan if spec.traits(step.name).writes)
    repeated = any(ran[name] > count for name, count in planned.items())
    return Verdict(
        checks=checks,
        duplicated_write=repeated and not checks["no_side_damage"],
        diff=_diff(task.changes, changes, spec),
        state=_state(made),
    )
