"""Turns training logs into the lines and ticks of the report's SVG charts."""

import math
from dataclasses import dataclass
from typing import Any

WIDTH, HEIGHT = 340, 120
MOST_GAPS = 5
CHARTS = [
    ("resft", "ReSFT loss", ["loss"]),
    ("orpo", "ORPO reward", ["reward_clean", "reward_faulted"]),
    ("orpo", "ORPO shares", ["gate", "taught_tokens", "groups_without_signal"]),
    ("orpo", "ORPO drift from ReSFT", ["kl"]),
]


@dataclass(frozen=True)
class Chart:
    """Holds one chart's lines and ticks, in pixels."""

    title: str
    lines: dict[str, list[tuple[int, int]]]
    # Each tick has its position and its label.
    x_ticks: list[tuple[int, str]]
    y_ticks: list[tuple[int, str]]


def ticks(low: float, high: float, finest: float = 0) -> list[float]:
    """Return evenly spaced round numbers that cover `low` to `high`, at least `finest` apart."""
    high = high if high > low else low + 1
    least = max((high - low) / MOST_GAPS, finest)
    power = 10.0 ** math.floor(math.log10(least))
    gap = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
    return [gap * index for index in range(math.floor(low / gap), math.ceil(high / gap) + 1)]


def _place(value: float, axis: list[float], length: int) -> int:
    """Return how many pixels along the axis a value lies."""
    return round(length * (value - axis[0]) / (axis[-1] - axis[0]))


def _chart(title: str, series: dict[str, list[tuple[int, float]]]) -> Chart:
    """Scale series of (step, value) points to a chart whose axes include zero."""
    steps, values = zip(*(point for points in series.values() for point in points), strict=True)
    across, up = ticks(0, max(steps), finest=1), ticks(min(0, *values), max(0, *values))
    return Chart(
        title,
        {
            name: [(_place(x, across, WIDTH), HEIGHT - _place(y, up, HEIGHT)) for x, y in points]
            for name, points in series.items()
        },
        [(_place(tick, across, WIDTH), f"{tick:,.0f}") for tick in across],
        [(HEIGHT - _place(tick, up, HEIGHT), f"{tick:g}") for tick in up],
    )


def charts(logs: dict[str, list[dict[str, Any]]]) -> list[Chart]:
    """Return the charts that the training logs have values for."""
    drawn = []
    for stage, title, names in CHARTS:
        series = {
            name.replace("_", " "): points
            for name in names
            if (
                points := [
                    (step["step"], step[name])
                    for step in logs.get(stage, [])
                    if step.get(name) is not None and math.isfinite(step[name])
                ]
            )
        }
        if series:
            drawn.append(_chart(title, series))
    return drawn
