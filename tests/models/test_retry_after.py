from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from reflex_factory.runtime.retry_after import retry_after_seconds


@pytest.mark.parametrize(
    ("header_value", "seconds"),
    [
        ("120", 120),
        (" 0.5 ", 0.5),
        ("-3", 0),
        ("Sun, 06 Nov 1994 08:49:37 GMT", 0),
        ("Sun Nov  6 08:49:37 1994", 0),
        ("", None),
        ("soon", None),
        ("inf", None),
        ("nan", None),
        ("Sun, 66 Nov 1994 08:49:37 GMT", None),
    ],
)
def test_a_header_gives_a_wait_or_none(header_value, seconds):
    assert retry_after_seconds(header_value) == seconds


def test_a_date_gives_the_time_until_then():
    tomorrow = format_datetime(datetime.now(UTC) + timedelta(days=1), usegmt=True)
    assert retry_after_seconds(tomorrow) == pytest.approx(86400, abs=3600)
