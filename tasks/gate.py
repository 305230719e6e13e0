"""Runs a stage's Great Expectations suite over facts found in its staged files."""

import math
from pathlib import Path
from typing import Any

from reflex_factory.schemas.errors import GateError
from reflex_factory.schemas.records import FORMAT_VERSION
from reflex_factory.schemas.suites import Facts, Suite
from reflex_factory.store.atomic import write_json
from reflex_factory.store.known_keys import KnownKeys
from reflex_factory.store.text import shown

ROWS_NAMED = 8
RESULTS = "gate.json"


def _complaint(result: Any, rows: list[dict[str, Any]]) -> str:
    """Return the message for a failed expectation, with the first few rows at fault."""
    found = result.result
    failing = [rows[index] for index in found.get("unexpected_index_list") or []]
    # A bound on a mean has no failing rows, so the rows that count toward it are shown.
    column = result.expectation_config.kwargs.get("column")
    examples = failing or [row for row in rows if row.get(column) and row.get("note")]
    lines = [f"- {result.expectation_config.description}"]
    if isinstance(observed := found.get("observed_value"), float):
        lines[0] += f" Found: {observed:.0%}."
    lines += [f"    {row['id']}  {row.get('note') or ''}".rstrip() for row in examples[:ROWS_NAMED]]
    if len(examples) > ROWS_NAMED:
        lines.append(f"    and {len(examples) - ROWS_NAMED} more")
    return "\n".join(lines)


def _outcome(result: Any) -> dict[str, Any]:
    """Return a result as it is stored, without the ids and times that differ from run to run."""
    whole = result.to_json_dict()
    config = whole["expectation_config"]
    counts = ("observed_value", "element_count", "unexpected_count", "unexpected_percent")
    found = {name: whole["result"][name] for name in counts if name in whole["result"]}
    if isinstance(observed := found.get("observed_value"), float) and not math.isfinite(observed):
        found["observed_value"] = str(observed)
    return {
        "type": config["type"],
        "kwargs": {name: value for name, value in config["kwargs"].items() if name != "batch_id"},
        "success": whole["success"],
        "result": found,
    }


def enforce(stage: str, facts: Facts, suite: Suite, staged: Path, keys: KnownKeys) -> int:
    """Check the facts against the suite, and write the results beside the staged output.

    Return how many expectations were met, or raise GateError if any was not.
    """
    import great_expectations as gx
    import pandas as pd
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context: Any = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    source = context.data_sources.add_pandas(stage)
    complaints, met, kept = [], 0, {}
    for table, wanted in suite.items():
        expectations = [getattr(gx.expectations, kind)(**values) for kind, values in wanted]
        rows = facts.get(table, [])
        # An empty table has no columns, so only its row count can be checked.
        checked = gx.ExpectationSuite(
            f"{stage}.{table}", expectations if rows else expectations[:1]
        )
        batch = source.add_dataframe_asset(table).add_batch_definition_whole_dataframe(table)
        results = (
            batch.get_batch({"dataframe": pd.DataFrame(rows)})
            .validate(checked, result_format="COMPLETE")
            .results
        )
        kept[table] = [_outcome(result) for result in results]
        met += sum(result.success for result in results)
        complaints += [_complaint(result, rows) for result in results if not result.success]
    outcome = {"format_version": FORMAT_VERSION, "tables": kept}
    if complaints := keys.hidden(complaints):
        # It stays with the refused output, where `report` finds it.
        write_json(staged / RESULTS, outcome | {"complaints": list(dict.fromkeys(complaints))})
        raise GateError(
            f"The {stage} gate failed, so nothing was published.\n"
            + "\n".join(dict.fromkeys(complaints))
            + f"\nThe refused output is in {shown(staged)}. Delete it to have it built anew."
        )
    write_json(staged / RESULTS, outcome)
    return met
