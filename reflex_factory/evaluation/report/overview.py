"""The figures of the report's first page: the funnel, the heat maps and the intervals."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from reflex_factory.evaluation.report.library import Library
from reflex_factory.evaluation.report.score_table import SCOPES, columns_of
from reflex_factory.schemas.contracts import History
from reflex_factory.schemas.messages import FAMILIES
from reflex_factory.schemas.records import NOISE_KINDS
from reflex_factory.schemas.registry import FAULT_KINDS

# A stage, what its first count is of, and the list that shows those.
SHELVES = {"sample": "runs?source=sample", "pair": "pairs", "mine": "skills", "corpus": "rows"}
RETIRED = {
    "environments": "tasks",
    "sample": "trajectories",
    "mine": "skills",
    "synthesize": "rows",
}


def list_link(shelf: str, **filters: str) -> str:
    return f"browse.html#{shelf}?{urlencode(filters)}"


def source_name(evaluation: str, scope: str) -> str:
    return f"{evaluation}: {SCOPES[scope].lower()}" if scope in SCOPES else evaluation


@dataclass(frozen=True)
class Step:
    stage: str
    count: int
    unit: str
    link: str | None
    parts: dict[str, int]
    # Each reason with its count, and the list of what it dropped.
    dropped: list[tuple[str, int, str | None]]
    expectations: int

    @property
    def kept_share(self) -> float:
        return self.count / max(1, self.count + sum(count for _, count, _ in self.dropped))


def funnel(metrics: dict[str, Any], units: dict[str, str]) -> list[Step]:
    steps = []
    for stage, gate in metrics.items():
        (_, count), *parts = gate["kept"].items()
        listed = stage != "resft"
        dropped = [
            (reason, number, list_link("dropped", stage=stage, reason=reason) if listed else None)
            for reason, number in gate["dropped"].items()
        ]
        if count:
            link = f"browse.html#{SHELVES[stage]}" if stage in SHELVES else None
            met = gate["expectations_met"]
            steps.append(Step(stage, count, units[stage], link, dict(parts), dropped, met))
    return steps


@dataclass(frozen=True)
class Cell:
    successes: int
    episodes: int
    link: str


@dataclass(frozen=True)
class HeatMap:
    source: str
    by: str
    columns: list[str]
    rows: dict[str, list[Cell]]


def heat_maps(library: Library) -> list[HeatMap]:
    maps = []
    sources = dict.fromkeys(key[0] for key in library.episodes if key[0] != "fallback")
    for source in sorted(sources, key=lambda name: name == "sample"):
        for by, order in (("kind", ("clean", *FAULT_KINDS, *NOISE_KINDS)), ("family", FAMILIES)):
            keys = [key for key in library.episodes if (key[0], key[2]) == (source, by)]
            # A saved evaluation may have a kind whose plugin is not loaded here.
            found = dict.fromkeys(key[3] for key in keys)
            columns = [name for name in dict.fromkeys([*order, *found]) if name in found]
            rows = {
                model: [
                    Cell(
                        library.successes[source, model, by, name],
                        library.episodes[source, model, by, name],
                        list_link("runs", source=source, model=model, **{by: name}),
                    )
                    for name in columns
                ]
                for model in dict.fromkeys(key[1] for key in keys)
            }
            maps += [HeatMap(source, by, columns, rows)] * bool(rows)
    return maps


def intervals(evaluation: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """By condition, each policy's scores in the most held-out scope."""
    return {
        condition: {
            name: scores[condition]
            for name, scores in evaluation["policies"].items()
            if scores.get(condition, {}).get("episodes")
        }
        for condition in columns_of(evaluation)
    }


def weighing(evaluation: dict[str, Any]) -> str:
    """A worked example of a score that is not solved over played, if there is one."""
    for condition, policies in intervals(evaluation).items():
        for name, counts in policies.items():
            kinds = {
                kind: each for kind, each in counts.get("kinds", {}).items() if each["episodes"]
            }
            mean = f"{counts['success_rate']:.0%}"
            pooled = f"{counts['successes'] / counts['episodes']:.0%}"
            if kinds and mean != pooled:
                parts = (f"{kind} {of['successes']}/{of['episodes']}" for kind, of in kinds.items())
                return (
                    f"In {condition}, {name} solved {counts['successes']} of {counts['episodes']}, "
                    f"which is {pooled}, and scores {mean}: the mean of {', '.join(parts)}."
                )
    return ""


def latest_changes(history: History, library: Library) -> list[dict[str, Any]]:
    return [
        {
            "environment": env_id,
            "changes": changes,
            "retired": [
                (
                    f"{count} {RETIRED.get(stage, 'records')}: {reason}",
                    list_link("retired", environment=env_id, stage=stage, reason=reason),
                )
                for (stage, reason), count in library.retired[env_id].items()
            ],
        }
        for revision in history.revisions[-1:]
        for env_id, changes in revision.items()
    ]
