"""Which call meets which fault. No model has a say, so every model meets the same noise."""

from reflex_factory.faults.kind import kind_named, strikes_of
from reflex_factory.schemas.records import ANY_TOOL, Strike, Variant
from reflex_factory.schemas.traits import ToolTraits
from reflex_factory.store.hashing import pick, unit
from reflex_factory.store.migrations import is_from_first_release


def scheduled_strike(
    variant: Variant, tool: str, occurrence: int, traits: ToolTraits, *, live: bool = False
) -> Strike | None:
    """The variant's own strike, or else a further one at the variant's rate.

    In a task's variants those are transient, so that no path becomes unrecoverable.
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
        options = [each for each in options if kind.is_recoverable(each, traits, after_write=False)]
    return pick(options, key, "family")
