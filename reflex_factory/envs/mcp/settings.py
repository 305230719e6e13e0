"""The `mcp` section of an env.yaml."""

import os
import re
import sys
from pathlib import Path
from typing import Self

from pydantic import ConfigDict, Field, model_validator

from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import PlannedCall, Record
from reflex_factory.store.secrets import secret_values

FOLDER = "{folder}"
SUPERVISOR = [sys.executable, "-I", "-S", str(Path(__file__).with_name("supervisor.py"))]
VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


def expanded(text: str) -> str:
    """Fills in ${NAME} and ${NAME:-default}."""

    def value(match: re.Match[str]) -> str:
        found = os.environ.get(match[1]) or match[2]
        if found is None:
            raise FactoryError(f"An MCP server needs {match[1]}, which is not set. Put it in .env.")
        return found

    return VARIABLE.sub(value, text)


class Server(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}
    url: str | None = None
    headers: dict[str, str] = {}

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("needs either a command or a url.")
        return self

    @property
    def texts(self) -> list[str]:
        return [self.url or "", *self.args, *self.env.values(), *self.headers.values()]

    @property
    def uses_folder(self) -> bool:
        return self.command is not None and any(FOLDER in text for text in self.texts)


class McpSettings(Record):
    servers: dict[str, Server] = Field(min_length=1)
    folder: str | None = None
    reset: list[str] = []
    keep_running: bool = False
    only: list[str] = []
    allow_writes: list[str] = []
    checks: list[PlannedCall] = []
    timeout: float = Field(default=60, gt=0)

    @model_validator(mode="after")
    def _has_folder(self) -> Self:
        if any(server.uses_folder for server in self.servers.values()) != bool(self.folder):
            raise ValueError(
                f"needs both a folder and {FOLDER} in a server's args or env, or neither."
            )
        return self

    def isolates(self, server: str) -> bool:
        return bool(self.reset) or self.servers[server].uses_folder

    def scrubbed(self, text: str) -> str:
        texts = [each for server in self.servers.values() for each in server.texts] + self.reset
        names = {match[1] for each in texts for match in VARIABLE.finditer(each)}
        for value, name in secret_values(*names).items():
            if name in names:
                text = text.replace(value, f"${{{name}}}")
        return text
