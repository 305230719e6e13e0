"""Writes the sentences that open a prefilled turn: what went wrong, and what the skill does next.

From bare calls, a small model learns only how often each move is made. Naming the cause is
something that it can partly do already, and the right move then follows from its own words.
"""

from functools import cache
from itertools import islice
from pathlib import Path
from textwrap import shorten

from reflex_factory.envs.protocol import EnvSpec
from reflex_factory.protect.advice import History
from reflex_factory.reflection.skills.moves import Move, failures_in_a_row
from reflex_factory.reflection.skills.noticing import family_of
from reflex_factory.reflection.skills.shown_writes import as_shown, entries_of, unasked_arguments
from reflex_factory.schemas.messages import Cue, Family, Record, ToolCall
from reflex_factory.store.user_files import read_yaml

MOST_VALUES = 3
LONGEST_VALUE = 60


class Reasons(Record):
    causes: dict[Cue, dict[Family, str]]
    failed: str
    repeats: list[str]
    moves: dict[str, str]
    stops: dict[str, str]
    endings: dict[str, list[str]]


@cache
def reasons() -> Reasons:
    """Return the contents of reasons.yaml, which is read once."""
    return read_yaml(Path(__file__).with_name("reasons.yaml"), Reasons)


def _what_went_wrong(move: Move, history: History) -> str:
    """Return the sentence on the latest error. It gives a cause only if the error's text does."""
    if (count := failures_in_a_row(history)) > 1:
        return reasons().repeats[min(count - 2, len(reasons().repeats) - 1)]
    family = family_of(history[-1][1].content)
    causes = reasons().causes.get(move.skill.trigger.cue, {})
    return f"The call failed because {causes[family]}." if family in causes else reasons().failed


def name_of_move(move: Move, spec: EnvSpec) -> str | None:
    """Return the name in reasons.yaml of the first move after an error, or None if it has none."""
    failed, cue = move.since[0][0], move.skill.trigger.cue
    traits = spec.traits(failed.name)
    if move.call is None:
        return {"permanent": "stop", "outcome_unknown": "stop_unknown"}.get(cue)
    if move.call.name == failed.name and move.call.arguments != failed.arguments:
        return "mend"
    if move.call.name == failed.name:
        return "read_again" if cue == "outcome_unknown" and not traits.writes else "retry"
    helpers = {traits.read_back: "look", spec.refresh_tool: "refresh", traits.alternative: "switch"}
    return helpers.get(move.call.name)


def identifying_values(write: ToolCall, read: ToolCall) -> str:
    """Return, in words, the write's arguments by which to recognise it in a read's result."""
    values = (
        f'{name} "{shorten(str(value), LONGEST_VALUE, placeholder="…")}"'
        for name, value in unasked_arguments(write, read).items()
    )
    return " and ".join(islice(values, MOST_VALUES)) or "this change"


def reason_for(move: Move, spec: EnvSpec, history: History) -> str:
    """Return the sentences that explain a move, or "" if it needs none.

    A move has a reason if it follows an error, or a read that checks whether a write happened.
    """
    failed, (latest, result) = move.since[0][0], history[-1]
    if result.error:
        sentence = reasons().moves.get(name_of_move(move, spec) or "", "")
        other = move.call and move.call.name
        return f"{_what_went_wrong(move, history)} {sentence.format(tool=failed.name, other=other)}"
    # The write's tool may be called again for another record, which is no part of the check.
    if move.step.when == "always" or latest.name == failed.name:
        return ""
    name: str = move.step.when
    failed = as_shown(failed, spec, result.content)
    if name == "write_missing" and not move.call:
        name = "write_hidden"
    elif name == "write_missing" and entries_of(failed, latest, result.content):
        name = "write_failed"
    return reasons().moves[name].format(values=identifying_values(failed, latest))
