"""evaluation.json as rows of text, for the terminal and for the HTML report."""

from dataclasses import dataclass
from typing import Any

from reflex_factory.schemas.messages import KINDS

SCOPES = {
    "unseen_environments": "Held-out environments",
    "unseen_tasks": "Unseen tasks of trained environments",
}


@dataclass(frozen=True)
class ScoreTable:
    title: str
    header: list[str]
    rows: list[list[str]]


def _interval(interval: list[float] | None, sign: str = "") -> str:
    return f" [{interval[0] * 100:{sign}.0f}, {interval[1] * 100:{sign}.0f}]" if interval else ""


def _rate(counts: dict[str, Any] | None) -> str:
    if not counts or not counts["episodes"]:
        return "-"
    return f"{counts['success_rate']:.0%}{_interval(counts['interval'])}"


def _change(paired: dict[str, Any] | None) -> str:
    return f"{paired['change'] * 100:+.0f}{_interval(paired['interval'], '+')}" if paired else ""


def _share(part: int, counts: dict[str, Any]) -> str:
    return f"{part}/{counts['episodes']}"


def _table(title: str, board: dict[str, Any]) -> ScoreTable:
    scripted = {
        f"{name} (scripted)": scores for name, scores in board["scripted_baselines"].items()
    }
    columns = list((board["policies"] | scripted).items())
    conditions = columns[0][1]
    names = list(board["policies"])
    comparisons = {names[0]: board["differences"]} | {
        earlier: {names[-1]: lead} for earlier, lead in board.get("leads", {}).items()
    }
    rows = []
    for condition in conditions:
        cells = [scores[condition] for _, scores in columns]
        rows.append([condition, *map(_rate, cells)])
        for earlier, differences in comparisons.items():
            changes = [differences.get(name, {}).get(condition) for name, _ in columns]
            if any(changes):
                rows.append([f"  change from {earlier}", *map(_change, changes)])
        rows.append(["  solved", *(_share(each["successes"], each) for each in cells)])
        for kind in KINDS:
            if kind in cells[0].get("kinds", {}):
                counts = [each["kinds"][kind] for each in cells]
                rows.append([f"  {kind}", *(_share(each["successes"], each) for each in counts)])
        if condition == "faults":
            rows.append(
                [
                    "  duplicated writes",
                    *(_share(each["duplicated_writes"], each) for each in cells),
                ]
            )
        if any(each["excluded"] for each in cells):
            rows.append(["  excluded", *(str(each["excluded"]) for each in cells)])
    return ScoreTable(
        f"{title} ({', '.join(board['environments'])})", ["", *(name for name, _ in columns)], rows
    )


def score_tables(evaluation: dict[str, Any]) -> list[ScoreTable]:
    split = f"{evaluation['split']} split"
    tables = [
        _table(f"{SCOPES.get(evaluation['scope'], 'Chosen environments')}, {split}", evaluation)
    ]
    if evaluation.get("unseen_tasks"):
        tables.append(_table(f"{SCOPES['unseen_tasks']}, {split}", evaluation["unseen_tasks"]))
    return tables
