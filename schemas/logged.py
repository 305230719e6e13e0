"""Defines what is kept of users' logs: generalised errors, and the names of the calls near them.

No user's text, argument value or successful result is kept.
"""

from typing import Literal

from reflex_factory.schemas.messages import Cue, Family, Record
from reflex_factory.schemas.records import Stored, WordingPool

# The shard that these are stored under.
LOGS = "logs"
Category = Literal[Family, "domain", "unknown"]


class Wording(Stored):
    """An error's text, with {tool} and {value} in place of the call's own."""

    text: str
    category: Category
    cue: Cue
    count: int
    tools: list[str]
    # None if it is never injected.
    pool: WordingPool | None = None


class Move(Record):
    """One thing that the agent did after an error. With no tool, it turned to the user."""

    tool: str | None = None
    failed: bool = False
    # For a further call to the failed tool, the arguments that differ.
    changed: list[str] = []
    # Whether it has the failed call's values, as a read-back or a substitute would.
    same_subject: bool = False


class LoggedIncident(Stored):
    """An error and what followed. Its id is its place in the log."""

    tool: str
    category: Category
    cue: Cue
    wording: str
    moves: list[Move]
    task: str | None = None
    # The whole run's verdict, where the log has rewards.
    success: bool | None = None

    @property
    def cure(self) -> Move | None:
        """Return the first further call to the failed tool that worked, if one did."""
        return next(
            (move for move in self.moves if move.tool == self.tool and not move.failed), None
        )

    @property
    def helper(self) -> Move | None:
        """Return the first successful call to another tool after the error, if any."""
        others = (move for move in self.moves if move.tool not in (None, self.tool))
        return next((move for move in others if not move.failed), None)

    @property
    def counterpart(self) -> str | None:
        """Return the helper's tool if it was called with the failed call's values."""
        return self.helper.tool if self.helper and self.helper.same_subject else None

    @property
    def asked(self) -> bool:
        """Return whether the agent turned to the user after the error."""
        return any(move.tool is None and not move.failed for move in self.moves)


class LoggedPair(Stored):
    """A success and a failure on one task, and the first tools at which they part."""

    success_at: str
    failure_at: str
    success_calls: str | None
    failure_calls: str | None
