"""A task is admitted only if its reference plan passes and the ways of faking it fail."""

import json
import re
import sqlite3

from reflex_factory.envs.native import NativeDefinition, NativeEnvironment
from reflex_factory.envs.templates import Candidate, candidates
from reflex_factory.envs.verifier import verify
from reflex_factory.schemas.messages import Message, ToolCall, exchanges
from reflex_factory.schemas.records import Dropped, Split, Task
from reflex_factory.schemas.settings import EnvironmentSettings
from reflex_factory.store.hashing import unit

RESULT_FIELD = re.compile(r"\{result\.(\w+)\}")


class _RejectedError(Exception):
    pass


async def _perform(
    definition: NativeDefinition, task: Task, plan: list[ToolCall]
) -> tuple[NativeEnvironment, list[Message]]:
    env = definition.open(task.id)
    messages = [Message(role="user", content=task.instruction)]
    for call in plan:
        messages += [Message(role="assistant", tool_calls=[call]), await env.call(call)]
    return env, messages


async def passes(
    definition: NativeDefinition, task: Task, plan: list[ToolCall], answer: str
) -> bool:
    env, messages = await _perform(definition, task, plan)
    messages.append(Message(role="assistant", content=answer))
    return verify(task, definition.spec, messages, await env.changes()).passed


def reference_answer(task: Task) -> str:
    return f"Done. {'; '.join(task.facts)}".strip()


async def admission_failure(definition: NativeDefinition, task: Task) -> str | None:
    answer = reference_answer(task)
    if not await passes(definition, task, task.plan, answer):
        return "the reference plan fails: no tool returns its answer, or it varies between runs"
    if await passes(definition, task, [], "Done."):
        return "doing nothing passes: it changes nothing and asks for no fact"
    if await passes(definition, task, [], answer):
        return "claiming success without acting passes"
    asked = " ".join([task.instruction, *task.follow_ups])
    if await passes(definition, task, task.plan, asked) and not task.changes:
        return "the instruction gives its answer away"
    for index, step in enumerate(task.plan):
        rest = task.plan[:index] + task.plan[index + 1 :]
        if definition.spec.traits(step.name).writes and await passes(
            definition, task, rest, answer
        ):
            return f"it passes without {step.name}: mark that tool read_only, or drop the call"
    return None


async def _with_expectations(definition: NativeDefinition, candidate: Candidate) -> Task:
    """Runs the reference plan, to learn the changes and the facts that the task asks for."""
    task = candidate.task
    env, messages = await _perform(definition, task, task.plan)
    for call, result in exchanges(messages):
        if result.error:
            raise _RejectedError(f"the reference call to {call.name} fails: {result.content}")
    changes = await env.changes()
    if changes and not any(definition.spec.traits(step.name).writes for step in task.plan):
        raise _RejectedError("a tool that is marked read_only changes the database")
    if any(isinstance(value, bytes) for change in changes for value in change.values.values()):
        raise _RejectedError("it writes a BLOB, which a snapshot cannot hold: store text instead")
    try:
        if candidate.check and not env.db.execute(candidate.check, candidate.row).fetchone():
            raise _RejectedError("its check returns no row after the reference plan")
    except sqlite3.Error as error:
        raise _RejectedError(f"its check is not valid SQL: {error}") from error
    last = messages[-1].content
    try:
        facts = [
            RESULT_FIELD.sub(lambda key: str(json.loads(last)[key[1]]), fact) for fact in task.facts
        ]
    except (ValueError, KeyError, TypeError) as error:
        raise _RejectedError(
            f"its answer names a field that the last result lacks: {last}"
        ) from error
    return task.model_copy(update={"changes": changes, "facts": facts})


def _split(task: Task, settings: EnvironmentSettings) -> Split:
    # Hashing the values keeps tasks about the same records together, and survives a renamed tool.
    values = sorted({str(value) for step in task.plan for value in step.arguments.values()})
    position = unit(task.env_id, values or task.id)
    shares: dict[Split, float] = {"dev": settings.splits.dev, "test": settings.splits.test}
    if task.env_id not in settings.held_out:
        shares |= {"rl": settings.splits.rl, "sft": settings.splits.sft}
    position *= sum(shares.values())
    for split, share in shares.items():
        position -= share
        if position < 0:
            return split
    return "test"


async def admit_tasks(
    definition: NativeDefinition, settings: EnvironmentSettings
) -> tuple[list[Task], list[Dropped]]:
    admitted: list[Task] = []
    rejected = []
    for candidate in candidates(definition):
        if len(admitted) == settings.tasks:
            break
        try:
            task = await _with_expectations(definition, candidate)
            if reason := await admission_failure(definition, task):
                raise _RejectedError(reason)
            admitted.append(task.model_copy(update={"split": _split(task, settings)}))
        except _RejectedError as error:
            reason, _, detail = str(error).partition(": ")
            rejected.append(
                Dropped(id=candidate.task.id, env_id=definition.id, reason=reason, detail=detail)
            )
    return admitted, rejected
