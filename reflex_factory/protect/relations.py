"""Decides whether the caller of a repeat is the one who made the first call.

A hold must outlive a session and a refreshed token, so it applies to everyone who *may* be the
first caller. A reply or an idempotency key is private, so it goes only to one who *is*.
"""

from collections import OrderedDict
from typing import Literal

from reflex_factory.protect.caller import Caller
from reflex_factory.protect.ledger.entry import Entry

Relation = Literal["same", "maybe", "other"]
MOST_CREDENTIALS = 20_000


class Relations:
    """Tells callers apart by their sessions, and by when their credentials were in use."""

    def __init__(self, server: str) -> None:
        self._server = server
        # When each credential was first and last used here.
        self._uses: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def saw(self, caller: Caller, now: float) -> None:
        """Note that a credential is in use."""
        if caller.credential:
            first, _ = self._uses.pop(caller.credential, (now, now))
            self._uses[caller.credential] = first, now
            if len(self._uses) > MOST_CREDENTIALS:
                self._uses.popitem(last=False)

    def of(self, entry: Entry, caller: Caller) -> Relation:
        """Return whether this caller is, may be or is not the one who made the entry's call."""
        first = entry.caller
        if first.subject and caller.subject and first.subject != caller.subject:
            return "other"
        if first.session == caller.session:
            return "same"
        if first.credential == caller.credential:
            # A server may keep a login in an anonymous session.
            has_state = not caller.credential and (first.has_own_state or caller.has_own_state)
            return "maybe" if has_state or entry.server != self._server else "same"
        if not caller.subject and {first.credential, caller.credential} <= self._uses.keys():
            # A refreshed token follows the old one. Two that are in use at once are two callers'.
            overlap = self._uses[caller.credential][0] < self._uses[first.credential][1]
            return "other" if overlap else "maybe"
        return "maybe"
