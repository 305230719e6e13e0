"""Finds the tool errors in a logged run, and takes the run's own values out of their text."""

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
    """Return the strings and numbers in a call's arguments, as text."""
    return {str(value) for value in scalars(exchange.arguments) if type(value) in (str, int, float)}


class RunErrors:
    """Describes each failed call of one run: its error, and what the agent did next."""

    def __init__(self, run: LoggedRun, scrubber: Scrubber) -> None:
        self._run = run
        self._scrubber = scrubber
        self.failed = [is_error(exchange.text, exchange.flagged) for exchange in run.exchanges]

    @cached_property
    def _supplied(self) -> SuppliedValues:
        return SuppliedValues(self._run, self.failed)

    def _wording(self, at: int) -> str:
        """Return the error of the call at this position, with placeholders for private values."""
        text = self._run.exchanges[at].text.strip()
        # A traceback's cause is its last line, and the rest is paths.
        text = text.splitlines()[-1] if text.startswith("Traceback") else text
        # Keys and addresses are scrubbed first, since placeholders would break their patterns.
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
        """Return the agent's next few moves after a failed call, until that tool succeeds.

        An empty `Move` means that the agent turned to the user.
        """
        failed, moves = self._run.exchanges[at], []
        subject = _values(failed)
        turn, tried = failed.turn, failed.arguments
        for index, later in enumerate(self._run.exchanges[at + 1 : at + 1 + MOVES], start=at + 1):
            if later.turn > turn:
                moves.append(Move())
            turn, again = later.turn, later.tool == failed.tool
            names = sorted({*later.arguments, *tried}) if again else []
            changed = (name for name in names if later.arguments.get(name) != tried.get(name))
            move = Move(
                tool=self._scrubber.text(later.tool),
                failed=self.failed[index],
                changed=[self._argument_name(name, at) for name in changed],
                same_subject=bool(_values(later) & subject),
            )
            moves.append(move)
            if again and not self.failed[index]:
                break
        return moves

    def incidents(self) -> Iterator[LoggedIncident]:
        """Yield an incident for each failed call, in order."""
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
