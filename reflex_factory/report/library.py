"""Puts trajectories, pairs, skills, rows and drops on shelves, with the links between them."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reflex_factory.reflection.guidance import steps_in_words
from reflex_factory.report.shelves import Shelf
from reflex_factory.schemas.messages import Message
from reflex_factory.schemas.records import Dropped, Pair, Retired, Row, Skill, Trajectory, Variant

SHELVES = ("runs", "pairs", "skills", "rows", "dropped", "retired")


@dataclass
class Mined:
    """One environment's records, from sampling to the corpus."""

    variants: list[Variant] = field(default_factory=list)
    sampled: list[Trajectory] = field(default_factory=list)
    fallbacks: list[Trajectory] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)
    skills: list[Skill] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)


def _turn(message: Message) -> dict[str, Any]:
    calls = [
        f"{call.name}({call.broken_arguments or json.dumps(call.arguments, ensure_ascii=False)})"
        for call in message.tool_calls
    ]
    shown = message.model_dump(
        exclude={"tool_calls", "ran", "usage", "thinking_blocks"}, exclude_defaults=True
    )
    return shown | ({"calls": calls} if calls else {})


def _request(messages: list[Message]) -> str:
    return next((each.content for each in messages if each.role == "user"), "")


def _linked(links: Iterable[tuple[str | None, int]]) -> dict[str | None, list[int]]:
    found = defaultdict(list)
    for name, number in links:
        found[name].append(number)
    return found


class Library:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        self.shelves = {name: Shelf(folder, name) for name in SHELVES}
        self.retired: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        # Episodes and successes, by source, model, a column of the index, and its value.
        self.episodes: Counter[tuple[str, str, str, str]] = Counter()
        self.successes: Counter[tuple[str, str, str, str]] = Counter()

    def add_runs(
        self,
        source: str,
        runs: list[Trajectory],
        variants: list[Variant],
        pairs: dict[str | None, list[int]] | None = None,
    ) -> None:
        by_id = {variant.id: variant for variant in variants}
        for run in runs:
            variant = by_id[run.variant_id]
            noise = {
                "kind": variant.kind,
                "family": (variant.strike and variant.strike.family) or "",
            }
            verdict = {True: "passed", False: "failed", None: "excluded"}[run.success]
            record = run.model_dump(
                include={"id", "model", "outcome", "exclusion", "attempts", "verdict"},
                exclude_defaults=True,
            )
            links = {"pairs": (pairs or {}).get(run.id, [])}
            self.shelves["runs"].add(
                record
                | noise
                | {"result": verdict, "turns": [*map(_turn, run.messages)], "links": links},
                request=_request(run.messages),
                answer=run.messages[-1].content,
                result=verdict,
                model=run.model,
                **noise,
                environment=run.env_id,
                source=source,
                task=run.task_id,
            )
            for column, value in noise.items():
                if value and run.success is not None:
                    self.episodes[source, run.model, column, value] += 1
                    self.successes[source, run.model, column, value] += run.success

    def add_mined(self, mined: Mined) -> None:
        runs = [*mined.sampled, *mined.fallbacks]
        run_at = self.shelves["runs"].numbered([each.id for each in runs])
        pair_at = self.shelves["pairs"].numbered([each.id for each in mined.pairs])
        skill_at = self.shelves["skills"].numbered([each.id for each in mined.skills])
        row_at = self.shelves["rows"].numbered([each.id for each in mined.rows])
        pairs_of = _linked(
            (run, pair_at[pair.id])
            for pair in mined.pairs
            for run in (pair.success_id, pair.failure_id)
        )
        skills_of = _linked(
            (pair, skill_at[skill.id]) for skill in mined.skills for pair in skill.pair_ids
        )
        rows_of = _linked(
            (source, row_at[row.id]) for row in mined.rows for source in (row.pair_id, row.skill_id)
        )
        runs_under = _linked((run.variant_id, run_at[run.id]) for run in runs)
        pairs_under = _linked((pair.variant_id, pair_at[pair.id]) for pair in mined.pairs)
        kinds = {variant.id: variant.kind for variant in mined.variants}
        requests = {run.id: _request(run.messages) for run in runs}
        self.add_runs("sample", mined.sampled, mined.variants, pairs_of)
        self.add_runs("fallback", mined.fallbacks, mined.variants, pairs_of)
        for pair in mined.pairs:
            sides = {"success": run_at[pair.success_id], "failure": run_at[pair.failure_id]}
            runs_of = [*sides.values()]
            links = {"skills": skills_of[pair.id], "rows": rows_of[pair.id], "runs": runs_of}
            record = {"id": pair.id, "t_star": pair.t_star, "source": pair.success_source}
            self.shelves["pairs"].add(
                {**record, **sides, "links": links},
                request=requests[pair.failure_id],
                error=pair.error or "",
                kind=kinds[pair.variant_id],
                success=pair.success_source,
                environment=pair.env_id,
                task=pair.task_id,
            )
        for skill in mined.skills:
            own = [pair_at[each] for each in skill.pair_ids if each in pair_at]
            self._add_skill(skill, {"pairs": own, "rows": rows_of[skill.id]})
        for row in mined.rows:
            own = [pair_at[row.pair_id]] if row.pair_id in pair_at else pairs_under[row.variant_id]
            links = {
                "skills": [skill_at[row.skill_id]] if row.skill_id in skill_at else [],
                "pairs": own,
                "runs": runs_under[row.variant_id],
            }
            turns = [*map(_turn, row.messages)]
            self.shelves["rows"].add(
                {"id": row.id, "row": row.kind, "model": row.model, "turns": turns, "links": links},
                request=_request(row.messages),
                answer=row.messages[-1].content,
                row=row.kind,
                kind=kinds[row.variant_id],
                environment=row.env_id,
                task=row.task_id,
            )

    def _add_skill(self, skill: Skill, links: dict[str, list[int]]) -> None:
        steps, replays = steps_in_words(skill), skill.validation
        proof = (
            f"{replays.passed_with} with, {replays.passed_without} without, of {replays.replays}"
            if replays
            else "unvalidated"
        )
        self.shelves["skills"].add(
            skill.model_dump(exclude={"pair_ids", "validation"})
            | {"steps": steps, "replays": proof, "links": links},
            diagnosis=skill.diagnosis,
            steps=" ".join(steps),
            recovery=skill.recovery,
            cue=skill.trigger.cue,
            environment=skill.env_id,
            replays=proof,
        )

    def add_dropped(self, stage: str, dropped: Sequence[Dropped | Retired]) -> None:
        for each in dropped:
            if isinstance(each, Retired):
                self.retired[each.env_id][stage, each.reason] += 1
            self.shelves["retired" if isinstance(each, Retired) else "dropped"].add(
                each.model_dump() | {"stage": stage, "links": {}},
                what=each.id,
                detail=each.detail,
                reason=each.reason,
                stage=stage,
                environment=each.env_id,
            )

    def close(self) -> None:
        for shelf in self.shelves.values():
            shelf.close()
