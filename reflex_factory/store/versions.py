"""Every stored format carries its version, and is refused if that is newer than this release."""

from typing import Any

from reflex_factory.schemas.errors import NewerFormatError
from reflex_factory.schemas.records import FORMAT_VERSION


def check_version(where: str, version: Any) -> None:
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise NewerFormatError(
            f"{where} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade reflex-factory."
        )


def check_document(where: str, document: Any) -> None:
    if isinstance(document, dict):
        check_version(where, document.get("format_version"))
