"""Finds a run's errors, and puts each in words that hold nothing of the run's own."""

from collections.abc import Iterator
from functools import cached_property

from reflex_factory.envs.results import scalars
from reflex_factory.onboarding.logs.runs import Exchange, LoggedRun
from reflex_factory.onboarding.logs.supplied import SuppliedValues
from reflex_factory.onboarding.logs.words import unescaped
from reflex_factory.protect.wording.cues import category_of, cue_in
from reflex_factory.protect.wording.unflagged import is_error
from reflex_factory.schemas.logged import LOGS, LoggedIncident, Move
from reflex_factory.store.scrubbing import Scrubber

MOVES = 4
SCRUBBED_LENGTH = 2000
WORDING_LENGTH = 300


def _values(exchange: Exchange) -> set[str]:
    return {str(value) for value in scalars(exchange.arguments) if type(value) in (str, int, float)}


class RunErrors:
    def __init__(self, run: LoggedRun, scrubber: Scrubber) -> None:
        self._run = run
        self._scrubber = scrubber
        self.failed = [is_error(exchange.text, exchange.flagged) for exchange in run.exchanges]

    @cached_property
    def _supplied(self) -> SuppliedValues:
        return SuppliedValues(self._run, self.failed)

    def _wording(self, at: int) -> str:
        text = self._run.exchanges[at].text.strip()
        # A traceback's cause is its last line, and the rest is paths.
        text = text.splitlines()[-1] if text.startswith("Traceback") else text
        # Keys and addresses go first, while they are whole enough to be known.
        text = str(self._scrubber.tree(text)) if len(text) <= SCRUBBED_LENGTH else text
        text = self._scrubber.text(unescaped(text[:SCRUBBED_LENGTH]))
        text = self._supplied.replaced(text, at)[:WORDING_LENGTH]
        return self._scrubber.text(text).encode(errors="replace").decode()

    def _argument_name(self, name: str, at: int) -> str:
        """Return an argument's name, or a placeholder where the name is itself a value."""
        if name.isascii() and name.replace("-", "_").isidentifier():
            return self._scrubber.text(name)
        return self._supplied.replaced(self._scrubber.text(name), at)

    def _moves(self, at: int) -> list[Move]:
        """Up to the failed tool's next success."""
        failed, moves = self._run.exchanges[at], []
        subject = _values(failed)
        turn, tried = failed.turn, failed.arguments
        for index, each in enumerate(self._run.exchanges[at + 1 : at + 1 + MOVES], start=at + 1):
            moves += [Move()] * (each.turn > turn)
            turn, again = each.turn, each.tool == failed.tool
            names = sorted({*each.arguments, *tried}) if again else []
            changed = (name for name in names if each.arguments.get(name) != tried.get(name))
            move = Move(
                tool=self._scrubber.text(each.tool),
                failed=self.failed[index],
                changed=[self._argument_name(name, at) for name in changed],
                same_subject=bool(_values(each) & subject),
            )
            moves.append(move)
            if again and not self.failed[index]:
                break
        return moves

    def spans(self) -> Iterator[LoggedIncident]:
        run = self._run
        for index, exchange in enumerate(run.exchanges):
            if self.failed[index]:
                category = category_of(exchange.text)
                yield LoggedIncident(
                    id=f"{self._scrubber.text(run.where)}/{index + 1}",
                    env_id=LOGS,
                    tool=self._scrubber.text(exchange.tool),
                    category=category,
                    cue=cue_in(exchange.text, category),
                    wording=self._wording(index),
                    moves=self._moves(index),
                    task=run.task,
                    success=run.success,
                )
