"""Reuses the records of an earlier run while they are valid, and says why the rest are retired.

A record's `basis` field holds its inputs hash: the hash of everything that it was made from.
"""

from collections.abc import Awaitable, Callable, Iterable
from typing import Generic, TypeVar

from reflex_factory.schemas.records import CAUSES, Dropped, Retired, Reusable

R = TypeVar("R", bound=Reusable)
# An objection is a reason why a record is no longer valid, with its detail. None means valid.
Objection = tuple[str, str] | None
INPUTS_CHANGED = "what it was made from has changed"


class Reuse(Generic[R]):
    """An earlier run's records, which this run can take instead of paying to make them again.

    Failed attempts are kept too, or every run would pay to fail them again.
    """

    def __init__(self, made: Iterable[R] = (), failed: Iterable[Dropped] = ()) -> None:
        self.made = {record.id: record for record in made}
        self.failed = {failure.id: failure for failure in failed}
        self.objections: dict[str, Objection] = {}

    async def take(
        self, record_id: str, inputs_hash: str, objection: Callable[[R], Awaitable[Objection]]
    ) -> R | Dropped | None:
        """Return the stored record or failure with this id, or None if it must be made again.

        A record is reused if its inputs hash is the same and `objection` finds nothing wrong with
        it. A failure that an outage caused is never reused.
        """
        if record := self.made.get(record_id):
            # An objection tells the user more than a changed hash does, so it is looked for first.
            found = await objection(record) or (
                (INPUTS_CHANGED, "") if record.basis != inputs_hash else None
            )
            self.objections[record_id] = found
            return None if found else record
        failure = self.failed.get(record_id)
        holds = failure and failure.basis == inputs_hash and failure.reason not in CAUSES
        return failure if holds else None

    async def take_all(
        self, inputs_hash: str, objection: Callable[[R], Awaitable[Objection]]
    ) -> list[R | Dropped]:
        """Return all that was stored with this inputs hash, or nothing if any of it is invalid."""
        stored: list[Reusable] = [*self.made.values(), *self.failed.values()]
        ids = [record.id for record in stored if record.basis == inputs_hash]
        taken = [await self.take(name, inputs_hash, objection) for name in ids]
        return [record for record in taken if record] if all(taken) else []

    def retired(self) -> list[Retired]:
        """Return a note, with the reason, for each stored record that this run did not reuse."""
        return [
            Retired(id=name, env_id=record.env_id, reason=objection[0], detail=objection[1])
            for name, record in self.made.items()
            if (objection := self.objections.get(name, ("no longer called for", "")))
        ]
