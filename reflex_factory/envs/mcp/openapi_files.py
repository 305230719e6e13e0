"""Reads an OpenAPI document, and the files that its `$ref`s may lead to.

A document is often someone else's work, and what it refers to is shown to a model. So it reaches
only the visible files in its own folder or, on the web, those on its own host.
"""

import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import httpx2
from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from reflex_factory.envs.results import structured
from reflex_factory.schemas.errors import FactoryError, ServerUnavailableError
from reflex_factory.store.text import MOST_TEXT_MB, read_text, shown
from reflex_factory.store.variables import expanded

WEB = ("http://", "https://")
PROSE = ".md"
ENDINGS = (".yaml", ".yml", ".json", PROSE)
MOST_FILES = 10_000


class _AsJson(SafeConstructor):
    """A YAML constructor that keeps as text what JSON has no type for, such as dates."""


for _tag in ("timestamp", "value"):
    _AsJson.add_constructor(f"tag:yaml.org,2002:{_tag}", SafeConstructor.construct_yaml_str)


def same_host(first: str, second: str) -> bool:
    """Return whether two URLs have one scheme, host and port."""
    return urlsplit(first)[:2] == urlsplit(second)[:2]


# A document is read again at each start of its connection, and YAML is slow to parse.
@lru_cache(maxsize=MOST_FILES)
def _parsed(text: str, where: str) -> Any:
    """Return the value of a JSON or YAML text, with JSON's types only. Errors cite `where`."""
    if (value := structured(text)) is not None:
        return value
    parser = YAML(typ="safe")
    parser.Constructor = _AsJson
    pieces, length = [], 0
    try:
        # By way of JSON, so that a key such as 200 becomes text.
        for piece in json.JSONEncoder(default=str).iterencode(parser.load(text)):
            pieces.append(piece)
            if (length := length + len(piece)) > min(MOST_TEXT_MB << 20, 10**6 + 100 * len(text)):
                raise FactoryError(f"{where} is too large with its aliases written out. Use $ref.")
        return json.loads("".join(pieces))
    except MarkedYAMLError as error:
        raise FactoryError(
            f"{where}:{error.problem_mark.line + 1} is no OpenAPI 3 document in JSON or YAML: "
            f"{error.problem}. Mend that line, and indent with plain spaces."
        ) from None
    except (YAMLError, RecursionError, TypeError, ValueError):
        raise FactoryError(f"{where} is no OpenAPI 3 document. Give it as JSON or YAML.") from None


def _path_of(uri: str) -> Path:
    return Path(url2pathname(urlsplit(uri).path))


@dataclass
class DocumentFiles:
    """The files of the document at `place`, a path or a URL as the user gave it."""

    place: str
    headers: dict[str, str]
    timeout: float = 60
    files_read: int = 0

    @cached_property
    def root(self) -> str:
        """Return the URI of the document itself."""
        place = expanded(self.place)
        return place if self.place.startswith(WEB) else Path(place).resolve().as_uri()

    def name_of(self, uri: str) -> str:
        """Return what a message calls a file. A query is left out, since it may hold a key."""
        if uri == self.root and self.place.startswith(WEB):
            return self.place.partition("?")[0]
        if uri.startswith("file:"):
            return shown(_path_of(uri))
        parts = urlsplit(uri)
        if same_host(uri, self.root):
            return parts.path.rpartition("/")[2]
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    def read(self, uri: str) -> Any:
        """Return a file's contents, which the caller must not change."""
        self.files_read += 1
        if self.files_read > MOST_FILES:
            raise FactoryError(f"The document has over {MOST_FILES:,} files. Bundle it into one.")
        if not same_host(uri, self.root):
            raise FactoryError(
                f"{self.name_of(uri)} is not read, since you did not name that place. Save a "
                "copy of it and of the document in one folder, and point the $ref at the copy."
            )
        text = self._fetched(uri) if uri.startswith(WEB) else read_text(self._allowed_path(uri))
        return text if uri.endswith(PROSE) else _parsed(text, self.name_of(uri))

    def _fetched(self, uri: str) -> str:
        """Download one file of the document, and return its text."""
        sent = {key: expanded(value) for key, value in self.headers.items()}
        try:
            return httpx2.get(uri, headers=sent, timeout=self.timeout).raise_for_status().text
        except httpx2.HTTPError as error:
            cause = (
                error.response.status_code if isinstance(error, httpx2.HTTPStatusError) else error
            )
            raise ServerUnavailableError(
                f"{self.name_of(uri)} cannot be fetched: {cause}. Check it."
            ) from None

    def _allowed_path(self, uri: str) -> Path:
        """Return a file's path, or raise if the document may not refer to that file."""
        path, document = _path_of(uri).resolve(), _path_of(self.root)
        if path == document:
            return path
        if not path.is_relative_to(document.parent):
            raise FactoryError(
                f"{self.name_of(uri)} is outside the document's folder, and is not read. If you "
                "trust it, go to a folder that holds both, and give a file there with the one "
                f"line `$ref: PATH/TO/{document.name}` as the document."
            )
        hidden = any(part.startswith(".") for part in path.relative_to(document.parent).parts)
        if hidden or path.suffix.lower() not in ENDINGS:
            raise FactoryError(
                f"{self.name_of(uri)} is not read, since it is hidden or does not end in one of "
                f"{', '.join(ENDINGS)}. If it is part of the document, rename it."
            )
        return path
