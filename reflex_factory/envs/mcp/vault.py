"""Takes keys out of a server's settings, and leaves ${VARIABLES} in their place."""

import re

from reflex_factory.envs.mcp.settings import FOLDER, Server
from reflex_factory.store.secrets import PLAINLY_A_KEY, SECRET_SETTING, SECRET_WORDS
from reflex_factory.store.variables import VARIABLE

SECRET_FLAG = re.compile(rf"--?[\w-]*({SECRET_SETTING.pattern})[\w-]*", re.IGNORECASE)
SECRET_URL = re.compile(r"\w+://(?:[^/\s]*@|\S*\?|\S*/[\w-]{24,})")


class Vault:
    """Collects the values that may be keys, by the names of the variables that replace them.

    Any header or environment value may be a key. An argument is one only if it looks like one.
    """

    def __init__(self) -> None:
        self.values: dict[str, str] = {}

    def _hidden(self, value: str, *words: str) -> str:
        """Keep a value under a variable that is named after `words`, and return its ${VARIABLE}."""
        if not value or VARIABLE.search(value) or FOLDER in value:
            return value
        name = re.sub(r"[^A-Z0-9]+", "_", "_".join(words).upper()).strip("_")
        name = name if name[:1].isalpha() else f"MCP_{name}"
        while self.values.setdefault(name, value) != value:
            name += "_2"
        return f"${{{name}}}"

    def argument(self, owner: str, value: str, before: str = "") -> str:
        """Return an argument with any key replaced. `before` is the argument that precedes it."""
        flag, equals, rest = value.partition("=")
        if equals and SECRET_FLAG.fullmatch(flag):
            return f"{flag}={self._hidden(rest, owner, flag)}"
        if SECRET_FLAG.fullmatch(before) and not value.startswith("-"):
            return self._hidden(value, owner, before)
        if SECRET_URL.search(value):
            return self._hidden(value, owner, "url")
        if re.search(rf"(?i)\b(bearer|basic) \S|({SECRET_WORDS}|key)\w*[=:]", value):
            return self._hidden(value, owner, "credential")
        return self._hidden(value, owner, "key") if PLAINLY_A_KEY.search(value) else value

    def arguments(self, owner: str, values: list[str]) -> list[str]:
        """Return a command's arguments with each key replaced by a ${VARIABLE}."""
        return [
            self.argument(owner, value, before)
            for before, value in zip(["", *values], values, strict=False)
        ]

    def server(self, name: str, server: Server) -> Server:
        """Return a server's settings with variables in the place of its keys."""
        changes = {
            "args": self.arguments(name, server.args),
            "url": server.url and self.argument(name, server.url),
            "openapi": server.openapi and self.argument(f"{name} openapi", server.openapi),
            "env": {key: self._hidden(value, name, key) for key, value in server.env.items()},
            "headers": {
                key: self._hidden(value, name, key) for key, value in server.headers.items()
            },
        }
        return server.model_copy(update=changes)
