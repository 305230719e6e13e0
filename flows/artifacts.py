"""Publishes a stage's counts, gate results and scores as tables in the Prefect UI."""

from typing import Any

from prefect.artifacts import acreate_table_artifact

from reflex_factory.evaluation.report.score_table import headline_tables
from reflex_factory.store.atomic import read_json
from reflex_factory.tasks.gate import RESULTS
from reflex_factory.tasks.stage_run import StageRun


async def show_stage(run: StageRun, metrics: dict[str, Any]) -> None:
    """Publish a table of what the stage kept and dropped, and one of its gate's expectations."""
    rows = [
        {"fate": fate, "what": name, "count": count}
        for fate in ("kept", "dropped")
        for name, count in metrics[fate].items()
    ]
    await acreate_table_artifact(
        rows, key=f"{run.stage}-summary", description=f"What {run.stage} kept and dropped"
    )
    rows = [
        {
            "table": table,
            "column": outcome["kwargs"].get("column", ""),
            "expectation": outcome["type"],
            "met": outcome["success"],
        }
        for table, outcomes in read_json(run.published / RESULTS)["tables"].items()
        for outcome in outcomes
    ]
    await acreate_table_artifact(rows, key=f"{run.stage}-gate", description=f"The {run.stage} gate")


async def show_scores(stage: str, scores: dict[str, Any]) -> None:
    """Publish an evaluation's headline tables."""
    for number, table in enumerate(headline_tables(scores), start=1):
        rows = [dict(zip(table.header, row, strict=True)) for row in table.rows]
        await acreate_table_artifact(rows, key=f"{stage}-scores-{number}", description=table.title)
