"""Spells values the way that people write them in a request."""

import json
import re
from datetime import date, time
from typing import Any

from reflex_factory.envs.blueprints.records import Field
from reflex_factory.schemas.messages import NOW

# The names are written out, since those of strftime follow the machine's language.
MONTHS = "January February March April May June July August September October November December"
WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
DAY_FORMS = ("{month} {day}", "{day} {month}", "{month:.3} {day}", "{weekday} {day} {month}")
# Within so many days of today, people leave out the year.
NEAR_DAYS = 150
# People say an option such as duration_seconds as "duration in seconds".
UNIT = re.compile(r"(?<=duration)_(?=(seconds|minutes|hours|days)$)")


def _day(text: str, habit: int, exact: bool) -> str:
    day = date.fromisoformat(text)
    words = DAY_FORMS[habit % len(DAY_FORMS)].format(
        day=day.day, month=MONTHS.split()[day.month - 1], weekday=WEEKDAYS.split()[day.weekday()]
    )
    is_near = abs((day - NOW.date()).days) <= NEAR_DAYS and (day.year == NOW.year or not exact)
    return words if is_near else f"{words} {day.year}"


def _hour(text: str, habit: int) -> str:
    if habit % 3 == 0:
        return text
    moment = time.fromisoformat(text)
    minutes = f":{moment.minute:02}" if moment.minute else ""
    return f"{moment.hour % 12 or 12}{minutes} {'am' if moment.hour < 12 else 'pm'}"


def listing(words: list[str]) -> str:
    """Return words as in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def spelled(value: Any, field: Field, habit: int, *, exact: bool = False) -> str:
    """Return a value as a person would write it. `habit` picks one person's way with dates.

    With `exact`, a day of another year has its year, as the verifier demands of an answer.
    """
    if isinstance(value, list):
        # Without quotes, it is unclear where one phrase ends and the next begins.
        items = [f'"{item}"' if isinstance(item, str) and " " in item else item for item in value]
        return listing([spelled(item, Field({}), habit) for item in items])
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if field.form == "datetime" and value[11:]:
        return f"{_day(value[:10], habit, exact)} at {_hour(value[11:16], habit)}"
    if field.form:
        return _hour(value, habit) if field.form == "time" else _day(value[:10], habit, exact)
    if field.decimals:
        return f"{value:.{field.decimals}f}"
    return UNIT.sub(" in ", str(value)).replace("_", " ") if field.choices else str(value)
