"""What is kept of users' logs: errors in general words, and the names of the calls around them.

No user's text, argument value or successful result is among it.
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


class Span(Stored):
    """An error and what followed. Its id is its place in the log."""

    tool: str
    category: Category
    cue: Cue
    wording: str
    moves: list[Move]
    task: str | None = None
    # The whole run's verdict, where the log has rewards.
    success: bool | None = None


class LoggedPair(Stored):
    """A success and a failure on one task, and the first tools at which they part."""

    success_at: str
    failure_at: str
    success_calls: str | None
    failure_calls: str | None
