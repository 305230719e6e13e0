"""Defines the `mcp` section of an env.yaml."""

from functools import cached_property
from io import StringIO
from pathlib import Path
from typing import Self

from dotenv import dotenv_values
from pydantic import ConfigDict, Field, model_validator

from reflex_factory.envs.sandbox import jail
from reflex_factory.schemas.messages import PlannedCall, Record
from reflex_factory.store.known_keys import Variables, dotenv_variables, known_keys
from reflex_factory.store.secrets import secret_values
from reflex_factory.store.text import read_text
from reflex_factory.store.variables import VARIABLE, expanded

SCRIPTS = (".py", ".js", ".mjs", ".ts")
FOLDER = "{folder}"
# This is the reset command of servers that hold everything in memory.
NOTHING_TO_RESET = ["true"]
CONTAINED_HINT = (
    "It runs contained: it has no network, and can write only to its copy of --folder. If it needs "
    "more, add it with --uncontained (mcp.uncontained in env.yaml), and name the writes that may "
    "run for real with --allow-writes."
)


class Server(Record):
    """How to reach one server: by a command, by a URL, or as a file of Python functions."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}
    env_file: str | None = None
    cwd: str | None = None
    url: str | None = None
    headers: dict[str, str] = {}
    sse: bool = False
    oauth: bool = False
    # This is an OpenAPI document's path or URL. `url` is then the API's base, and no MCP server.
    openapi: str | None = None
    # These are a file of functions, and the function that the user named to restore their data.
    python: str | None = None
    reset_hook: str | None = None

    @model_validator(mode="after")
    def _check_one_transport(self) -> Self:
        if sum(map(bool, (self.command, self.url, self.python))) != 1:
            raise ValueError("needs either a command or a url, or else a python file.")
        if (self.sse or self.oauth or self.openapi) and not self.url:
            raise ValueError("needs a url for sse, oauth or openapi.")
        return self

    @property
    def texts(self) -> list[str]:
        """Return the URLs, arguments and values in which a ${VARIABLE} or {folder} may stand."""
        addresses = [self.url or "", self.openapi or ""]
        return [*addresses, *self.args, *self.env.values(), *self.headers.values()]

    @property
    def file_variables(self) -> dict[str, str]:
        """Return the variables that its `env_file` sets."""
        if not self.env_file:
            return {}
        text = read_text(Path(expanded(self.env_file)))
        return {name: value or "" for name, value in dotenv_values(stream=StringIO(text)).items()}

    @property
    def uses_folder(self) -> bool:
        """Return whether the server works in the copy of the environment's folder."""
        if self.python:
            return self.cwd == FOLDER
        return self.command is not None and any(FOLDER in text for text in self.texts)


class McpSettings(Record):
    """An environment's servers, how they are reset, and which of their tools may be called."""

    servers: dict[str, Server] = Field(min_length=1)
    folder: str | None = None
    reset: list[str] = []
    keep_running: bool = False
    uncontained: bool = False
    only: list[str] = []
    # These tools failed every call of `env explore` while contained. Agents do not see them.
    left_out: list[str] = []
    allow_writes: list[str] = []
    checks: list[PlannedCall] = []
    timeout: float = Field(default=60, gt=0)

    @model_validator(mode="after")
    def _check_folder(self) -> Self:
        if any(server.uses_folder for server in self.servers.values()) != bool(self.folder):
            raise ValueError(
                f"needs both a folder and {FOLDER} in a server's args or env, or neither."
            )
        return self

    @property
    def has_reset_script(self) -> bool:
        return self.reset not in ([], NOTHING_TO_RESET)

    def isolates(self, server: str) -> bool:
        """Return whether a reset restores the server's data. Its tools may still reach further."""
        found = self.servers[server]
        return bool(self.reset or found.reset_hook) or found.uses_folder

    def why_uncontained(self, server: str) -> str | None:
        """Return why the server runs with the user's permissions, or None if it is contained."""
        if self.servers[server].url:
            return "it is reached by a URL"
        if self.has_reset_script:
            return "a reset script restores its data, which is therefore no copy"
        if self.uncontained:
            return "you asked for that"
        if not self.isolates(server):
            return "it has neither --folder nor --reset true"
        return jail.why_nothing_is_contained()

    def contains(self, server: str) -> bool:
        """Return whether the server runs in the sandbox."""
        return self.why_uncontained(server) is None

    @cached_property
    def _file_secrets(self) -> dict[str, str]:
        """Return the keys in the servers' `env_file`s, each with the name of its variable."""
        loaded = (server.file_variables for server in self.servers.values())
        return {
            key: name
            for variables in loaded
            for key, name in secret_values(*variables, among=variables).items()
        }

    @cached_property
    def _dotenv_beside(self) -> Variables:
        """Return what a server can load by itself, from a .env by its script or where it runs."""
        folders = {Path.cwd()}
        for server in self.servers.values():
            scripts = [
                text for text in (server.python or "", *server.args) if text.endswith(SCRIPTS)
            ]
            folders |= {Path(server.cwd or "."), *(Path(script).parent for script in scripts)}
        return tuple(found for folder in sorted(folders) for found in dotenv_variables(folder))

    def scrubbed(self, text: str) -> str:
        """Return the text with every key that a server could know replaced by its ${VARIABLE}."""
        texts = [
            setting for server in self.servers.values() for setting in server.texts
        ] + self.reset
        names = {match[1] for setting in texts for match in VARIABLE.finditer(setting)}
        named = {value: name for value, name in secret_values(*names).items() if name in names}
        for value, name in (named | self._file_secrets).items():
            text = text.replace(value, f"${{{name}}}")
        return known_keys(self._dotenv_beside).hidden(text)
