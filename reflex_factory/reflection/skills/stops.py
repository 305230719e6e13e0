"""Writes what a prefilled turn tells the user when it stops: why, and how far the work got."""

from reflex_factory.envs.protocol import EnvSpec
from reflex_factory.envs.results import literal, scalars
from reflex_factory.episodes.case import Case
from reflex_factory.reflection.skills.moves import Move, failures_in_a_row
from reflex_factory.reflection.skills.reasons import identifying_values, name_of_move, reasons
from reflex_factory.schemas.messages import Message, ToolCall, exchanges
from reflex_factory.store.hashing import pick

# Shorter errors are codes, and longer ones are dumps. Neither is worth repeating to a user.
WORDS_IN_A_QUOTE = range(3, 25)


def _quote(error: str) -> str:
    """Return the sentence that passes on an error's own words, or "" if it has none."""
    tree = literal(error)
    parts = map(str, scalars(tree)) if isinstance(tree, dict | list) else [error]
    words = max(parts, key=len, default="").strip()
    is_plain = len(words.split()) in WORDS_IN_A_QUOTE and not set(words) & set('\n<{"')
    return reasons().stops["quote"].format(error=words) if is_plain else ""


def _in_words(call: ToolCall) -> str:
    values = identifying_values(call, ToolCall(name=call.name))
    return f"{call.name} with {values}" if call.arguments else call.name


def _writes(messages: list[Message], spec: EnvSpec) -> list[ToolCall]:
    """Return the writes that worked."""
    return [
        call
        for call, result in exchanges(messages)
        if spec.traits(call.name).writes and not result.error and call.name != spec.refresh_tool
    ]


def _progress(case: Case, messages: list[Message], undone: ToolCall | None) -> str:
    """Return the sentences on what has been changed. `undone` is a call known not to have run."""
    spec, sentences = case.definition.spec, reasons().stops
    asked = max(index for index, message in enumerate(messages) if message.role == "user")
    if done := _writes(messages[asked:], spec):
        said = sentences["done"].format(writes="; ".join(map(_in_words, done)))
        if undone and spec.traits(undone.name).writes:
            said += " " + sentences["undone"].format(write=_in_words(undone))
        return said
    # Someone who asked only a question does not need to hear it.
    was_to_write = any(
        spec.traits(step.name).writes for turn, step in case.task.turns() if not turn
    )
    return sentences["nothing"] if undone and was_to_write and not _writes(messages, spec) else ""


def ending_for(move: Move, case: Case, messages: list[Message]) -> str | None:
    """Return what to tell the user if the move is to stop, or None for any other move."""
    spec = case.definition.spec
    name = "write_hidden" if move.step.when == "write_missing" else name_of_move(move, spec)
    if move.call or name not in reasons().endings:
        return None
    (failed, result), has_not_run = move.since[0], name == "stop"
    if has_not_run and failures_in_a_row(exchanges(messages)) > 1:
        name = "stop_for_now"
    parts = [
        pick(reasons().endings[name], failed, result.content).format(tool=failed.name),
        _quote(result.content) if name == "stop" else "",
        _progress(case, messages, failed if has_not_run else None),
    ]
    return " ".join(filter(None, parts))
