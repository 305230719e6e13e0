"""Puts trajectories, pairs, skills, rows and drops on shelves, with the links between them."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from reflex_factory.evaluation.report.links import Group, Links, Mined, result_of
from reflex_factory.evaluation.report.problems import problems_of
from reflex_factory.evaluation.report.shelves import Shelf, key_of
from reflex_factory.evaluation.report.terms import explained
from reflex_factory.reflection.skills.guidance import steps_in_words
from reflex_factory.schemas.messages import Message
from reflex_factory.schemas.records import Dropped, Retired, Skill, Task, Trajectory, Variant

SHELVES = ("runs", "pairs", "skills", "rows", "dropped", "retired")


def _turn(message: Message) -> dict[str, Any]:
    calls = [
        f"{call.name}({call.broken_arguments or json.dumps(call.arguments, ensure_ascii=False)})"
        for call in message.tool_calls
    ]
    shown = message.model_dump(
        exclude={"tool_calls", "ran", "usage", "thinking_blocks", "signed"}, exclude_defaults=True
    )
    return shown | ({"calls": calls} if calls else {})


def _request(messages: list[Message]) -> str:
    return next((each.content for each in messages if each.role == "user"), "")


def _ids(*ids: str | None) -> str:
    return " ".join(dict.fromkeys(filter(None, ids)))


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
        tasks: list[Task],
        variants: list[Variant],
        links: Links | None = None,
        *,
        judged: bool = False,
    ) -> None:
        """Runs with no links are an evaluation's, whose ids another evaluation may repeat."""
        task_of, variant_of = (
            {each.id: each for each in tasks},
            {each.id: each for each in variants},
        )
        for run in runs:
            variant = variant_of[run.variant_id]
            noise = {
                "kind": variant.kind,
                "family": (variant.strike and variant.strike.family) or "",
            }
            problems = problems_of(run, task_of.get(run.task_id), variant, judged=judged)
            record = run.model_dump(
                include={"id", "model", "outcome", "exclusion", "attempts", "verdict"},
                exclude_defaults=True,
            )
            record |= {
                "source": source,
                "result": result_of(run),
                "problems": problems,
                "turns": [*map(_turn, run.messages)],
                "links": links.of_run(run) if links else [],
            }
            checks = run.verdict.checks if run.verdict else {}
            self.shelves["runs"].add(
                key_of(run.id) if links else key_of(source, run.id),
                record | noise,
                request=_request(run.messages),
                answer=run.messages[-1].content,
                result=result_of(run),
                problem=", ".join(problems),
                failed_check=", ".join(name for name, passed in checks.items() if not passed),
                model=run.model,
                condition=variant.condition,
                **noise,
                environment=run.env_id,
                source=source,
                task=run.task_id,
                ids=run.id,
            )
            for column, value in noise.items():
                if value and run.success is not None:
                    self.episodes[source, run.model, column, value] += 1
                    self.successes[source, run.model, column, value] += run.success

    def add_mined(self, mined: Mined) -> Links:
        links = Links(mined)
        self.add_runs("sample", mined.sampled, mined.tasks, mined.variants, links)
        self.add_runs("fallback", mined.fallbacks, mined.tasks, mined.variants, links)
        for pair in mined.pairs:
            sides = {"success": key_of(pair.success_id), "failure": key_of(pair.failure_id)}
            record = {"id": pair.id, "t_star": pair.t_star, "source": pair.success_source}
            self.shelves["pairs"].add(
                key_of(pair.id),
                {**record, **sides, "links": links.of_pair(pair)},
                request=_request(links.runs[pair.failure_id].messages),
                error=pair.error or "",
                kind=links.kinds[pair.variant_id],
                success=pair.success_source,
                environment=pair.env_id,
                task=pair.task_id,
                ids=_ids(pair.id, pair.failure_id, pair.success_id),
            )
        for skill in mined.skills:
            self._add_skill(skill, links.of_skill(skill))
        for row in mined.rows:
            self.shelves["rows"].add(
                key_of(row.id),
                {
                    "id": row.id,
                    "row": row.kind,
                    "model": row.model,
                    "turns": [*map(_turn, row.messages)],
                    "no_pair": links.why_no_pair(row),
                    "links": links.of_row(row),
                },
                request=_request(row.messages),
                answer=row.messages[-1].content,
                row=row.kind,
                kind=links.kinds[row.variant_id],
                environment=row.env_id,
                task=row.task_id,
                ids=_ids(row.id, row.variant_id, row.pair_id, row.skill_id),
            )
        return links

    def _add_skill(self, skill: Skill, links: list[Group]) -> None:
        steps, replays = steps_in_words(skill), skill.validation
        proof = (
            f"{replays.passed_with} with, {replays.passed_without} without, of {replays.replays}"
            if replays
            else "unvalidated"
        )
        self.shelves["skills"].add(
            key_of(skill.id),
            skill.model_dump(exclude={"pair_ids", "validation"})
            | {"steps": steps, "replays": proof, "links": links},
            diagnosis=skill.diagnosis,
            steps=" ".join(steps),
            recovery=skill.recovery,
            cue=skill.trigger.cue,
            environment=skill.env_id,
            replays=proof,
            ids=skill.id,
        )

    def add_dropped(self, stage: str, dropped: Sequence[Dropped | Retired], links: Links) -> None:
        for each in dropped:
            if isinstance(each, Retired):
                self.retired[each.env_id][stage, each.reason] += 1
            why = explained(each.reason, each.detail)
            self.shelves["retired" if isinstance(each, Retired) else "dropped"].add(
                key_of(stage, each.id),
                each.model_dump()
                | {"stage": stage, "why": why, "links": links.of_drop(each.id, each.detail)},
                what=each.id,
                why=why,
                reason=each.reason,
                stage=stage,
                environment=each.env_id,
            )

    def close(self) -> None:
        for shelf in self.shelves.values():
            shelf.close()
