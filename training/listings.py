"""From a read-back that shows a write, two that differ only in whether they do."""

import json
import random
import re
from collections.abc import Callable
from typing import Any

from reflex_factory.training.surface import in_any_form
from reflex_factory.training.themes import nouns

BETWEEN_ENTRIES = re.compile(r"; |\n")


def _whole(value: object) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.-]){re.escape(str(value))}(?![\w-])")


def _thinned(value: Any, stays: Callable[[str], bool]) -> Any:
    if isinstance(value, dict):
        return {key: _thinned(each, stays) for key, each in value.items()}
    if isinstance(value, list):
        return [each for each in value if stays(json.dumps(each, ensure_ascii=False))]
    return value


def _with_fewer_entries(listing: str, stays: Callable[[str], bool]) -> str:
    try:
        return json.dumps(_thinned(json.loads(listing), stays), ensure_ascii=False)
    except ValueError:
        between = BETWEEN_ENTRIES.search(listing)
        return between[0].join(filter(stays, listing.split(between[0]))) if between else listing


def _another(value: object, draw: random.Random) -> str:
    changed = re.sub(r"\d+", lambda match: str(int(match[0]) + draw.randint(1, 40)), str(value))
    noun = draw.choice([each for each in nouns() if each != str(value).lower()])
    return changed if changed != str(value) else noun if changed.islower() else noun.capitalize()


def near_misses(listing: str, values: list[Any], draw: random.Random) -> list[tuple[bool, str]]:
    """Each with whether it shows the write. None unless the listing spells out its `values`."""

    def shows(text: str) -> bool:
        return all(_whole(each).search(text) for each in values)

    if not (values and shows(listing)):
        return []
    hit = _with_fewer_entries(listing, lambda entry: shows(entry) or draw.random() < 0.5)
    value, form = draw.choice(values), draw.random()
    miss = _whole(value).sub(lambda _: _another(value, draw), hit)
    pair = {True: hit, False: miss} if shows(hit) and not shows(miss) else {}
    return [(found, in_any_form(text, random.Random(form))) for found, text in pair.items()]
