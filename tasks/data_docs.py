"""Builds Great Expectations' Data Docs from the results that each gate left beside its output."""

import re
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from reflex_factory.store.atomic import read_json
from reflex_factory.tasks.gate import RESULTS
from reflex_factory.workspace.paths import Workspace

# Its pages load styles and scripts from other hosts, which a report must not contact. So only
# their results are kept, less the random ids and the links to pages that are not made.
RESULTS_PART = re.compile(r'<div id="section-1".*(?=</body>)', re.DOTALL)
UNWANTED = re.compile(
    r"<(script|style|footer)\b.*?</\1>|</?(?:a|img|link)\b[^>]*>|-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    re.DOTALL,
)
# The gates keep no times, and the page hides this one.
NO_TIME = datetime(2000, 1, 1, tzinfo=UTC)


def _readable(outcome: dict[str, Any]) -> dict[str, Any]:
    """Return an expectation's settings for display, without bounds that only mean "finite"."""
    kwargs = outcome["kwargs"]
    endless = [
        name
        for name in ("min_value", "max_value")
        if kwargs.get(name) in (sys.float_info.max, -sys.float_info.max)
    ]
    if len(endless) == 2:
        return {"type": outcome["type"], "kwargs": kwargs, "description": "values must be finite."}
    return {"type": outcome["type"], "kwargs": kwargs | dict.fromkeys(endless)}


def _store(context: Any, stage: str, table: str, outcomes: list[dict[str, Any]]) -> None:
    """Put one table's stored gate results in a Great Expectations context."""
    from great_expectations.core import (
        ExpectationSuiteValidationResult,
        ExpectationValidationResult,
        RunIdentifier,
    )
    from great_expectations.data_context.types.resource_identifiers import (
        ExpectationSuiteIdentifier,
        ValidationResultIdentifier,
    )
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    results = [
        ExpectationValidationResult(
            success=outcome["success"],
            expectation_config=ExpectationConfiguration(**_readable(outcome)),
            result=outcome["result"],
        )
        for outcome in outcomes
    ]
    met, name, run = (
        sum(outcome["success"] for outcome in outcomes),
        f"{stage}-{table}",
        RunIdentifier(stage, NO_TIME),
    )
    statistics = {
        "evaluated_expectations": len(results),
        "successful_expectations": met,
        "unsuccessful_expectations": len(results) - met,
        "success_percent": 100 * met / len(results),
    }
    meta = {"run_id": run, "batch_spec": {"data_asset_name": table}, "active_batch_definition": {}}
    context.validation_results_store.set(
        ValidationResultIdentifier(ExpectationSuiteIdentifier(name), run, table),
        ExpectationSuiteValidationResult(
            met == len(results), results, name, statistics=statistics, meta=meta
        ),
    )


def _results_in(site: Path, name: str) -> str:
    """Return the HTML of the results on one generated page, without its scripts and links."""
    page = next(site.glob(f"validations/{name}/**/*.html")).read_text(encoding="utf-8")
    return " ".join(UNWANTED.sub("", RESULTS_PART.findall(page)[0]).split())


def failed_gates(workspace: Workspace, stages: list[str]) -> dict[str, Any]:
    """Return the gate's results for each of these stages whose last attempt was refused."""
    paths = {stage: workspace.staging(stage) / RESULTS for stage in stages}
    found = {stage: read_json(path) for stage, path in paths.items() if path.is_file()}
    return {stage: results for stage, results in found.items() if "complaints" in results}


def data_docs(
    workspace: Workspace, stages: list[str], failed: dict[str, Any]
) -> dict[str, list[str]]:
    """Return, by stage, the HTML of each table's gate results.

    A failed attempt is shown in place of an older one that passed.
    """
    import great_expectations as gx

    gates = {
        stage: (failed.get(stage) or read_json(path))["tables"]
        for stage in stages
        if (path := workspace.data / stage / RESULTS).is_file() or stage in failed
    }
    context: Any = gx.get_context(mode="ephemeral")
    for stage, tables in gates.items():
        for table, outcomes in tables.items():
            _store(context, stage, table, outcomes)
    with tempfile.TemporaryDirectory() as site:
        builder = {
            "class_name": "SiteBuilder",
            "store_backend": {"class_name": "TupleFilesystemStoreBackend", "base_directory": site},
            "site_index_builder": {"class_name": "DefaultSiteIndexBuilder"},
        }
        context.add_data_docs_site("gates", builder)
        context.build_data_docs(site_names=["gates"], build_index=False)
        return {
            stage: [_results_in(Path(site), f"{stage}-{table}") for table in tables]
            for stage, tables in gates.items()
        }
