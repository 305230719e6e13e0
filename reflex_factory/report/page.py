"""One static HTML page. Model and tool text is escaped, and nothing is loaded from a network."""

from typing import Any

from reflex_factory.prompts import render_template
from reflex_factory.report.curves import charts
from reflex_factory.report.score_table import score_tables
from reflex_factory.schemas.records import Row, Skill


def render_report(
    evaluation: dict[str, Any],
    stages: dict[str, Any],
    logs: dict[str, list[dict[str, Any]]],
    skills: list[Skill],
    examples: list[Row],
) -> str:
    return render_template(
        __file__,
        "page.html",
        tables=score_tables(evaluation),
        stages=stages,
        charts=charts(logs),
        skills=skills,
        examples=examples,
    )
