"""Turns the flags of `env serve` and `proxy` into the variant whose faults they inject."""

from reflex_factory.envs.protocol import EnvSpec
from reflex_factory.faults.kind import cue_of, strikes_of
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import FAULT_RULES, Strike, Variant
from reflex_factory.schemas.registry import FAULT_KINDS
from reflex_factory.store.hashing import pick


def _parse_strike(text: str, spec: EnvSpec, seed: int) -> Strike:
    """Parse TOOL:KIND or TOOL:KIND:WAY, where a way is a family of errors or a form."""
    parts = text.split(":")
    kind = next((name for name in FAULT_KINDS if name in parts[1:]), None)
    if kind is None or not parts[0]:
        raise FactoryError(f"--strike takes TOOL:KIND. Kinds: {', '.join(FAULT_KINDS)}.")
    tool, _, way = text.rpartition(f":{kind}")
    curable = {
        "expired": spec.refresh_tool not in (None, tool),
        "moved": spec.traits(tool).id_argument,
        "ask_fact": False,
    }
    ways = {
        f":{strike.family or strike.form}": strike
        for strike in strikes_of(kind, tool, 0)
        if curable.get(cue_of(strike), True)
    }
    if way and way not in ways:
        raise FactoryError(f"After {kind}, --strike takes one of {', '.join(ways)}.")
    # A number is what most results have to corrupt.
    return ways.get(way or ":number") or pick(list(ways.values()), seed, tool)


def served_variant(
    spec: EnvSpec, rate: float, kinds: list[str], strike: str | None, seed: int
) -> Variant:
    """Return a variant with `kinds` striking at `rate`, and with the one `strike` if given."""
    planned = _parse_strike(strike, spec, seed) if strike else None
    return Variant(
        id="serve",
        env_id="serve",
        task_id="serve",
        strike=planned,
        rate=rate,
        seed=seed,
        further=kinds,
        rules=FAULT_RULES,
    )
