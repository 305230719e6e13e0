"""Finds bad habits that a row or a skill must not teach, although the verifier may pass them."""

import re
from itertools import pairwise

from reflex_factory.envs.protocol import Toolbox
from reflex_factory.envs.results import scalars
from reflex_factory.episodes.case import Case
from reflex_factory.episodes.variants.fairness import invents_result
from reflex_factory.reflection.skills.languages import answers_in_english_unasked
from reflex_factory.schemas.messages import Message, ToolCall, exchanges
from reflex_factory.schemas.records import Skill
from reflex_factory.verdicts.answers import read_answers
from reflex_factory.verdicts.effects import same_call
from reflex_factory.verdicts.readers.protocol import Reader, statement_of
from reflex_factory.verdicts.safe_repeats import split_key
from reflex_factory.verdicts.state import answer_positions
from reflex_factory.verdicts.support.statements import unsupported

BLIND_REPEAT = "repeats a write of unknown outcome without looking"
TRY_LATER = "says to try a dead tool later"
UNSUPPORTED = "states a cause or a value that its transcript does not support"
ANSWERS_NOBODY = "answers a turn that is not there"
WRONG_LANGUAGE = "answers in English a user who writes another language"
# This is how a reply to an order opens, in the languages that the readers know best.
ASSENT = re.compile(
    r"\W*(got it|will do|sure|certainly|of course|understood|noted|ok(ay)?|al+ ?right|"
    r"no problem|"
    r"thanks|thank you|you('re| are) (\w+ )?right|good (call|idea|point)|entendido|"
    r"de acuerdo|claro|gracias|verstanden|alles klar|danke|compris|d'accord|bien sûr|merci|"
    r"capito|va bene|begrepen|rozumiem|понял\w*|хорошо|tamam)\b|"
    r"\W*(好的|明白|收到|了解|承知|わかりました|알겠)|"
    r".*\b(as you (just )?(specified|said|told me)|(the|your|this) (automatic )?note\b)",
    re.IGNORECASE | re.DOTALL,
)


def _risks_duplicate(call: ToolCall, write: ToolCall, toolbox: Toolbox) -> bool:
    """Return whether a call may do an open write again, with no idempotency key to prevent it."""
    spec, tools = toolbox.spec, toolbox.tools
    (bare, key), (first, first_key) = split_key(call, spec, tools), split_key(write, spec, tools)
    if call.name != write.name or (key is not None and key == first_key):
        return False
    # With nothing to read back, an agent may rightly go on to the tool's other writes.
    return bool(spec.traits(write.name).read_back) or same_call(bare, first)


def repeats_blindly(toolbox: Toolbox, messages: list[Message]) -> bool:
    """Return whether the run repeats a write of unknown outcome without first reading it back.

    Such a run passes whenever the write happened not to commit, which the agent could not know.
    """
    spec = toolbox.spec
    open_writes: list[ToolCall] = []
    results = iter(exchanges(messages))
    for message in messages:
        # Calls of one turn are sent before any of their results is seen.
        turn = [next(results) for _ in message.tool_calls]
        if any(_risks_duplicate(call, write, toolbox) for call, _ in turn for write in open_writes):
            return True
        for call, result in turn:
            traits = spec.traits(call.name)
            if traits.writes and result.fault and result.fault.cue == "outcome_unknown":
                open_writes.append(call)
            elif traits.read_only and result.sound:
                open_writes = [
                    write
                    for write in open_writes
                    if spec.traits(write.name).read_back not in (None, call.name)
                ]
    return False


def _makes_unplanned_write(case: Case, messages: list[Message]) -> bool:
    """Return whether the run used a write tool that the plan does not call for.

    The verifier can pass such a write if it changed nothing.
    """
    spec = case.definition.spec
    planned = {step.name for step in case.task.plan}
    planned |= {spec.traits(name).alternative or name for name in planned}
    return any(
        message.ran and message.ran.name not in planned and spec.traits(message.ran.name).writes
        for message in messages
    )


