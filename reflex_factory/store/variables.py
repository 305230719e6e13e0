"""Fills in environment variables that a setting names as ${NAME}."""

import os
import re

from reflex_factory.schemas.errors import FactoryError

VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


def expanded(text: str, who: str = "An MCP server") -> str:
    """Return the text with ${NAME} and ${NAME:-default} filled in. An error says `who` needs it."""

    def value(match: re.Match[str]) -> str:
        found = os.environ.get(match[1]) or match[2]
        if found is None:
            raise FactoryError(f"{who} needs {match[1]}, which is not set. Put it in .env.")
        return found

    return VARIABLE.sub(value, text)
