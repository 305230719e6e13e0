"""Finds and replaces what differs between two runs of the same calls: fresh ids, and the time."""

import re
import uuid
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from dateutil import parser

from reflex_factory.store.hashing import digest

# A token is a word or an id. The first branch keeps the n of a JSON \n out of the word after it.
TOKEN = re.compile(r"(?:\\[nrt])|((?:[A-Za-z0-9]+[-_])*[A-Za-z0-9]+)")
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_CLOCK = r"\d\d:\d\d:\d\d"
_ZONE = r"(?: ?(?:Z|UTC|GMT)?[+-]\d\d:?\d\d|Z| UTC| GMT)?"
TIME = re.compile(
    rf"\d{{4}}-\d\d-\d\d[T ]{_CLOCK}(?:\.\d+)?{_ZONE}"
    rf"|[A-Z][a-z]{{2}},? (?:[A-Z][a-z]{{2}} +\d\d?|\d\d? [A-Z][a-z]{{2}})"
    rf" (?:\d{{4}} {_CLOCK}|{_CLOCK} \d{{4}}){_ZONE}"
)
FIXED_TIME = "2030-01-07T09:00:00Z"
SLACK = timedelta(minutes=2)


def tokens(text: str) -> list[str]:
    return [word for word in TOKEN.findall(text) if word]


def with_tokens(text: str, replace: Callable[[str], str]) -> str:
    """Return the text with `replace` applied to each word and id."""
    return TOKEN.sub(lambda match: replace(match[1]) if match[1] else match[0], text)


def in_texts(value: Any, change: Callable[[str], str]) -> Any:
    """Return a call's arguments with `change` applied to each text and whole number in them."""
    if isinstance(value, dict):
        return {key: in_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [in_texts(item, change) for item in value]
    if type(value) is int and (changed := change(str(value))).isdecimal():
        return int(changed)
    return change(value) if isinstance(value, str) else value


def stand_in(token: str, *key: Any) -> str:
    """Return an id of the same form as `token`, which depends on `key` and not on this run."""
    bits = digest(*key)
    if UUID.fullmatch(token):
        return str(uuid.UUID(bits, version=4))
    if len(token) >= 16 and re.fullmatch(r"[0-9a-f]+", token):
        return (bits + digest(bits))[: len(token)]
    prefix = re.match(r"(?:[A-Za-z]+[-_])*", token)
    return f"{prefix[0] if prefix else ''}{100_000 + int(bits, 16) % 900_000}"


def with_fixed_time(text: str, since: datetime) -> str:
    """Return the text with each time from `since` until now as one fixed time. Older ones stay."""

    def fixed(match: re.Match[str]) -> str:
        try:
            # dateutil reads the sign of GMT+0100 the POSIX way round.
            moment = parser.parse(re.sub(r"(?:GMT|UTC)(?=[+-])", "", match[0]))
        except (ValueError, OverflowError):
            return match[0]
        readings = [moment] if moment.tzinfo else [moment.replace(tzinfo=UTC), moment.astimezone()]
        recent = any(since - SLACK <= reading <= datetime.now(UTC) + SLACK for reading in readings)
        return FIXED_TIME if recent else match[0]

    return TIME.sub(fixed, text)
