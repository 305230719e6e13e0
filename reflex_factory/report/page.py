"""One static HTML page. Model and tool text is escaped, and nothing is loaded from a network."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from reflex_factory.report.score_table import score_tables
from reflex_factory.schemas.records import Row, Skill


def render_report(
    evaluation: dict[str, Any],
    stages: dict[str, Any],
    losses: list[float],
    skills: list[Skill],
    examples: list[Row],
) -> str:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    highest = max(losses) or 1.0
    curve = " ".join(
        f"{600 * step / max(1, len(losses) - 1):.0f},{100 - 100 * loss / highest:.0f}"
        for step, loss in enumerate(losses)
    )
    return templates.get_template("page.html.jinja").render(
        tables=score_tables(evaluation),
        stages=stages,
        losses=losses,
        curve=curve,
        skills=skills,
        examples=examples,
    )
