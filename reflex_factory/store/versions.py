"""Refuses stored data whose format version is newer than this release can read."""

from typing import Any

from reflex_factory.schemas.errors import NewerFormatError
from reflex_factory.schemas.records import FORMAT_VERSION


def check_version(where: str, version: Any) -> None:
    """Raise if a format version is newer than this release's. `where` names the file."""
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise NewerFormatError(
            f"{where} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade reflex-factory."
        )


def check_document(where: str, document: Any) -> None:
    """Raise if a JSON document's `format_version` is newer than this release's."""
    if isinstance(document, dict):
        check_version(where, document.get("format_version"))
