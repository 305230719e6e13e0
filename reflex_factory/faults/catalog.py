"""The eight families, the consequences that each can have, and their wordings."""

import json
import re
from functools import cache
from pathlib import Path

from reflex_factory.schemas.messages import Cue, Family, Fault, Kind
from reflex_factory.schemas.records import FORMAT_VERSION, WordingPool
from reflex_factory.store.hashing import pick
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
}


@cache
def wordings() -> Wordings:
    return read_yaml(Path(__file__).with_name("wordings.yaml"), Wordings)


def family_weights(mode: str) -> dict[Family, float]:
    return OBSERVED_SHARES if mode == "observed" else dict.fromkeys(OBSERVED_SHARES, 1.0)


def catalog() -> dict[str, object]:
    return {
        "format_version": FORMAT_VERSION,
        "observed_shares": OBSERVED_SHARES,
        "cues": CUES,
        "wordings": wordings(),
    }


def error_text(fault: Fault, pool: WordingPool, tool: str, value: str, key: object) -> str:
    """`key` chooses the wording; `value` is the argument that a fixable fault refuses."""
    template = pick(wordings()[fault.family][fault.cue][pool], key, "wording")
    fields = {
        "tool": tool,
        "seconds": str(pick(range(1, 7), key, "seconds")),
        "argument": fault.argument or "",
        "value": value,
        "replacement": fault.replacement or "",
    }
    if template.startswith('{"'):
        fields = {name: json.dumps(text, ensure_ascii=False)[1:-1] for name, text in fields.items()}
    return re.sub(r"\{(\w+)\}", lambda match: fields[match[1]], template)