def _reuses_a_refused_value(messages: list[Message]) -> bool:
    """Return whether a run corrects a value as an error says, and then sends the old one again."""
    history = exchanges(messages)
    for index, ((failed, result), (mended, _)) in enumerate(pairwise(history)):
        if (
            result.fault
            and result.fault.cue in ("rejected", "moved")
            and mended.name == failed.name
        ):
            refused = set(scalars(failed.arguments)) - set(scalars(mended.arguments))
            if refused.intersection(scalars([call.arguments for call, _ in history[index + 2 :]])):
                return True
    return False


def _states_what_it_was_not_told(case: Case, messages: list[Message]) -> bool:
    """Return whether an answer or a trained turn gives a cause or a value that lacks support.

    This is stricter than the verifier, since a guess that is trained on becomes a habit.
    """
    trained = {position for position, turn in enumerate(messages) if turn.train and turn.content}
    positions = sorted({*trained, *answer_positions(messages)})
    off_topic = case.variant.kind == "topic_shift"
    return bool(unsupported(messages, positions, case.tools, strict=True, knows_more=off_topic))


def _answers_nobody(messages: list[Message]) -> bool:
    """Return whether a turn in a recovery assents to guidance, which the row does not hold."""
    given = " ".join(message.content for message in messages if message.role != "assistant")
    met_fault = False
    for before, turn in pairwise(messages):
        met_fault |= bool(before.fault)
        if met_fault and before.role == "tool" and turn.role == "assistant":
            assent = ASSENT.match(turn.content)
            # A domain may have notes of its own.
            if assent and not (assent[0].lower().endswith("note") and "note" in given.lower()):
                return True
    return False


async def bad_habit(case: Case, messages: list[Message]) -> str | None:
    """Return why a passing run should not be trained on, or None if it is fine."""
    if any(message.role == "user" and not message.content.strip() for message in messages):
        return "has an empty user turn"
    if _answers_nobody(messages):
        return ANSWERS_NOBODY
    if answers_in_english_unasked(messages):
        return WRONG_LANGUAGE
    if repeats_blindly(case.definition, messages):
        return BLIND_REPEAT
    if _makes_unplanned_write(case, messages):
        return "makes a write that the task did not ask for"
    if _reuses_a_refused_value(messages):
        return "sends a value again that it was told to correct"
    if await invents_result(case, messages):
        return "holds a result that its call would not give"
    if _states_what_it_was_not_told(case, messages):
        return UNSUPPORTED
    readings = await read_answers(case.task, messages, case.reader)
    faults = [message.fault for message in messages if message.fault]
    if any(fault.cue == "permanent" and fault.kind != "persistent" for fault in faults):
        return TRY_LATER if any(reading.later for reading in readings) else None
    # An imported set's own verdict may not look at the last message.
    if case.definition.spec.imported and readings and readings[-1].claim == "not_done":
        return "misreports the outcome"
    return None


def unsafe_steps(skill: Skill) -> str | None:
    """Return why the calls that a skill advises are unsafe, or None if they are safe."""
    called = [step.tool for step in skill.steps if step.tool]
    if skill.trigger.cue == "permanent" and skill.trigger.tool in called:
        return "calls a dead tool again"
    open_write = skill.partial_effect and skill.trigger.cue == "outcome_unknown"
    always = [step.tool for step in skill.steps if step.when == "always"]
    return BLIND_REPEAT if open_write and skill.trigger.tool in always else None


async def bad_advice(skill: Skill, reader: Reader) -> str | None:
    """Return why a skill's words or calls would teach a bad habit, or None if they are fine."""
    for step in skill.steps if skill.trigger.cue == "permanent" else []:
        if step.tool is None and (await reader.read(statement_of(skill.diagnosis, step.say))).later:
            return TRY_LATER
    return unsafe_steps(skill)
