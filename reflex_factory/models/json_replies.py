"""Reads the JSON that a model was asked to reply with."""

import json
from contextlib import suppress
from typing import Any

from pydantic_core import from_json


def json_list(reply: str) -> list[Any]:
    """Return the JSON list in a model's reply, or an empty list if there is none."""
    try:
        found: list[Any] = json.loads(reply[reply.index("[") : reply.rindex("]") + 1])
    except (ValueError, RecursionError):
        # A reply that was cut off still has all its items but the last.
        with suppress(ValueError):
            return list(from_json(reply[reply.index("[") :], allow_partial=True))[:-1]
        return []
    return found
