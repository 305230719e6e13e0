"""What counts as a secret, for all that hides one."""

import os
import re
from collections.abc import Mapping
from urllib.parse import unquote

SECRET_WORDS = (
    r"pass(?:word|wd|phrase)|pwd|secret|token(?!s)|(?:api|access|private)[_ -]?key|credential|"
    r"cookie|authorization"
)
# In data a bare "key" is an ordinary field. In a variable or a flag it seldom is.
SECRET_SETTING = re.compile(
    rf"{SECRET_WORDS}|key|token|header|auth(?!or|_sock)|pass(?![a-z])", re.IGNORECASE
)
IN_QUERY = re.compile(rf"{SECRET_SETTING.pattern}|^(code|sig|signature)$", re.IGNORECASE)
# A shorter value is too likely to be an ordinary word. One whose name says nothing needs more.
SHORTEST, SHORTEST_UNNAMED = 8, 12


def _parts(value: str) -> list[str]:
    """A server may echo a header without its scheme, or one field of a URL."""
    inner = re.findall(r"^(?i:bearer|basic|token) +(\S+)$", value)
    if "://" in value:
        inner += re.findall(r"://[^/:@]*:([^/@]+)@", value) + re.findall(r"/([\w-]{24,})", value)
        inner += [
            each
            for name, each in re.findall(r"[?&]([^=&]+)=([^&#]+)", value)
            if IN_QUERY.search(name)
        ]
    return [
        value,
        *(each for part in inner if len(part) >= SHORTEST for each in (part, unquote(part))),
    ]


def secret_values(*sent: str, among: Mapping[str, str] = os.environ) -> dict[str, str]:
    """The secrets with their variables, longest first. `sent` go to a server."""
    found: dict[str, str] = {}
    for name, value in ((name, value.strip()) for name, value in among.items()):
        named = SECRET_SETTING.search(name) and not name.endswith("PWD")
        if len(value) >= SHORTEST if named else name in sent and len(value) >= SHORTEST_UNNAMED:
            found |= dict.fromkeys(_parts(value), name)
    return dict(sorted(found.items(), key=lambda each: -len(each[0])))


def without_keys(text: str) -> str:
    """Each key of this process is replaced by its variable's name."""
    for value, name in secret_values().items():
        text = text.replace(value, f"${{{name}}}")
    return text
