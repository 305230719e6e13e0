"""Joins one environment's tasks and variants into cases."""

from collections.abc import Iterator

from reflex_factory.envs.source import Source
from reflex_factory.episodes.case import SIMPLEST_READER, Case, source_for
from reflex_factory.schemas.records import Row, Split, Task, Variant
from reflex_factory.verdicts.readers.protocol import Reader


class CaseSet:
    """Holds an environment's cases, by the id of their variant."""

    def __init__(
        self,
        definition: Source,
        tasks: list[Task],
        variants: list[Variant],
        max_calls: int,
        reader: Reader = SIMPLEST_READER,
    ) -> None:
        self.definition = definition
        by_id = {task.id: task for task in tasks}
        self._cases = {
            variant.id: Case(
                source_for(variant, definition), by_id[variant.task_id], variant, max_calls, reader
            )
            for variant in variants
        }

    def __getitem__(self, variant_id: str) -> Case:
        return self._cases[variant_id]

    def __iter__(self) -> Iterator[Case]:
        return iter(self._cases.values())

    async def replays_to_pass(self, row: Row) -> bool:
        case = self._cases.get(row.variant_id)
        return case is not None and await case.replays_to_pass(row.messages)

    def siblings(self) -> list[Case]:
        """Return the cases of sibling sets, which become PR rows and are never sampled."""
        return [case for case in self if case.variant.sibling]

    def split(self, split: Split, tasks: int | None = None) -> list[Case]:
        """Return every case of the split's first `tasks` tasks, apart from siblings."""
        cases = [case for case in self if case.task.split == split and not case.variant.sibling]
        chosen = set(list(dict.fromkeys(case.task.id for case in cases))[:tasks])
        return [case for case in cases if case.task.id in chosen]
