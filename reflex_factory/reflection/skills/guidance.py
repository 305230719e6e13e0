"""Shows skills to a policy while its request is built. The stored messages never hold them."""

import json
from functools import partial
from typing import Any

from reflex_factory.envs.protocol import Toolbox
from reflex_factory.episodes.loop import Context, with_system_note
from reflex_factory.faults.arguments import with_key
from reflex_factory.protect.advice import Advisor, History
from reflex_factory.protect.wording.cues import OUTAGES
from reflex_factory.protect.wording.diagnosis import OF_THE_CALL, Diagnosis, diagnose
from reflex_factory.reflection.skills.borrowing import borrowed_skills
from reflex_factory.reflection.skills.phrases import fill
from reflex_factory.reflection.skills.shown_writes import entries_of
from reflex_factory.runtime.templates import render_prompt
from reflex_factory.schemas.messages import ONE_TURN_CUES, Message, ToolCall, exchanges
from reflex_factory.schemas.records import Skill, Step, Trigger
from reflex_factory.schemas.setting_types import Placement
from reflex_factory.schemas.trait_rules import carried_over

# A skill that is shown whole comes before any error, so its placeholders stay general.
IN_GENERAL = {
    "arguments": "the same arguments",
    "entry": "the one with the values that were sent",
    "argument": "the refused argument",
    "replacement": "the value that the error gives",
}
CONDITIONS = {
    "always": "",
    "write_found": "If that shows the write: ",
    "write_missing": "If that does not show the write: ",
}


def steps_in_words(skill: Skill) -> list[str]:
    """Return each step of a skill as a sentence, with its condition if it has one."""
    return [CONDITIONS[step.when] + fill(step.say, **IN_GENERAL) for step in skill.steps]


def in_words(skill: Skill) -> str:
    """Return a skill as one text: its diagnosis, then its steps."""
    return " ".join([skill.diagnosis, *steps_in_words(skill)])


def _arguments_in_words(arguments: dict[str, Any]) -> str:
    pairs = [f"{name} {json.dumps(value, ensure_ascii=False)}" for name, value in arguments.items()]
    return " and ".join(pairs) or "no arguments"


def _entry_of(write: ToolCall, read: ToolCall, result: Message) -> str | None:
    """Return the shortest part of a read's result that shows the write, or None."""
    return min(reversed(entries_of(write, read, result.content)), key=len, default=None)


def _diagnosis_of(call: ToolCall, result: Message, definition: Toolbox) -> Diagnosis | None:
    """Return what went wrong with a call, or None if nothing did."""
    if result.error:
        return diagnose(call, result.content, definition.spec.traits(call.name))
    # A quiet fault has no error to read, so only the injector's label tells of it.
    return Diagnosis(result.fault.cue) if result.fault else None


def _steps_for(skills: list[Skill], definition: Toolbox, trigger: Trigger) -> list[Step]:
    """Return the steps of the trigger's own skill, or else of one for a tool with like traits."""
    own = [skill for skill in skills if skill.trigger == trigger]
    lent = ((definition, skill) for skill in skills if skill.trigger.cue == trigger.cue)
    fitting = own or [
        skill for skill in borrowed_skills(definition, lent) if skill.trigger == trigger
    ]
    return fitting[0].steps if fitting else []


def _can_be_filled(steps: list[Step], diagnosis: Diagnosis) -> bool:
    """Return whether the diagnosis has a value for each placeholder in the steps that needs one."""
    given = {"{argument}": diagnosis.argument, "{replacement}": diagnosis.replacement}
    return all(value or name not in step.say for step in steps for name, value in given.items())


def _first_undone(
    steps: list[Step],
    diagnosis: Diagnosis,
    definition: Toolbox,
    since: list[tuple[ToolCall, Message]],
) -> Step | None:
    """Return the first step that the agent has not yet taken, with its placeholders filled.

    `since` holds the calls and results from the failed call on.
    """
    failed, entry = since[0][0], None
    done = {call.name: (call, result) for call, result in since if result.sound}
    for step in steps:
        if step.when == ("write_missing" if entry else "write_found"):
            continue
        if step.tool is None or step.tool not in done:
            tool, traits = step.tool or failed.name, definition.spec.traits(failed.name)
            arguments = carried_over(failed, tool, definition.tools, traits).arguments
            if diagnosis.cue == "renamed" and diagnosis.argument and diagnosis.replacement:
                arguments = with_key(arguments, diagnosis.argument, diagnosis.replacement)
            say = fill(
                step.say,
                arguments=_arguments_in_words(arguments),
                entry=entry,
                argument=diagnosis.argument,
                replacement=diagnosis.replacement,
            )
            return step.model_copy(update={"say": say})
        if step.when == "always":
            entry = _entry_of(failed, *done[step.tool])
    return None


def step_after(
    skills: list[Skill], definition: Toolbox, history: History, *, lasting: bool = False
) -> Step | None:
    """Return the step that is due after the latest fault, or None if no skill has one.

    With `lasting`, the tool has stayed down, so an outage is treated as permanent.
    """
    tools = {tool.name for tool in definition.tools}
    # A slip in the middle of a recovery, such as a mistyped id, leaves its step due.
    slips: list[ToolCall] = []
    for index, (call, result) in reversed(list(enumerate(history))):
        if call.name not in tools or not (diagnosis := _diagnosis_of(call, result, definition)):
            continue
        if call in slips or (diagnosis.cue in ONE_TURN_CUES and index < len(history) - 1):
            return None
        writes = definition.spec.traits(call.name).writes
        if lasting and (diagnosis.cue == "not_run" or (diagnosis.cue in OUTAGES and not writes)):
            diagnosis = Diagnosis("permanent")
        steps = _steps_for(skills, definition, Trigger(tool=call.name, cue=diagnosis.cue))
        if steps and _can_be_filled(steps, diagnosis):
            return _first_undone(steps, diagnosis, definition, history[index:])
        if diagnosis.cue not in OF_THE_CALL:
            return None
        slips.append(call)
    return None


def due_step(skills: list[Skill], definition: Toolbox, messages: list[Message]) -> Step | None:
    """Return the step that is due now, or None. One can be due only right after a tool result."""
    due = messages and messages[-1].role == "tool"
    return step_after(skills, definition, exchanges(messages)) if due else None


def advisor_for(skills: list[Skill], toolbox: Toolbox) -> Advisor | None:
    """Return a function that gives the recovery layer the due step, or None with no skills."""
    return partial(step_after, skills, toolbox) if skills else None


def next_step(skills: list[Skill], definition: Toolbox, messages: list[Message]) -> str | None:
    """Return the text of the step that is due now, or None."""
    step = due_step(skills, definition, messages)
    return step.say if step else None


def skills_note(sentences: list[str]) -> str:
    """Return the block of a system prompt that lists these skills."""
    return render_prompt(__file__, "system_skills", skills=sentences)


def note_context(note: str, placement: Placement) -> Context:
    """Return a context that shows the same note in every request."""
    if placement == "system":
        return lambda messages: with_system_note(messages, note)
    return lambda messages: [*messages, Message(role="user", content=note)]


def skill_context(skills: list[Skill], definition: Toolbox, placement: Placement) -> Context:
    """Return a context that shows the skills to a model.

    With the "system" placement, all of them are in the system prompt. Otherwise only the step that
    is due is shown, as a user message after the latest result.
    """
    if placement == "system":
        return note_context(skills_note([in_words(skill) for skill in skills]), placement)

    def with_next_step(messages: list[Message]) -> list[Message]:
        step = next_step(skills, definition, messages)
        return [*messages, Message(role="user", content=step)] if step else messages

    return with_next_step
