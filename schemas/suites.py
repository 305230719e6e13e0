"""The words in which a stage says what its gate expects. A complaint is shown if one fails.

An expectation passes on an empty table and skips nulls, so every table also expects a row, and
every column that is checked also expects a value.
"""

from typing import Any

# The name of a class of Great Expectations, and its arguments.
Expectation = tuple[str, dict[str, Any]]
# By table of facts.
Suite = dict[str, list[Expectation]]
# Table name -> rows. Each row has an `id`, and may have a `note` to show if it fails.
Facts = dict[str, list[dict[str, Any]]]


def expect(if_empty: str, **columns: str | tuple[str, float, float | None]) -> list[Expectation]:
    """Of one table. A column with a complaint must be true; one with (complaint, low, high) must
    lie between them, and `mean_COLUMN` bounds the column's mean."""
    found: list[Expectation] = [
        ("ExpectTableRowCountToBeBetween", {"min_value": 1, "description": if_empty}),
        ("ExpectColumnValuesToBeUnique", {"column": "id", "description": "Ids repeat."}),
    ]
    for name, rule in columns.items():
        column = name.removeprefix("mean_")
        about = {"column": column, "description": rule if isinstance(rule, str) else rule[0]}
        found.append(("ExpectColumnValuesToNotBeNull", about))
        if isinstance(rule, str):
            found.append(("ExpectColumnValuesToBeInSet", about | {"value_set": [True]}))
        else:
            kind = f"ExpectColumn{'Values' if column == name else 'Mean'}ToBeBetween"
            found.append((kind, about | {"min_value": rule[1], "max_value": rule[2]}))
    return found


def few_exclusions(most: float) -> tuple[str, float, float]:
    complaint = "Exclusions cost more than sample.max_excluded of the work. Mend their cause and "
    return complaint + "run again: finished replies are cached.", 0, most
