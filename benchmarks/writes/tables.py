"""The results as Markdown tables."""

from collections.abc import Callable, Iterable, Sequence

from benchmarks.writes.episodes import AGENTS, CONTRACTS, FAULTS, Episode
from benchmarks.writes.scoring import Score

Results = dict[str, list[Score]]
COUNTS: dict[str, Callable[[Score], bool]] = {
    "duplicates, covered": lambda score: score.duplicated and score.episode.is_covered,
    "duplicates, not covered": lambda score: score.duplicated and not score.episode.is_covered,
    "lost writes": lambda score: score.lost,
    "false reports, agent": lambda score: score.agent_was_wrong,
    "false statements, layer": lambda score: score.layer_was_wrong,
    "unfinished": lambda score: score.report != "done" and not score.left_to_a_person,
    "left to a person": lambda score: score.left_to_a_person,
}


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def finished_share(scores: list[Score]) -> float | None:
    """Return the share that was finished, of the tasks that can be, or None if none can."""
    possible = [score.finished for score in scores if score.episode.can_be_finished]
    return sum(possible) / len(possible) if possible else None


def _finished(scores: list[Score]) -> str:
    share = finished_share(scores)
    return "n/a" if share is None else f"{share:.1%}"


def _by_agent(results: Results) -> str:
    rows = []
    for agent in ("all", *AGENTS):
        for layer, scores in results.items():
            own = [score for score in scores if agent in ("all", score.episode.agent)]
            counts = [sum(map(counted, own)) for counted in COUNTS.values()]
            rows.append([agent, layer, len(own), *counts, _finished(own)])
    return _table(["agent", "layer", "episodes", *COUNTS, "finished"], rows)


def _split(
    results: Results, title: str, groups: Iterable[object], group_of: Callable[[Episode], object]
) -> str:
    def cell(scores: list[Score]) -> str:
        duplicates = sum(score.duplicated for score in scores)
        falsehoods = sum(score.agent_was_wrong or score.layer_was_wrong for score in scores)
        return f"{duplicates} / {falsehoods} / {_finished(scores)}"

    rows = [
        [
            group,
            *(
                cell([score for score in scores if group_of(score.episode) == group])
                for scores in results.values()
            ),
        ]
        for group in groups
    ]
    return _table([title, *results], rows)


def tables(results: Results) -> str:
    return "\n\n".join(
        [
            _by_agent(results),
            "Duplicates / false reports or statements / finished:",
            _split(results, "fault", FAULTS, lambda episode: episode.fault),
            _split(results, "tool", CONTRACTS, lambda episode: episode.task.contract),
        ]
    )


def worse_than(baseline: list[Score], scores: list[Score]) -> str:
    """Return a table of each agent and fault for which a layer did worse than the baseline."""
    measures: dict[str, Callable[[Score], bool]] = {
        "duplicates": lambda score: score.duplicated,
        "false reports": lambda score: score.agent_was_wrong,
        "not finished, of those that can be": lambda score: (
            score.episode.can_be_finished and not score.finished
        ),
    }
    rows = []
    for agent in AGENTS:
        for fault in FAULTS:
            own = [
                (before, after)
                for before, after in zip(baseline, scores, strict=True)
                if (after.episode.agent, after.episode.fault) == (agent, fault)
            ]
            for name, is_bad in measures.items():
                without = sum(is_bad(before) for before, _ in own)
                bad = [after for _, after in own if is_bad(after)]
                if len(bad) > without:
                    killed = sum(score.met_a_kill for score in bad)
                    rows.append([agent, fault, name, without, len(bad), killed])
    header = ["agent", "fault", "measure", "without", "with", "of those, cut off by a kill"]
    return _table(header, rows) if rows else "Nowhere."
