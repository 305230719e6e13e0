"""Reads HTTP's `Retry-After` header, which gives a wait in seconds or as a date."""

import math
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime


def retry_after_seconds(header_value: str) -> float | None:
    """Return how many seconds the header asks to wait, or None if it cannot be read.

    "120" gives 120.0. An HTTP date gives the time until then, or 0.0 if it has passed.
    """
    try:
        seconds = float(header_value)
    except ValueError:
        try:
            date = parsedate_to_datetime(header_value)
        except (ValueError, OverflowError):
            return None
        # HTTP dates are in GMT, also in the old form that names no time zone.
        seconds = (date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    return max(0.0, seconds) if math.isfinite(seconds) else None
