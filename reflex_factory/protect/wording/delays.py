"""Reads from an error's text how long it asks the caller to wait."""

import re

from reflex_factory.protect.wording.cues import gist
from reflex_factory.runtime.retry_after import retry_after_seconds

DELAY = re.compile(
    r"(?:retry[-_ ]?(?:after|in|delay)|try again (?:in|after)|resets? in|wait|back in)"
    r"(?:[-_ ]?(ms|s\w*))?\W{1,4}(\d{1,9}(?:\.\d+)?) ?(ms|milli|m(?:in|\b)|h(?:our|\b))?",
    re.IGNORECASE,
)
DATE = re.compile(r"retry-after\W{1,4}(\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT)", re.IGNORECASE)
SECONDS_IN = {"ms": 0.001, "milli": 0.001, "m": 60, "min": 60, "h": 3600, "hour": 3600}


def retry_after(error: str) -> float:
    """Return the seconds that the error asks to wait, or 0."""
    if dated := DATE.search(error):
        return retry_after_seconds(dated[1]) or 0
    if not (found := DELAY.search(gist(error))):
        return 0
    return float(found[2]) * SECONDS_IN.get((found[3] or found[1] or "").lower(), 1)
