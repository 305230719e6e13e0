"""Reads users' text files, and names them in messages.

The proxy imports this as it starts, so it must load no other library.
"""

import io
import json
from pathlib import Path

from reflex_factory.schemas.errors import FactoryError

NOT_UTF8 = "not UTF-8. Save the file as UTF-8, and not in a Windows code page"
MOST_TEXT_MB = 64


def shown(path: Path) -> str:
    """Return a path as the user would type it: relative, if it is under the working folder."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def encoding_of(start: bytes) -> str:
    """Return the codec for a file that starts so: UTF-8, or the UTF-16 that PowerShell writes."""
    return json.detect_encoding(start[:4])


def read_text(path: Path, most_mb: int = MOST_TEXT_MB) -> str:
    """Return a file's text with Unix line endings, or raise an error that names the cause."""
    try:
        with path.open("rb") as file:
            # Most files are small, and a read sets aside as much memory as it asks for.
            raw = file.read(io.DEFAULT_BUFFER_SIZE)
            if len(raw) == io.DEFAULT_BUFFER_SIZE:
                raw += file.read(most_mb << 20)
    except OSError as error:
        raise FactoryError(f"{shown(path)} cannot be read: {error.strerror}.") from error
    if len(raw) > most_mb << 20:
        raise FactoryError(f"{shown(path)} is larger than {most_mb} MB. Shorten or split it.")
    try:
        text = raw.decode(encoding_of(raw))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FactoryError(f"{shown(path)}:{line}: {NOT_UTF8}.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")
