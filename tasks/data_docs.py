"""Great Expectations' Data Docs, from the results that each gate left beside its output."""

from pathlib import Path
from typing import Any

from reflex_factory.store.atomic import read_json
from reflex_factory.tasks.gate import RESULTS
from reflex_factory.workspace.paths import Workspace
from reflex_factory.workspace.probe import STAGES

# Its pages load their styles and scripts from other hosts, which a report must not contact.
OFFLINE = (
    """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; """
    """style-src 'self' file:">"""
)


def _store(context: Any, stage: str, table: str, outcomes: list[dict[str, Any]]) -> None:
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
            success=each["success"],
            expectation_config=ExpectationConfiguration(type=each["type"], kwargs=each["kwargs"]),
            result=each["result"],
        )
        for each in outcomes
    ]
    met, name, run = (
        sum(each["success"] for each in outcomes),
        f"{stage}-{table}",
        RunIdentifier(stage),
    )
    statistics = {
        "evaluated_expectations": len(results),
        "successful_expectations": met,
        "unsuccessful_expectations": len(results) - met,
        "success_percent": 100 * met / len(results),
    }
    meta = {"run_id": run, "batch_spec": {}, "active_batch_definition": {"data_asset_name": table}}
    context.validation_results_store.set(
        ValidationResultIdentifier(ExpectationSuiteIdentifier(name), run, table),
        ExpectationSuiteValidationResult(
            met == len(results), results, name, statistics=statistics, meta=meta
        ),
    )


def write_data_docs(workspace: Workspace, folder: Path) -> dict[str, str]:
    """Returns the page of each stage's first table, relative to `folder`."""
    import great_expectations as gx

    gates = {
        stage: read_json(path)["tables"]
        for stage in STAGES
        if (path := workspace.data / stage / RESULTS).is_file()
    }
    if not gates:
        return {}
    context: Any = gx.get_context(mode="ephemeral")
    for stage, tables in gates.items():
        for table, outcomes in tables.items():
            _store(context, stage, table, outcomes)
    backend = {
        "class_name": "TupleFilesystemStoreBackend",
        "base_directory": str(folder.absolute()),
    }
    context.add_data_docs_site(
        "gates",
        {
            "class_name": "SiteBuilder",
            "store_backend": backend,
            "site_index_builder": {"class_name": "DefaultSiteIndexBuilder"},
        },
    )
    context.build_data_docs(site_names=["gates"])
    return {
        stage: next(folder.glob(f"validations/{stage}-{next(iter(tables))}/**/*.html"))
        .relative_to(folder)
        .as_posix()
        for stage, tables in gates.items()
    }
