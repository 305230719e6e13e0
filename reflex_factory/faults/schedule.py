"""Decides which call meets which fault. It is seeded, so every model meets the same faults."""

from reflex_factory.faults.kind import kind_named, strikes_of
from reflex_factory.schemas.records import ANY_TOOL, Strike, Variant
from reflex_factory.schemas.traits import ToolTraits
from reflex_factory.store.hashing import pick, unit
from reflex_factory.store.migrations import is_from_first_release


def scheduled_strike(
    variant: Variant, tool: str, occurrence: int, traits: ToolTraits, *, live: bool = False
) -> Strike | None:
    """Return the strike on a tool's call: the planned one, a random one, or None.

    Random strikes come at the variant's rate. In a task's variants they are transient, so that no
    path becomes unrecoverable. A `live` server has no task, so any family may strike there.
    """
    planned = variant.strike
    if planned and planned.tool in (tool, ANY_TOOL) and planned.occurrence == occurrence:
        return planned
    key = (variant.seed, variant.noise_id, tool, occurrence)
    if unit(key, "strikes") >= variant.rate:
        return None
    options = strikes_of(pick(variant.further, key, "kind"), tool, occurrence)
    kind = kind_named(options[0].kind)
    if kind.name == "transient" and not live and not is_from_first_release(variant):
        options = [
            strike for strike in options if kind.is_recoverable(strike, traits, after_write=False)
        ]
    return pick(options, key, "family")
