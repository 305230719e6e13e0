"""Finds the related records that each record's page links to."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from reflex_factory.evaluation.report.shelves import key_of
from reflex_factory.schemas.records import Pair, Row, Skill, Task, Trajectory, Variant

Linked = Trajectory | Pair | Skill | Row
T = TypeVar("T")
# A group of links has a title, a shelf, and each record's key with its label.
Group = dict[str, Any]
SHELF_OF: dict[type, str] = {Trajectory: "runs", Pair: "pairs", Skill: "skills", Row: "rows"}
# A skill's own page lists all of its pairs. On each of its rows they would fill the disk.
PAIRS_OF_A_SKILL = 10


@dataclass
class Mined:
    """Holds one environment's records, from sampling to the corpus."""

    tasks: list[Task] = field(default_factory=list)
    variants: list[Variant] = field(default_factory=list)
    sampled: list[Trajectory] = field(default_factory=list)
    fallbacks: list[Trajectory] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)
    skills: list[Skill] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)


def result_of(run: Trajectory) -> str:
    return {True: "passed", False: "failed", None: "excluded"}[run.success]


def _indexed(
    records: Iterable[T], names: Callable[[T], Iterable[str | None]]
) -> dict[str, list[T]]:
    """Index the records under each of the ids that `names` gives for them."""
    found = defaultdict(list)
    for record in records:
        for name in filter(None, names(record)):
            found[name].append(record)
    return found


class Links:
    """Gives each of an environment's records its groups of links to related records."""

    def __init__(self, mined: Mined) -> None:
        runs = [*mined.sampled, *mined.fallbacks]
        self.kinds = {variant.id: variant.kind for variant in mined.variants}
        self.runs = {run.id: run for run in runs}
        self._pairs = {pair.id: pair for pair in mined.pairs}
        self._skills = {skill.id: skill for skill in mined.skills}
        self._rows = {row.id: row for row in mined.rows}
        self._runs_under = _indexed(runs, lambda run: (run.variant_id, run.task_id))
        self._pairs_under = _indexed(mined.pairs, lambda pair: [pair.variant_id])
        self._pairs_with = _indexed(mined.pairs, lambda pair: (pair.success_id, pair.failure_id))
        self._skills_from = _indexed(mined.skills, lambda skill: skill.pair_ids)
        self._rows_from = _indexed(mined.rows, lambda row: (row.pair_id, row.skill_id))
        self._rows_under = _indexed(mined.rows, lambda row: (row.variant_id, row.task_id))

    def _label(self, record: Linked) -> str:
        """Return the text of a link to the record."""
        if isinstance(record, Skill):
            return f"{record.trigger.tool}: {record.recovery}"
        kind = self.kinds[record.variant_id]
        if isinstance(record, Trajectory):
            return f"{record.model} {result_of(record)}, {kind}"
        return f"{record.kind if isinstance(record, Row) else 'pair'}, {kind}"

    def _groups(self, titled: dict[str, Sequence[Linked | None]]) -> list[Group]:
        """Return a group of links for each title that has any records."""
        return [
            {
                "title": title,
                "shelf": SHELF_OF[type(found[0])],
                "to": [(key_of(record.id), self._label(record)) for record in found],
            }
            for title, records in titled.items()
            if (found := [record for record in records if record])
        ]

    def _pairs_of(self, skill: Skill | None) -> list[Pair]:
        """Return the pairs that a skill was mined from and that still exist."""
        return (
            [self._pairs[pair_id] for pair_id in skill.pair_ids if pair_id in self._pairs]
            if skill
            else []
        )

    def of_run(self, run: Trajectory) -> list[Group]:
        """Return links to the pairs that a trajectory is in."""
        return self._groups({"Its pairs": self._pairs_with[run.id]})

    def of_pair(self, pair: Pair) -> list[Group]:
        """Return links to a pair's skills, rows and two trajectories."""
        return self._groups(
            {
                "Skills mined from it": self._skills_from[pair.id],
                "Rows made from it": self._rows_from[pair.id],
                "Its trajectories": [self.runs[pair.success_id], self.runs[pair.failure_id]],
            }
        )

    def of_skill(self, skill: Skill) -> list[Group]:
        """Return links to the pairs that a skill came from, and the rows that it guided."""
        return self._groups(
            {"Mined from": self._pairs_of(skill), "Rows that it guided": self._rows_from[skill.id]}
        )

    def of_row(self, row: Row) -> list[Group]:
        """Return links to a row's pair and skill, and to other records of its variant or task."""
        pair, skill = self._pairs.get(row.pair_id or ""), self._skills.get(row.skill_id or "")
        same = self._runs_under[row.variant_id]
        return self._groups(
            {
                "Its pair": [pair],
                "Its skill": [skill],
                "Pairs behind its skill": [] if pair else self._pairs_of(skill)[:PAIRS_OF_A_SKILL],
                "Pairs of the same variant": [] if pair else self._pairs_under[row.variant_id],
                "Trajectories of the same variant": same,
                "Trajectories of the same task": [] if same else self._runs_under[row.task_id],
                "Sibling rows: the same task, under another fault or none": [
                    sibling
                    for sibling in self._rows_under[row.task_id]
                    if sibling.variant_id != row.variant_id
                ],
            }
        )

    def why_no_pair(self, row: Row) -> str:
        """Return why a row links to no pair, or an empty string if it does link to one."""
        if row.pair_id in self._pairs:
            return ""
        if row.pair_id:
            return "Its pair is gone: the pair stage has run again since this row was written."
        why = f"It has no pair of its own: {row.kind} rows start from a task, not from a failure."
        return why if self._runs_under[row.task_id] else f"{why} Its task was not sampled."

    def of_drop(self, record_id: str, detail: str) -> list[Group]:
        """Return links from a dropped record to what replaced it and what it came from."""
        # A row's id is its kind, a slash, and the id of its pair or variant.
        source = record_id.partition("/")[2]
        variant = record_id if record_id in self.kinds else source
        named = self._rows.get(detail) or self._skills.get(detail)
        return self._groups(
            {
                "Kept in its place": [named],
                "Today's record with this id": [
                    self.runs.get(record_id)
                    or self._skills.get(record_id)
                    or self._rows.get(record_id)
                ],
                "Its pair": [self._pairs.get(source)],
                "Trajectories of the same variant": self._runs_under[variant],
            }
        )
