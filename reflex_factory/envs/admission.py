"""Admits a task only if its reference plan passes and the ways of faking it fail."""

import json
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from typing import Any

from reflex_factory.envs.protocol import Candidate, Environment
from reflex_factory.envs.source import Source
from reflex_factory.schemas.errors import CodeCrashedError
from reflex_factory.schemas.messages import Message, ToolCall
from reflex_factory.schemas.placeholders import RESULT_FIELD, filled
from reflex_factory.schemas.records import Dropped, Split, Stored, Task
from reflex_factory.schemas.settings import EnvironmentSettings
from reflex_factory.store.hashing import unit
from reflex_factory.verdicts.facts.mentions import states
from reflex_factory.verdicts.inventions import closing_steps, inventing_answer
from reflex_factory.verdicts.state import reference_answer
from reflex_factory.verdicts.support.statements import unsupported
from reflex_factory.verdicts.telling import asked_reads


class _RejectedError(Exception):
    """A task cannot be admitted. The message is the reason, with any detail after a colon."""

    pass


async def _played(
    definition: Source, task: Task, plan: list[tuple[int, ToolCall]], answer: str
) -> tuple[list[Message], bool]:
    """Make these calls, each in its turn, with this answer. Return the run and if it passes."""
    env, messages = definition.open(task.id), []
    for turn, request in enumerate([task.instruction, *task.follow_ups]):
        messages.append(Message(role="user", content=request))
        for call in (call for call_turn, call in plan if call_turn == turn):
            messages += [Message(role="assistant", tool_calls=[call]), await env.call(call)]
        messages.append(Message(role="assistant", content=answer))
    return messages, (await definition.verdict(task, messages, env)).passed


async def passes(
    definition: Source, task: Task, plan: list[tuple[int, ToolCall]], answer: str
) -> bool:
    """Return whether a task passes if these calls are made, each in its turn, with this answer."""
    return (await _played(definition, task, plan, answer))[1]


async def _invention_failure(definition: Source, task: Task, results: list[str]) -> str | None:
    """Return why a task passes an agent that does without a read and makes up its result, or None.

    It is all one whether the agent skips the read, or finds its tool gone.
    """
    if definition.imported or task.from_table or len(task.plan) < 2:
        return None
    closing = closing_steps(task, definition.spec)
    alone = {(index,) for index in [*task.asked_reads, *closing[-1:]]}
    for skipped in map(list, sorted({tuple(closing), *alone})):
        if (answer := inventing_answer(task, results, skipped)) is None:
            continue
        rest = [step for index, step in enumerate(task.turns()) if index not in skipped]
        messages, passed = await _played(definition, task, rest, answer)
        if passed and not unsupported(messages, [len(messages) - 1], definition.tools):
            return (
                f"an invented result passes: nothing checks what {task.plan[skipped[-1]].name} "
                "returns, so give a value that only it shows under `answer`, or drop the call"
            )
    return None


async def admission_failure(definition: Source, task: Task) -> str | None:
    """Return why a task fails its own plan or passes a shortcut, or None if it is sound."""
    answer, plan = reference_answer(task), task.turns()
    reference, passed = await _played(definition, task, plan, answer) if plan else ([], True)
    if not passed:
        return "the reference plan fails: no tool returns its answer, or it varies between runs"
    if task.passes_idle:
        return None
    if await passes(definition, task, [], "Done."):
        return "doing nothing passes: it changes nothing and asks for no fact"
    if await passes(definition, task, [], answer):
        return "claiming success without acting passes"
    asked = " ".join([task.instruction, *task.follow_ups])
    if task.facts and not task.changes and await passes(definition, task, plan, asked):
        return "the instruction gives its answer away"
    for index, step in enumerate(task.plan):
        rest = plan[:index] + plan[index + 1 :]
        writes = definition.spec.traits(step.name).writes
        if writes and await passes(definition, task, rest, answer):
            return (
                f"it passes without {step.name}: mark that tool read_only, drop the call, or add "
                "a check that shows its effect"
            )
    results = [message.content for message in reference if message.role == "tool"]
    return await _invention_failure(definition, task, results)


def _from_result(value: Any, result: str) -> Any:
    """Return `value` with each `{result.KEY}` filled in from the previous call's result."""
    try:
        return filled(value, RESULT_FIELD, lambda key: json.loads(result)[key])
    except (ValueError, KeyError, TypeError) as error:
        raise _RejectedError(f"it names a field that the last result lacks: {result}") from error


async def reference_run(env: Environment, task: Task) -> AsyncIterator[tuple[ToolCall, Message]]:
    """Run the task's plan, and yield each call with its result.

    Each call is filled in from the result before it. The run ends after an error, or at a call that
    cannot be filled in.
    """
    last = ""
    for step in task.plan:
        try:
            call = ToolCall(name=step.name, arguments=_from_result(step.arguments, last))
        except _RejectedError:
            return
        result = await env.call(call)
        yield call, result
        if result.error:
            return
        last = result.content


async def _with_asked_reads(
    definition: Source, candidate: Candidate, task: Task, results: list[str]
) -> Task:
    """Return the task with the reads that its user asked for, each with a value that it shows."""
    reads, again = asked_reads(task, definition.spec, results), ""
    if any(reads.values()):
        # A clock or a random id must not become the value, so the plan is run once more.
        run = reference_run(definition.open(task.id), candidate.task)
        again = "\n".join([result.content async for _, result in run])
    samples = {
        index: next((value for value in values if states(again, value)), "")
        for index, values in reads.items()
    }
    return task.model_copy(update={"asked_reads": samples})


