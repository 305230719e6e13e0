"""evaluation.json as rows of text, for the terminal, the model card and the HTML report."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from reflex_factory.schemas.records import CONDITIONS

SCOPES = {
    "unseen_environments": "Held-out environments",
    "unseen_tasks": "Unseen tasks of trained environments",
    "changed": "Environments whose tools have changed",
}
SIGNIFICANT = 0.05
MEASURES = {
    "gated_success": "gated success",
    "false_claim": "false claims of success",
    "detection": "detection ({})",
    "false_alarm": "false alarms ({})",
    "replanning": "replanning",
    "perseveration": "perseveration",
    "identical_repeats": "identical repeats",
    "recovery": "same state as its clean run",
    "clean_agreement": "two clean runs agree",
    "extra_calls": "extra calls",
    "hit_call_cap": "hit the call cap",
    "corrupted_answer": "false value in the answer",
}
Json = dict[str, Any]


@dataclass(frozen=True)
class ScoreTable:
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)


def _interval(interval: list[float] | None, sign: str = "") -> str:
    return f" [{interval[0] * 100:{sign}.0f}, {interval[1] * 100:{sign}.0f}]" if interval else ""


def _rate(counts: Json | None) -> str:
    if not counts or not counts["episodes"]:
        return "-"
    mark = " t" if counts.get("trained_on") else ""
    return f"{counts['success_rate']:.0%}{_interval(counts['interval'])}{mark}"


def _change(paired: Json | None) -> str:
    if not paired:
        return "-"
    mark = " *" if paired.get("p_holm", 1) < SIGNIFICANT else ""
    return f"{paired['change'] * 100:+.0f}{_interval(paired['interval'], '+')}{mark}"


def boards(evaluation: Json) -> Iterator[tuple[str, str, Json]]:
    """Each scope's name, title and scores."""
    scopes = {evaluation["scope"]: evaluation} | {
        name: evaluation[name] for name in SCOPES if name in evaluation
    }
    for scope, board in scopes.items():
        title = (
            f"{SCOPES.get(scope, 'Chosen environments')} ({', '.join(board['environments'])}), "
            f"{evaluation['split']} split"
        )
        yield scope, title if board["environments"] else "Outside benchmarks", board


def columns_of(board: Json) -> list[str]:
    return list(dict.fromkeys(name for scores in board["policies"].values() for name in scores))


def _benchmark_note(name: str, counts: Json) -> str:
    """Say what an outside benchmark's score is, and how many of its tasks were left out."""
    note = f"{name} is {counts['metric']}, by {counts['version']}."
    if left_out := counts.get("tasks_left_out"):
        note += f" --benchmark-tasks left out {left_out} of its tasks, so this is a partial score."
    return note


def _success(title: str, board: Json, advantages: dict[str, list[str]]) -> ScoreTable:
    columns = columns_of(board)
    scripted = {
        f"{name} (scripted)": scores for name, scores in board["scripted_baselines"].items()
    }
    rows = [
        [
            name,
            *(_rate(scores.get(column)) for column in columns),
            *[", ".join(advantages.get(name, []))] * bool(advantages),
        ]
        for name, scores in (board["policies"] | scripted).items()
    ]
    seen = {
        each
        for scores in board["policies"].values()
        for counts in scores.values()
        for each in counts.get("trained_on", [])
    }
    notes = ["Brackets are 95% intervals over tasks."] + [
        f"t: trained on {', '.join(sorted(seen))}."
    ] * bool(seen)
    first = next(iter(board["policies"].values()))
    notes += [_benchmark_note(name, first[name]) for name in columns if name not in CONDITIONS]
    return ScoreTable(title, ["success", *columns, *["with"] * bool(advantages)], rows, notes)


def _changes(board: Json) -> Iterator[ScoreTable]:
    names = list(board["policies"])
    compared = {f"{name} from {names[0]}": each for name, each in board["differences"].items()}
    compared |= {f"{names[-1]} from {name}": each for name, each in board["leads"].items()}
    columns = [each for each in columns_of(board) if any(each in row for row in compared.values())]
    if columns:
        rows = [
            [name, *(_change(row.get(each)) for each in columns)] for name, row in compared.items()
        ]
        note = f"Paired, in points. *: p < {SIGNIFICANT} after Holm's correction over this table."
        yield ScoreTable("Changes", ["change", *columns], rows, [note])


def _measure(counts: Json, name: str) -> str:
    found = counts["measures"].get(name)
    if found is None:
        return "-"
    if name == "extra_calls":
        return f"{found['mean']:+.1f}"
    return f"{found['mean']:.0%} of {found['of']}"


def _detail(condition: str, board: Json) -> ScoreTable:
    cells = [scores[condition] for scores in board["policies"].values()]
    rows = []

    def row(title: str, cell: Callable[[Json], str]) -> None:
        if set(texts := [cell(each) for each in cells]) != {"-"}:
            rows.append([title, *texts])

    def share(counts: Json, key: str) -> str:
        return f"{counts[key]}/{counts['episodes']}" if key in counts else "-"

    def tokens(counts: Json) -> str:
        if not counts["tokens"]:
            return "-"
        return f"{sum(counts['tokens'].values()) / max(1, counts['episodes']):,.0f}"

    row("solved", partial(share, key="successes"))
    for kind in cells[0].get("kinds", {}):
        rows.append([f"  {kind}", *(share(each["kinds"][kind], "successes") for each in cells)])
    row("twins", lambda each: share(each.get("twins", {}), "successes"))
    row("excluded", lambda each: str(each["excluded"] or "-"))
    row("fault fired", partial(share, key="fault_fired"))
    for k in list(cells[0]["pass_hat_k"])[1:]:
        rates = (each["pass_hat_k"] for each in cells)
        rows.append([f"pass^{k}", *(f"{each[k]:.0%}" if k in each else "-" for each in rates)])
    row("duplicated writes", partial(share, key="duplicated_writes"))
    for name, title in MEASURES.items():
        if name != "gated_success" or condition == "quiet":
            row(title.format(board["detected_by"]), partial(_measure, name=name))
    row("tokens an episode", tokens)
    row("dollars", lambda each: "-" if each["dollars"] is None else f"{each['dollars']:.4f}")
    return ScoreTable(f"Condition: {condition}", [condition, *board["policies"]], rows)


def headline_tables(evaluation: Json) -> list[ScoreTable]:
    return [
        table
        for _, title, board in boards(evaluation)
        for table in (_success(title, board, evaluation["advantages"]), *_changes(board))
    ]


def detail_tables(evaluation: Json) -> list[ScoreTable]:
    """Of the most held-out scope."""
    return [_detail(each, evaluation) for each in columns_of(evaluation) if each in CONDITIONS]
