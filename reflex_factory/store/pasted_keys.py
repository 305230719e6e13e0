"""Finds keys that were typed into a file of settings, which git and DVC would keep for good."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from reflex_factory.store.secrets import PLAINLY_A_KEY, is_key, keys_in_urls
from reflex_factory.store.variables import VARIABLE

Location = tuple[int | str, ...]
# A field's name is evidence only under these. Elsewhere it may be the id of an environment.
SENT_BY_NAME = {"extra_body", "headers", "env"}
COMMANDS = {"agent", "command", "args", "reset"}
# These are filled in from variables when they are used.
TAKES_VARIABLES = {"api_base", "extra_body", "mcp"}
_SCHEME = re.compile(r"(?i)^(?:bearer|basic|token) +")
_IN_COMMAND = re.compile(
    r"""(?<![^\s"'])(?:-{0,2}([\w-]+)=|--(?!no-)([\w-]+) +(?!-)|([\w-]+): )"""
    r"""(?=["']?(?:(?i:bearer|basic) )?([\w.~+/=@!#%*-]+)(?![^\s"']))"""
)
# This replaces each ${VARIABLE}, so that what is left is only what was typed.
_FROM_VARIABLE = "<variable>"


def _is_typed_key(name: str, value: str, *, among_keys: bool = False) -> bool:
    """Return whether a named value is a key that was typed out, rather than filled in later."""
    is_filled_in = _FROM_VARIABLE in value or "{folder}" in value
    return not is_filled_in and is_key(name, _SCHEME.sub("", value), among_keys=among_keys)


def _holds_key(text: str, location: Location) -> bool:
    """Return whether a setting's text looks as if it holds a key, given where the setting is."""
    typed = VARIABLE.sub(lambda variable: variable[2] or _FROM_VARIABLE, text)
    in_urls = [key for key in keys_in_urls(typed) if _FROM_VARIABLE not in key]
    if in_urls or PLAINLY_A_KEY.search(typed):
        return True
    names = [part for part in location if isinstance(part, str)]
    if SENT_BY_NAME.intersection(names[:-1]):
        is_header = names[-2].endswith("headers")
        return _is_typed_key(names[-1], typed, among_keys=is_header or names[-2] == "env")
    return bool(COMMANDS.intersection(names[-1:])) and any(
        _is_typed_key("".join(name), value) for *name, value in _IN_COMMAND.findall(typed)
    )


def _texts(value: Any, location: Location = ()) -> Iterator[tuple[Location, str]]:
    """Yield each text of a YAML document after its place. A command counts as one text."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _texts(item, (*location, name))
    elif isinstance(value, list) and COMMANDS.intersection(location[-1:]):
        yield location, " ".join(map(str, value))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _texts(item, (*location, index))
    elif isinstance(value, str):
        yield location, value


def pasted_keys(document: Any, known: Callable[[str], object]) -> list[Location]:
    """Return the places that hold what looks like a key, or what `known` says is one."""
    return [place for place, text in _texts(document) if known(text) or _holds_key(text, place)]


def refusal(location: Location) -> str:
    """Return what is wrong with a place that holds a key, and the cure, without the key."""
    cure = "Put it in .env, and take it out here."
    if location[-1] in ("api_key", "api_key_env"):
        cure = "Put it in .env as MY_KEY=..., and give the role `api_key_env: MY_KEY`."
    elif TAKES_VARIABLES.intersection(location):
        cure = "Put it in .env as MY_KEY=..., and write ${MY_KEY} in its place."
    return f"{'.'.join(map(str, location))} holds a key, which would be stored and shared. {cure}"
