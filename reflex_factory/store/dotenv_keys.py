"""Keys come from the environment, or from .env."""

import io
import os
from pathlib import Path

from dotenv.parser import parse_stream

from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.text import read_text, shown


def load_keys(folder: Path) -> None:
    """Reads .env. A variable that is already set wins."""
    path = folder / ".env"
    if not path.is_file():
        return
    found = {}
    for binding in parse_stream(io.StringIO(read_text(path))):
        if binding.error:
            raise FactoryError(
                f"{shown(path)}:{binding.original.line}: not understood. Write NAME=value."
            )
        if binding.key and binding.value is not None:
            found[binding.key] = binding.value
    for name, value in found.items():
        os.environ.setdefault(name, value)
