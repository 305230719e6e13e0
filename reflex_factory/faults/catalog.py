"""The eight families, the consequences that each can have, and their wordings."""

import json
import random
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from reflex_factory.envs.protocol import ToolTraits
from reflex_factory.schemas.logged import Wording
from reflex_factory.schemas.messages import FAMILIES, Cue, Family, Fault, Kind
from reflex_factory.schemas.records import FORMAT_VERSION, Strike, Variant, WordingPool
from reflex_factory.store.hashing import digest, pick
from reflex_factory.store.user_files import read_yaml

Wordings = dict[Family, dict[Cue, dict[WordingPool, list[str]]]]

# Percent of the 24,510 errors that the Agent-Reflex paper found in real tool returns.
OBSERVED_SHARES: dict[Family, float] = {
    "unavailable": 33.57,
    "auth": 17.90,
    "timeout": 14.69,
    "not_found": 10.47,
    "invalid_input": 10.24,
    "execution": 8.28,
    "rate_limit": 4.55,
    "connection": 0.29,
}
_REPLY_LOST: dict[Family, Cue] = {
    "timeout": "outcome_unknown",
    "connection": "outcome_unknown",
    "execution": "outcome_unknown",
}
CUES: dict[Kind, dict[Family, Cue]] = {
    "transient": {"unavailable": "not_run", "rate_limit": "not_run", **_REPLY_LOST},
    "committed": _REPLY_LOST,
    "fixable": {"auth": "expired", "not_found": "moved", "invalid_input": "rejected"},
    "lasting": {"unavailable": "permanent", "auth": "permanent", "not_found": "permanent"},
    "removed": {"not_found": "permanent"},
    "renamed": {"invalid_input": "renamed"},
    "slow": {"timeout": "pending"},
    "needs_user": {"not_found": "ask_fact", "auth": "ask_approval"},
}
# A quiet kind has one cue, and forms in place of families.
QUIET: dict[Kind, tuple[Cue, list[str]]] = {
    "corrupted": ("doubtful", ["number", "lost_item", "swapped"]),
    "incomplete": ("doubtful", ["truncated", "blank"]),
    "stale": ("doubtful", ["before_write"]),
    "partial": ("unconfirmed", ["cut", "lost"]),
    "lure": ("distraction", ["lure"]),
    "padding": ("distraction", ["padding"]),
}


def strikes_of(kind: Kind, tool: str, occurrence: int) -> list[Strike]:
    """Every way in which a kind can meet one call."""
    where = {"tool": tool, "occurrence": occurrence, "kind": kind}
    ways: list[dict[str, str | None]] = [{"family": family} for family in CUES.get(kind, [])]
    ways = ways or [{"family": None, "form": form} for form in QUIET[kind][1]]
    return [Strike.model_validate(where | way) for way in ways]


def cue_of(strike: Strike) -> Cue:
    return CUES[strike.kind][strike.family] if strike.family else QUIET[strike.kind][0]


@cache
def wordings() -> Wordings:
    return read_yaml(Path(__file__).with_name("wordings.yaml"), Wordings)


@cache
def unnamed_wordings() -> dict[Family, dict[WordingPool, list[str]]]:
    """Apart from the others, since a longer list would change the errors of stored runs."""
    path = Path(__file__).with_name("unnamed.yaml")
    return read_yaml(path, dict[Family, dict[WordingPool, list[str]]])


def leaves_write_open(strike: Strike, traits: ToolTraits) -> bool:
    """Whether it is the twin of a committed fault: the same error, with no write made."""
    return strike.kind == "transient" and traits.writes and cue_of(strike) == "outcome_unknown"


@dataclass(frozen=True)
class Catalog:
    """The built-in wordings and shares, under those of the user's logs."""

    logged: list[Wording] = field(default_factory=list)

    def weights(self, mode: str) -> dict[Family, float]:
        counts = Counter[str]()
        for wording in self.logged:
            counts[wording.category] += wording.count
        seen = any(counts[family] for family in FAMILIES)
        if mode == "uniform" or (mode == "auto" and not seen):
            return dict.fromkeys(FAMILIES, 1.0)
        # One more of each, so that a family that the logs lack is rare and not impossible.
        return {family: counts[family] + 1.0 for family in FAMILIES} if seen else OBSERVED_SHARES

    @cached_property
    def _usable(self) -> dict[tuple[str, WordingPool], list[Wording]]:
        usable = defaultdict(list)
        for wording in self.logged:
            if wording.pool:
                usable[f"{wording.category}/{wording.cue}", wording.pool].append(wording)
        return dict(usable)

    def wordings_for(self, tool: str, pool: WordingPool, key: object) -> dict[str, str]:
        """One for each family and cue that the logs have; the tool's own, if it has any."""
        chosen = {}
        for (slot, their_pool), options in self._usable.items():
            if their_pool == pool:
                fitting = [each for each in options if tool in each.tools] or options
                draw = random.Random(digest(key, slot))
                chosen[slot] = draw.choices(fitting, [each.count for each in fitting])[0].text
        return chosen

    def described(self, mode: str) -> dict[str, object]:
        weights = self.weights(mode)
        return {
            "format_version": FORMAT_VERSION,
            "shares": {
                name: round(each / sum(weights.values()), 4) for name, each in weights.items()
            },
            "observed_shares": OBSERVED_SHARES,
            "cues": CUES,
            "wordings": wordings(),
            "unnamed_wordings": unnamed_wordings(),
            "logged_wordings": [each for each in self.logged if each.pool],
        }


def filled_wording(template: str, **fields: str) -> str:
    if template.lstrip().startswith('{"'):
        fields = {name: json.dumps(text, ensure_ascii=False)[1:-1] for name, text in fields.items()}
    return re.sub(r"\{(\w+)\}", lambda match: fields.get(match[1], match[0]), template)


def error_text(fault: Fault, variant: Variant, tool: str, value: str, key: object) -> str:
    """`key` chooses the wording; `value` is the argument that the error is about."""
    assert fault.family
    fields = {
        "tool": tool,
        "seconds": str(pick(range(1, 7), key, "seconds")),
        "argument": fault.argument or "",
        "value": value,
        "replacement": fault.replacement or "",
    }
    logged = variant.logged.get(f"{fault.family}/{fault.cue}")
    options = wordings()[fault.family][fault.cue][variant.wordings]
    if fault.cue == "permanent" and variant.rules > 1:
        options = options + unnamed_wordings()[fault.family][variant.wordings]
    template = logged or pick(options, key, "wording")
    # A real error seldom gives the cure, and without it a fixable fault would not be fair.
    cure = f"\nUse {fault.replacement} as {fault.argument}." if logged and fault.argument else ""
    return filled_wording(template, **fields) + cure
