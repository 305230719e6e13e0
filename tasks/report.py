"""The report stage: one HTML page from the metrics and the shards."""

from prefect import task
from prefect.cache_policies import NO_CACHE

from reflex_factory.ordering import in_turns
from reflex_factory.report.page import render_report
from reflex_factory.store.atomic import read_json, write_bytes
from reflex_factory.store.tables import CORPUS, SKILLS, STAGE_TABLES
from reflex_factory.tasks.stage_run import current_run
from reflex_factory.tasks.training import LOG

EXAMPLE_ROWS = 16


@task(name="write", cache_policy=NO_CACHE)
def write_report() -> None:
    run = current_run.get()
    workspace = run.workspace
    page = render_report(
        evaluation=read_json(workspace.evaluation),
        stages={
            stage: read_json(workspace.metrics / f"{stage}.json")
            for stage in [*STAGE_TABLES, *workspace.trained_stages]
        },
        logs={
            stage: read_json(workspace.data / stage / LOG)["steps"]
            for stage in workspace.trained_stages
        },
        skills=run.read_all(SKILLS),
        examples=in_turns(run.read_all(CORPUS), lambda row: (row.kind, row.env_id))[:EXAMPLE_ROWS],
    )
    write_bytes(workspace.report, page.encode())
