"""What a provider asks of every request, learned from its first refusal.

A list of model names would be out of date with the next release of any provider's.
"""

import re
from dataclasses import dataclass
from typing import Any

Body = dict[str, Any]
REFUSES = r"(?s)(?=.*(support|deprecated|not (allowed|permitted)|only|cannot|may not))"
# What Google tells clients to send with a call that its model did not write.
NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


@dataclass(frozen=True)
class Demand:
    """`key` is the part of the request that it is about. If the user has set that, it stays."""

    key: str
    sign: str
    note: str


DEMANDS = (
    Demand(
        "reasoning_effort", r"(?s)tools.*reasoning_effort.*none", "is sent reasoning_effort none"
    ),
    Demand("max_tokens", r"(?s)max_tokens.*max_completion_tokens", "is sent max_completion_tokens"),
    Demand("top_p", rf"{REFUSES}.*\btop_p\b", "takes no top_p, so it is sent none"),
    Demand(
        "temperature",
        rf"{REFUSES}.*\btemperature\b",
        "takes no temperature, so it is sent none, and its replies may vary",
    ),
    Demand(
        "signature", r"(?s)missing.*thought_signature", "is told that others' calls are unsigned"
    ),
    Demand(
        "reasoning",
        r"(?s)(?=.*(missing|passed back|without|required)).*reasoning_content",
        "is sent its reasoning back",
    ),
)


def demand_in(said: str, met: set[str], extra_body: Body) -> Demand | None:
    open_ones = (each for each in DEMANDS if each.key not in met and each.key not in extra_body)
    return next((each for each in open_ones if re.search(each.sign, said, re.IGNORECASE)), None)


def meeting(body: Body, met: set[str]) -> Body:
    body = {key: value for key, value in body.items() if key not in met & {"temperature", "top_p"}}
    if "max_tokens" in met:
        body["max_completion_tokens"] = body.pop("max_tokens")
    if "reasoning_effort" in met and "tools" in body:
        body["reasoning_effort"] = "none"
    for message in body["messages"] if met & {"signature", "reasoning"} else ():
        if "signature" in met and message.get("tool_calls"):
            message["tool_calls"][0].setdefault("extra_content", NO_SIGNATURE)
        if "reasoning" in met and message.get("tool_calls"):
            message.setdefault("reasoning_content", " ")
    return body
