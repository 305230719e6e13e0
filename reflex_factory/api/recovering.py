"""Protects plain Python functions in the way that `proxy --recover` protects an MCP server."""

import inspect
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from reflex_factory.protect.functions import Function, protected, spec_of
from reflex_factory.protect.tools import SETTLE_SECONDS, Catalog, Declarations
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.trait_rules import check_traits
from reflex_factory.schemas.traits import ToolTraits


def recover(
    tools: Iterable[Function],
    *,
    read_only: Collection[str] = (),
    read_back: Mapping[str, Any] | None = None,
    skills: str | Path | None = None,
    traits: Mapping[str, Mapping[str, Any]] | None = None,
    settle: float = SETTLE_SECONDS,
    ledger: str | Path | None = None,
) -> list[Function]:
    """Return the functions, in the same order, wrapped so that reads retry and writes run once.

    `read_only` names the functions that change nothing, and `read_back` maps a write to the read
    that shows its effect. `settle` is the seconds in which a write may still land. `ledger` is the
    SQLite file or PostgreSQL URL that records the writes. See docs/recovery.md for the rest.
    """
    given = list(tools)
    if not all(map(inspect.isroutine, given)):
        raise FactoryError(
            "Give `recover` plain functions, before a framework makes tools of them."
        )
    functions, specs = {function.__name__: function for function in given}, [*map(spec_of, given)]
    if len(functions) < len(given):
        raise FactoryError("Two of the functions have one name. Rename one.")
    stated: list[Mapping[str, Mapping[str, Any]]] = [
        traits or {},
        {name: {"read_back": read} for name, read in (read_back or {}).items()},
        {name: {"read_only": True} for name in read_only},
    ]
    try:
        declared = [
            {name: ToolTraits.model_validate(fields) for name, fields in source.items()}
            for source in stated
        ]
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise FactoryError(
            f"recover: the trait {place} is not understood: {problem['msg']}."
        ) from None
    for source in declared:
        check_traits(source, specs, "recover")
    declarations, advisor = Declarations([*declared], settle_seconds=settle), None
    if skills:
        from reflex_factory.reflection.skills.production import RuntimeSkills

        loaded = RuntimeSkills([Path(skills)])
        declarations.borrowed = loaded.traits
        advisor = loaded.advisor(lambda: catalog)
    catalog = Catalog(specs, declarations)
    return protected(functions, catalog, advisor, ledger)