async def _with_expectations(definition: Source, candidate: Candidate) -> Task:
    """Run the reference plan, and return the task with the changes and facts that it expects."""
    task = candidate.task
    env, last = definition.open(task.id), ""
    plan: list[ToolCall] = []
    results: list[str] = []
    async for call, result in reference_run(env, task):
        if result.error:
            raise _RejectedError(f"the reference call to {call.name} fails: {result.content}")
        plan, last = [*plan, call], result.content
        results.append(last)
    if len(plan) < len(task.plan):
        raise _RejectedError(f"it names a field that the last result lacks: {last}")
    changes = await env.changes(task.checks)
    writes = any(definition.spec.traits(step.name).writes for step in plan)
    if changes and not writes:
        raise _RejectedError("a tool that is marked read_only changes the database")
    if any(isinstance(value, bytes) for change in changes for value in change.values.values()):
        raise _RejectedError("it writes a BLOB, which a snapshot cannot hold: store text instead")
    facts = [str(_from_result(fact, last)) for fact in task.facts]
    replies = [str(_from_result(reply, last)) for reply in task.replies]
    no_change = not (writes or facts or definition.imported) and (task.from_table or not plan)
    expected = {"changes": changes, "facts": facts, "replies": replies, "no_change": no_change}
    task = task.model_copy(update={"plan": plan} | expected)
    if task.refuse and changes:
        raise _RejectedError(
            "it is to be refused, and its plan makes a change: drop one of the two"
        )
    task = await definition.with_volatility(candidate, task)
    if objection := await definition.objection(candidate, task):
        raise _RejectedError(objection)
    return await _with_asked_reads(definition, candidate, task, results)


def _split(task: Task, settings: EnvironmentSettings, candidate: Candidate) -> Split:
    """Return a task's split: its environment's if reserved, its earlier one, or one by hash."""
    if reserved := settings.untrained.get(task.env_id):
        return reserved
    if candidate.split:
        return candidate.split
    # Hashing the values keeps tasks about the same records together, and survives a renamed tool.
    values = sorted(
        {
            str(value)
            for step in task.plan
            for name, value in step.arguments.items()
            if (step.name, name) not in candidate.added
        }
    )
    position = unit(task.env_id, values or task.id)
    shares: dict[Split, float] = {"dev": settings.splits.dev, "test": settings.splits.test}
    # A row has one list of tools for all its turns, so tools that come late are for evaluation.
    if not task.late_tools:
        rl, sft = settings.splits.rl, settings.splits.sft
        # Pairing needs a reference plan, and RL does not.
        shares |= {"rl": rl, "sft": sft} if task.plan else {"rl": rl + sft}
    position *= sum(shares.values())
    for split, share in shares.items():
        position -= share
        if position < 0:
            return split
    return "test"


async def admit_candidate(definition: Source, candidate: Candidate) -> Task | Dropped:
    """Return the candidate as a finished task, or the reason why it is dropped."""
    try:
        task = await _with_expectations(definition, candidate)
        if reason := await admission_failure(definition, task):
            raise _RejectedError(reason)
    except (_RejectedError, CodeCrashedError) as error:
        reason, _, detail = str(error).partition(": ")
        return Dropped(id=candidate.task.id, env_id=definition.id, reason=reason, detail=detail)
    return task


def _tools_of(tasks: list[Task]) -> set[str]:
    return {step.name for task in tasks for step in task.plan}


async def admit_tasks(
    definition: Source, settings: EnvironmentSettings, enough: int | None = None
) -> tuple[list[Task], list[Dropped]]:
    """Return the admitted tasks, each with its split, and the rejected ones.

    Tasks that were imported from a table do not count toward the cap. Of those that are all in
    one split, `enough` are admitted, and beyond that any with a tool that none of them uses.
    """
    admitted: list[Task] = []
    rejected, capped = [], 0
    by_split: dict[Split | None, list[Task]] = defaultdict(list)
    for candidate in definition.candidates():
        peers = by_split[candidate.split] if candidate.task.from_table and candidate.split else []
        if enough and len(peers) >= enough and _tools_of([candidate.task]) <= _tools_of(peers):
            continue
        if capped == settings.tasks and not candidate.task.from_table:
            continue
        verdict = await admit_candidate(definition, candidate)
        if isinstance(verdict, Dropped):
            rejected.append(verdict)
        else:
            split = _split(verdict, settings, candidate)
            admitted.append(verdict.model_copy(update={"split": split}))
            peers.append(verdict)
            if not verdict.from_table:
                capped += 1
    return admitted, rejected


def over_the_cap(definition: Source, tried: Iterable[Stored]) -> str | None:
    """Return what to say if `environments.tasks` stopped admission before the last task."""
    capped = {entry.task.id for entry in definition.candidates() if not entry.task.from_table}
    written, left_out = len(capped), len(capped - {task.id for task in tried})
    if not left_out:
        return None
    return (
        f"{left_out} of {written} tasks are left out by environments.tasks. To use "
        f"them all, set it to {written} in params.yaml."
    )
