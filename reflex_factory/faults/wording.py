"""Writes the text of an injected error."""

import json
import re
from functools import cache
from pathlib import Path

from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import Cue, Family, Fault
from reflex_factory.schemas.records import Variant, WordingPool
from reflex_factory.schemas.registry import FAULT_KINDS
from reflex_factory.store.hashing import pick
from reflex_factory.store.migrations import first_release_wordings, is_from_first_release
from reflex_factory.store.user_files import read_yaml


@cache
def pool_wordings(pool: WordingPool) -> dict[Family, dict[Cue, list[str]]]:
    """Return the error templates of the train, dev or test pool, by family and cue."""
    path = Path(__file__).with_name("wordings") / f"{pool}.yaml"
    return read_yaml(path, dict[Family, dict[Cue, list[str]]])


def _templates(fault: Fault, variant: Variant) -> list[str] | None:
    """Return the templates for a fault: its kind's own, or else those of its family and cue."""
    assert fault.family
    own: dict[WordingPool, list[str]] = FAULT_KINDS[fault.kind].wordings
    if own:
        return own.get(variant.wordings)
    if is_from_first_release(variant):
        return first_release_wordings()[fault.family].get(fault.cue, {}).get(variant.wordings)
    return pool_wordings(variant.wordings)[fault.family].get(fault.cue)


def filled_wording(template: str, **fields: str) -> str:
    """Fill in a template's {fields}, escaping the values if the template is JSON."""
    if template.lstrip().startswith('{"'):
        fields = {name: json.dumps(text, ensure_ascii=False)[1:-1] for name, text in fields.items()}
    return re.sub(r"\{(\w+)\}", lambda match: fields.get(match[1], match[0]), template)


def error_text(fault: Fault, variant: Variant, tool: str, value: str, key: object) -> str:
    """Return the text of a fault's error.

    `key` seeds the choice of wording, and `value` is the argument that the error is about.
    """
    fields = {
        "tool": tool,
        "seconds": str(pick(range(1, 7), key, "seconds")),
        "argument": fault.argument or "",
        "value": value,
        "replacement": fault.replacement or "",
    }
    logged = variant.logged.get(f"{fault.family}/{fault.cue}")
    if not (options := _templates(fault, variant)):
        raise FactoryError(f"Give the fault kind {fault.kind} `wordings` for train, dev and test.")
    template = logged or pick(options, key, "wording")
    # A real error seldom gives the cure, and without it a fixable fault would not be fair.
    cure = f"\nUse {fault.replacement} as {fault.argument}." if logged and fault.argument else ""
    caveats = FAULT_KINDS[fault.kind].caveats.get(variant.wordings)
    caveat = f"\n{pick(caveats, key, 'caveat')}" if caveats else ""
    return filled_wording(template, **fields) + cure + caveat
