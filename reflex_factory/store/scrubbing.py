"""Takes keys and personal details out of text and JSON, by their field's name and by their form."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from reflex_factory.store.secrets import PREFIXED, SECRET_WORDS, STAMPED, secret_values

HIDDEN = "[hidden]"
_PERSONAL = (
    r"e-?mail|phone|mobile|surname|dob|birth|ssn|passport|address|street|zip|post(?:al)?_?code|"
    r"iban|"
    r"(?:first|last|full|given|family|middle|user|customer|patient|passenger|contact)[_ -]?name|"
    r"(?:card|account|routing|licen[cs]e)[_ -]?number"
)
PRIVATE_FIELD = re.compile(rf"(?i:{SECRET_WORDS}|(?:(?<![a-z])|(?-i:(?=[A-Z])))(?:{_PERSONAL}))")
# A pattern's group, if it has one, is kept: "password=x" becomes "password=[hidden]".
KEY_FORMS = [
    re.compile(pattern)
    for pattern in (
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*-----)?",
        r"(://)[^/\s:@\"']{0,200}:[^/\s@\"']{1,200}(?=@)",
        r"(?i)(\b(?:bearer|basic) )(?=[\w.~+/-]*[\d=_-])[\w.~+/=-]{6,}",
        rf"(?i)((?:{SECRET_WORDS}|[?&](?:key|sig|"
        rf"signature))\\?[\"']?\s{{0,2}}=\s{{0,2}}\\?[\"']?)[^\s\"'&,;\\]+",
        rf"(?i)((?:{SECRET_WORDS}|{_PERSONAL})\\?[\"']\s?:\s?\\?[\"'])[^\"'\\]+",
        r"(?i)((?:password|passwd|passphrase|pwd): ?)(?!must|is |required|too |field|"
        r"invalid)[^\s\"',;]+",
        rf"(?i)((?:{SECRET_WORDS}|key)(?: provided| is)?:? [\"']?)(?=[\w.*-]*\d)[\w.*-]{{8,}}",
        rf"{PREFIXED}{{10,}}",
        STAMPED,
        r"(?<![A-Za-z0-9+])(?=[A-Za-z+]{0,40}\d)(?=[\d+]{0,40}[A-Za-z])[A-Za-z0-9+]{32,}=*",
    )
]
PERSONAL_FORMS = [
    re.compile(pattern)
    for pattern in (
        r"(?<![\w.+-])[\w.+-]{1,64}(?:@|%40)[\w-]+(?:\.[\w-]+)+",
        r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){3,7}(?: ?[A-Z0-9]{1,3})?\b",
        r"(?<![\w.-])[3-6]\d{3}(?:[ -]?\d){10,15}(?![\w-])|\b\d{3}-\d\d-\d{4}\b",
        r"(?<![\w.:])\+\d{1,3}(?:[ .()-]{0,2}\d){7,12}|"
        r"(?<![\w.-])\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}\b",
        r"(?<![\w.])(?!127\.)(?:\d{1,3}\.){3}\d{1,3}(?![\w]|\.\d)",
        r"(/home/|/Users/|\\Users\\+)[^/\\\s\"']+",
        r"\b\d{1,5} (?:[A-Z][a-z]+ ){1,3}(?:Street|St|Avenue|Ave|Road|Rd|Drive|Lane|Boulevard|"
        r"Way)\b",
    )
]


def _decoded(text: str) -> Any:
    """Return the JSON object or list in `text`, or None."""
    try:
        return json.loads(text) if text.lstrip()[:1] in ("{", "[") else None
    except (ValueError, RecursionError):
        return None


def private_values(value: Any, *, private: bool = False) -> Iterator[str]:
    """Yield the values that are under personal or secret field names, or under `name`."""
    if isinstance(value, str):
        value = _decoded(value) or value
    if isinstance(value, dict):
        for key, item in value.items():
            named = key == "name" or bool(PRIVATE_FIELD.search(key))
            yield from private_values(item, private=private or named)
    elif isinstance(value, list):
        for item in value:
            yield from private_values(item, private=private)
    elif private and type(value) in (str, int):
        yield str(value)


class Scrubber:
    """Replaces keys, and personal details unless `personal` is off, with "[hidden]".

    `hide` holds further regular expressions. The keys in this process's variables are hidden too.
    """

    def __init__(self, hide: Sequence[str] = (), *, personal: bool = True) -> None:
        self._forms = KEY_FORMS + PERSONAL_FORMS if personal else KEY_FORMS
        keys = map(re.escape, secret_values())
        self._further = [re.compile(pattern) for pattern in (*keys, *hide)]

    def text(self, text: str) -> str:
        """Return the text with every match of a pattern hidden."""
        for pattern in self._further:
            text = HIDDEN.join(pattern.sub(HIDDEN, part) for part in text.split(HIDDEN))
        for form in self._forms:
            text = form.sub(lambda found: (found[1] if found.lastindex else "") + HIDDEN, text)
        return text

    def tree(self, value: Any, *, by_name: bool = True, private: bool = False) -> Any:
        """Return a scrubbed JSON value with the same structure, also of JSON inside a string.

        With `by_name`, the texts and whole numbers under a private field name are hidden whole.
        `private` says that `value` is under such a name already.
        """
        if isinstance(value, dict):
            return {
                self.text(key): self.tree(
                    item,
                    by_name=by_name,
                    private=private or (by_name and bool(PRIVATE_FIELD.search(key))),
                )
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self.tree(item, by_name=by_name, private=private) for item in value]
        if private and type(value) in (str, int):
            return HIDDEN
        if not isinstance(value, str):
            return value
        if (inner := _decoded(value)) is None:
            return self.text(value)
        clean = self.tree(inner)
        return value if clean == inner else json.dumps(clean, ensure_ascii=False)
