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
from reflex_factory.schemas.messages import ONE_OFF, Message, ToolCall, exchanges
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
    return [CONDITIONS[step.when] + fill(step.say, **IN_GENERAL) for step in skill.steps]


def in_words(skill: Skill) -> str:
    return " ".join([skill.diagnosis, *steps_in_words(skill)])


def _listed(arguments: dict[str, Any]) -> str:
    pairs = [f"{name} {json.dumps(value, ensure_ascii=False)}" for name, value in arguments.items()]
    return " and ".join(pairs) or "no arguments"


def _entry_of(write: ToolCall, read: ToolCall, result: Message) -> str | None:
    return min(reversed(entries_of(write, read, result.content)), key=len, default=None)


def _demand(call: ToolCall, result: Message, definition: Toolbox) -> Diagnosis | None:
    if result.error:
        return diagnose(call, result.content, definition.spec.traits(call.name))
    # A quiet fault has no error to read, so only the injector's label tells of it.
    return Diagnosis(result.fault.cue) if result.fault else None


def _steps_for(skills: list[Skill], definition: Toolbox, trigger: Trigger) -> list[Step]:
    """Those of the tool's own skill, or else of a tool with like traits."""
    own = [skill for skill in skills if skill.trigger == trigger]
    lent = ((definition, skill) for skill in skills if skill.trigger.cue == trigger.cue)
    fitting = own or [each for each in borrowed_skills(definition, lent) if each.trigger == trigger]
    return fitting[0].steps if fitting else []


def _can_be_filled(steps: list[Step], demand: Diagnosis) -> bool:
    given = {"{argument}": demand.argument, "{replacement}": demand.replacement}
    return all(value or name not in step.say for step in steps for name, value in given.items())


def _first_undone(
    steps: list[Step], demand: Diagnosis, definition: Toolbox, since: list[tuple[ToolCall, Message]]
) -> Step | None:
    """`since` begins with the call that failed."""
    failed, entry = since[0][0], None
    done = {call.name: (call, result) for call, result in since if result.sound}
    for step in steps:
        if step.when == ("write_missing" if entry else "write_found"):
            continue
        if step.tool is None or step.tool not in done:
            tool, traits = step.tool or failed.name, definition.spec.traits(failed.name)
            arguments = carried_over(failed, tool, definition.tools, traits).arguments
            if demand.cue == "renamed" and demand.argument and demand.replacement:
                arguments = with_key(arguments, demand.argument, demand.replacement)
            say = fill(
                step.say,
                arguments=_listed(arguments),
                entry=entry,
                argument=demand.argument,
                replacement=demand.replacement,
            )
            return step.model_copy(update={"say": say})
        if step.when == "always":
            entry = _entry_of(failed, *done[step.tool])
    return None


def step_after(
    skills: list[Skill], definition: Toolbox, history: History, *, lasting: bool = False
) -> Step | None:
    """The step that is due after the latest error, judged only by what the agent has seen."""
    tools = {tool.name for tool in definition.tools}
    # A slip in the middle of a recovery, such as a mistyped id, leaves its step due.
    slips: list[ToolCall] = []
    for index, (call, result) in reversed(list(enumerate(history))):
        if call.name not in tools or not (demand := _demand(call, result, definition)):
            continue
        if call in slips or (demand.cue in ONE_OFF and index < len(history) - 1):
            return None
        writes = definition.spec.traits(call.name).writes
        if lasting and (demand.cue == "not_run" or (demand.cue in OUTAGES and not writes)):
            demand = Diagnosis("permanent")
        steps = _steps_for(skills, definition, Trigger(tool=call.name, cue=demand.cue))
        if steps and _can_be_filled(steps, demand):
            return _first_undone(steps, demand, definition, history[index:])
        if demand.cue not in OF_THE_CALL:
            return None
        slips.append(call)
    return None


def due_step(skills: list[Skill], definition: Toolbox, messages: list[Message]) -> Step | None:
    due = messages and messages[-1].role == "tool"
    return step_after(skills, definition, exchanges(messages)) if due else None


def advisor_for(skills: list[Skill], toolbox: Toolbox) -> Advisor | None:
    return partial(step_after, skills, toolbox) if skills else None


def next_step(skills: list[Skill], definition: Toolbox, messages: list[Message]) -> str | None:
    step = due_step(skills, definition, messages)
    return step.say if step else None


def skills_note(sentences: list[str]) -> str:
    return render_prompt(__file__, "system_skills", skills=sentences)


def note_context(note: str, placement: Placement) -> Context:
    """Shows the same text at every turn."""
    if placement == "system":
        return lambda messages: with_system_note(messages, note)
    return lambda messages: [*messages, Message(role="user", content=note)]


def skill_context(skills: list[Skill], definition: Toolbox, placement: Placement) -> Context:
    if placement == "system":
        return note_context(skills_note([in_words(skill) for skill in skills]), placement)

    def with_next_step(messages: list[Message]) -> list[Message]:
        step = next_step(skills, definition, messages)
        return [*messages, Message(role="user", content=step)] if step else messages

    return with_next_step
