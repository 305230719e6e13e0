"""Keeps what an earlier run made for as long as it holds, and says why the rest is retired."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Generic, TypeVar

from reflex_factory.schemas.records import CAUSES, Dropped, Retired, Reusable

E = TypeVar("E", bound=Reusable)
# Why a record no longer holds, as a reason and its detail.
Objection = tuple[str, str] | None
OTHER_BASIS = "what it was made from has changed"


class Reuse(Generic[E]):
    """Failed attempts are kept too, or each run would pay to fail them again."""

    def __init__(self, made: Iterable[E] = (), failed: Iterable[Dropped] = ()) -> None:
        self.made = {each.id: each for each in made}
        self.failed = {each.id: each for each in failed if each.reason not in CAUSES}
        self.objections: dict[str, Objection] = {}

    async def take(
        self, record_id: str, basis: str, objection: Callable[[E], Awaitable[Objection]]
    ) -> E | Dropped | None:
        if record := self.made.get(record_id):
            # What the tools did is the more telling reason, so it is looked for first.
            found = await objection(record) or (
                (OTHER_BASIS, "") if record.basis != basis else None
            )
            self.objections[record_id] = found
            return None if found else record
        failure = self.failed.get(record_id)
        return failure if failure and failure.basis == basis else None

    def retired(self) -> list[Retired]:
        found = {
            name: self.objections.get(name, ("no longer called for", "")) for name in self.made
        }
        return [
            Retired(
                id=name, env_id=self.made[name].env_id, reason=objection[0], detail=objection[1]
            )
            for name, objection in found.items()
            if objection
        ]
