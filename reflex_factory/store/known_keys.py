"""Finds and hides the user's own keys: those in this process's variables and in .env files.

Only known values are hidden, so a token that a tool hands out as part of a task stays whole.
"""

import base64
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from io import StringIO
from pathlib import Path
from typing import Any, TypeVar, cast
from urllib.parse import quote, quote_plus

from dotenv.parser import parse_stream
from pydantic import BaseModel

from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.secrets import SHORTEST, secret_values
from reflex_factory.store.text import read_text

T = TypeVar("T")
Variables = tuple[tuple[str, str], ...]


def _spellings(key: str) -> list[str]:
    """Return the key as it is, and as JSON, Python, a URL and a Basic header would write it."""
    in_json = [json.dumps(key, ensure_ascii=escaped)[1:-1] for escaped in (True, False)]
    # A shard holds a tool's JSON result inside JSON.
    twice = [json.dumps(text)[1:-1] for text in in_json]
    # Base64 has three alignments. Only whole groups of three bytes are the same in any context.
    raw = os.fsencode(key)
    tails = [raw[start:] for start in range(3)]
    encoded = [base64.b64encode(tail[: len(tail) // 3 * 3]).decode() for tail in tails]
    in_url = [quote(raw), quote(raw, safe=""), quote_plus(raw)]
    spellings = [key, *in_json, *twice, repr(key)[1:-1], *in_url, *encoded]
    return [text for text in spellings if len(text) >= SHORTEST]


class KnownKeys:
    """A set of keys. Each is hidden as ${NAME}, after the variable that holds it."""

    def __init__(self, names_by_key: Mapping[str, str]) -> None:
        names = {text: name for key, name in names_by_key.items() for text in _spellings(key)}
        self._names = dict(sorted(names.items(), key=lambda item: -len(item[0])))

    def __bool__(self) -> bool:
        return bool(self._names)

    def found_in(self, text: str) -> list[str]:
        """Return the names of the variables whose keys are in `text`."""
        return sorted({name for spelling, name in self._names.items() if spelling in text})

    def hidden(self, value: T) -> T:
        """Return a text, a JSON value or a record without keys: the same object if it had none."""
        return cast(T, self._hidden(value)) if self._names else value

    def _hidden(self, value: Any) -> Any:
        clean: Any
        if isinstance(value, str):
            for spelling, name in self._names.items():
                if spelling in value:
                    value = value.replace(spelling, f"${{{name}}}")
            return value
        if isinstance(value, BaseModel):
            clean = {name: self._hidden(field) for name, field in vars(value).items() if field}
            changed = {name: new for name, new in clean.items() if new is not vars(value)[name]}
            return value.model_copy(update=changed) if changed else value
        if isinstance(value, dict):
            clean = {self._hidden(name): self._hidden(item) for name, item in value.items()}
        elif isinstance(value, list):
            clean = [self._hidden(item) for item in value]
        elif isinstance(value, tuple):
            clean = tuple(self._hidden(item) for item in value)
        else:
            return value
        return value if clean == value else clean


def dotenv_variables(folder: Path) -> Variables:
    """Return what each .env that code could load sets: in `folder`, here, and above either."""
    starts = (folder.absolute(), Path.cwd())
    places = dict.fromkeys(place for start in starts for place in (start, *start.parents))
    found: list[tuple[str, str]] = []
    for path in (place / ".env" for place in places):
        # What cannot be read here cannot be read by a tool either.
        with suppress(FactoryError, OSError):
            lines = parse_stream(StringIO(read_text(path))) if path.is_file() else ()
            found += [(line.key, line.value) for line in lines if line.key and line.value]
    return tuple(found)


@lru_cache(maxsize=8)
def _keys_among(process: Variables, dotenv: Variables) -> KnownKeys:
    """Return the keys among these variables of the process and of .env files."""
    found = secret_values(among=dict(process))
    # They are checked one by one, since an overridden value is still a key.
    for name, value in dotenv:
        found |= secret_values(among={name: value}, from_dotenv=[name])
    return KnownKeys(found)


def known_keys(dotenv: Variables = ()) -> KnownKeys:
    """Return the keys that this process's variables hold now, and those among `dotenv`."""
    return _keys_among(tuple(os.environ.items()), dotenv)


def keys_around(folder: Path) -> KnownKeys:
    """Return the keys that code in `folder` can reach."""
    return known_keys(dotenv_variables(folder))
