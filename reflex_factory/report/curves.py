"""Training logs as lines for the report's SVG charts."""

from dataclasses import dataclass
from typing import Any

WIDTH, HEIGHT = 400, 100
CHARTS = [
    ("resft", "ReSFT loss", ["loss"]),
    ("orpo", "ORPO reward", ["reward_clean", "reward_faulted"]),
    ("orpo", "ORPO shares", ["gate", "taught_tokens", "groups_without_signal"]),
    ("orpo", "ORPO drift from ReSFT", ["kl"]),
]


@dataclass(frozen=True)
class Chart:
    title: str
    steps: int
    highest: float
    lines: dict[str, list[tuple[int, int]]]


def charts(logs: dict[str, list[dict[str, Any]]]) -> list[Chart]:
    drawn = []
    for stage, title, names in CHARTS:
        steps = logs.get(stage, [])
        series = {
            name: [
                (index, step[name]) for index, step in enumerate(steps) if step[name] is not None
            ]
            for name in names
        }
        values = [value for points in series.values() for _, value in points]
        if not values:
            continue
        highest = 1.0 if len(names) > 1 else max(values) or 1.0
        across = WIDTH / max(1, len(steps) - 1)
        lines = {
            name.replace("_", " "): [
                (round(index * across), round(HEIGHT * (1 - value / highest)))
                for index, value in points
            ]
            for name, points in series.items()
            if points
        }
        drawn.append(Chart(title, len(steps), highest, lines))
    return drawn
