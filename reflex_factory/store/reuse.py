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
        self.failed = {each.id: each for each in failed}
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
        holds = failure and failure.basis == basis and failure.reason not in CAUSES
        return failure if holds else None

    async def take_all(
        self, basis: str, objection: Callable[[E], Awaitable[Objection]]
    ) -> list[E | Dropped]:
        """All that was made from one basis, or nothing if any of it no longer holds."""
        stored: list[Reusable] = [*self.made.values(), *self.failed.values()]
        ids = [each.id for each in stored if each.basis == basis]
        taken = [await self.take(name, basis, objection) for name in ids]
        return [each for each in taken if each] if all(taken) else []

    def retired(self) -> list[Retired]:
        return [
            Retired(id=name, env_id=record.env_id, reason=objection[0], detail=objection[1])
            for name, record in self.made.items()
            if (objection := self.objections.get(name, ("no longer called for", "")))
        ]
