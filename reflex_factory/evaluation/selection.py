"""Chooses the cases that every compared policy runs."""

from collections.abc import Iterable

from reflex_factory.episodes.case import Case
from reflex_factory.episodes.casebook import Casebook
from reflex_factory.ordering import in_turns
from reflex_factory.schemas.records import Split


def select_cases(books: Iterable[Casebook], split: Split, episodes: int | None) -> list[Case]:
    """Up to `episodes` clean cases and as many faulted ones, spread over environments and kinds."""
    cases = in_turns(
        (case for book in books for case in book.split(split)), lambda case: case.task.env_id
    )
    clean = [case for case in cases if case.variant.strike is None]
    faulted = [case for case in cases if case.variant.strike]
    faulted = in_turns(faulted, lambda case: case.variant.strike and case.variant.strike.kind)
    return clean[:episodes] + faulted[:episodes]


def condition_of(case: Case) -> str:
    return "faults" if case.variant.strike else "clean"
