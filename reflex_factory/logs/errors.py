"""Finds a run's errors, and puts each in words that hold nothing of the run's own."""

import re
from collections.abc import Iterator
from functools import cached_property

from reflex_factory.envs.results import scalars
from reflex_factory.logs.runs import Exchange, LoggedRun
from reflex_factory.protect.wording.cues import category_of, cue_in
from reflex_factory.protect.wording.unflagged import is_error
from reflex_factory.schemas.logged import LOGS, Move, Span
from reflex_factory.store.hashing import digest
from reflex_factory.store.scrubbing import HIDDEN, Scrubber, private_values

MOVES = 4
SCRUBBED_LENGTH = 2000
WORDING_LENGTH = 300
# A capital in mid-sentence of a user's text is likely a name.
NAME = re.compile(r"(?<=[\w,] )[^\W\d_a-z][^\W\d_A-Z]+")


def _values(exchange: Exchange) -> set[str]:
    return {str(each) for each in scalars(exchange.arguments) if type(each) in (str, int, float)}


def _replaced(text: str, values: set[str], mark: str, flags: int = 0) -> str:
    folded = text.casefold()
    present = (each for each in values if len(each) > 2 and each.casefold() in folded)
    for value in sorted(present, key=lambda each: (-len(each), each)):
        pattern = rf"(?<![^\W_])(?<![{{\[]){re.escape(value)}(?![^\W_])(?!\":)"
        text = re.sub(pattern, mark, text, flags=flags)
    return text


class RunErrors:
    def __init__(self, run: LoggedRun, scrubber: Scrubber) -> None:
        self._run = run
        self._scrubber = scrubber
        self.failed = [is_error(each.text, each.flagged) for each in run.exchanges]

    @cached_property
    def _private(self) -> set[str]:
        parts = [part for each in self._run.exchanges for part in (each.arguments, each.text)]
        found = set(private_values(parts))
        return found | {word for text in self._run.said for word in NAME.findall(text)}

    def _wording(self, exchange: Exchange) -> str:
        text = exchange.text.strip()
        # A traceback's cause is its last line, and the rest is paths.
        text = text.splitlines()[-1] if text.startswith("Traceback") else text
        # Keys and addresses go first, while they are whole enough to be known.
        text = str(self._scrubber.tree(text)) if len(text) <= SCRUBBED_LENGTH else text
        text = self._scrubber.text(text[:SCRUBBED_LENGTH])
        text = _replaced(text, {exchange.tool}, "{tool}")
        text = _replaced(text, _values(exchange), "{value}", re.IGNORECASE)
        text = _replaced(text, self._private, HIDDEN)[:WORDING_LENGTH]
        return self._scrubber.text(text).encode(errors="replace").decode()

    def _moves(self, at: int) -> list[Move]:
        """Up to the failed tool's next success."""
        failed, moves = self._run.exchanges[at], []
        turn, tried = failed.turn, failed.arguments
        for index, each in enumerate(self._run.exchanges[at + 1 : at + 1 + MOVES], start=at + 1):
            moves += [Move()] * (each.turn > turn)
            turn, again = each.turn, each.tool == failed.tool
            names = sorted({*each.arguments, *tried}) if again else []
            changed = (name for name in names if each.arguments.get(name) != tried.get(name))
            move = Move(
                tool=self._scrubber.text(each.tool),
                failed=self.failed[index],
                changed=[self._scrubber.text(name) for name in changed],
                same_subject=bool(_values(each) & _values(failed)),
            )
            moves.append(move)
            if again and not self.failed[index]:
                break
        return moves

    def spans(self) -> Iterator[Span]:
        run = self._run
        for index, exchange in enumerate(run.exchanges):
            if self.failed[index]:
                category = category_of(exchange.text)
                yield Span(
                    id=f"{self._scrubber.text(run.where)}/{index + 1}",
                    env_id=LOGS,
                    tool=self._scrubber.text(exchange.tool),
                    category=category,
                    cue=cue_in(exchange.text, category),
                    wording=self._wording(exchange),
                    moves=self._moves(index),
                    task=run.task and task_name(run.task, self._scrubber),
                    success=run.success,
                )


def task_name(task: str, scrubber: Scrubber) -> str:
    """Two tasks that are named after people must stay two."""
    return task if scrubber.text(task) == task else digest(task)[:12]
