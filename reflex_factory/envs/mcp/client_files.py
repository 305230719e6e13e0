"""Reads the MCP servers in a settings file of Claude, Cursor or VS Code."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from reflex_factory.envs.mcp.settings import Server
from reflex_factory.schemas.placeholders import filled
from reflex_factory.store.text import shown
from reflex_factory.store.user_files import explain

SERVER_KEYS = ("mcpServers", "servers")
EDITOR_VARIABLE = re.compile(
    r"\$\{(workspaceFolder(?:Basename)?|workspaceRoot|userHome|pathSeparator|/|input:[^}]+)\}"
)
OTHER_SPELLINGS = {"serverUrl": "url", "httpUrl": "url", "envFile": "env_file"}
CLIENT_FIELDS = ("command", "args", "env", "env_file", "cwd", "url", "headers")


@dataclass
class ClientFile:
    """The servers of a settings file, and what is wrong with each entry that was skipped."""

    servers: dict[str, Server] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def _input_variable(name: str, inputs: Any) -> str:
    """Return the ${VARIABLE} that replaces a value for which the editor would prompt."""
    known = inputs if isinstance(inputs, list) else []
    asked = next((item for item in known if isinstance(item, dict) and item.get("id") == name), {})
    default = "" if asked.get("password") else str(asked.get("default", ""))
    variable = re.sub(r"\W+", "_", name, flags=re.ASCII).upper()
    return f"${{{variable}:-{default}}}" if default and "}" not in default else f"${{{variable}}}"


def _server(entry: Any, project: Path, inputs: Any) -> Server:
    """Return the server of one entry, with the editor's own variables filled in."""
    places = {
        "workspaceFolder": str(project),
        "workspaceRoot": str(project),
        "workspaceFolderBasename": project.name,
        "userHome": str(Path.home()),
        "pathSeparator": "/",
        "/": "/",
    }
    given = entry if isinstance(entry, dict) else {}
    fields = {OTHER_SPELLINGS.get(key, key): value for key, value in given.items() if value}
    fields = filled(
        {key: fields[key] for key in CLIENT_FIELDS if key in fields},
        EDITOR_VARIABLE,
        lambda name: places.get(name) or _input_variable(name.removeprefix("input:"), inputs),
    )
    for key in fields.keys() & {"cwd", "env_file"}:
        if isinstance(fields[key], str) and not fields[key].startswith("$"):
            fields[key] = str(project / Path(fields[key]).expanduser())
    if isinstance(fields.get("env"), dict):
        fields["env"] = {
            name: str(value).lower() if isinstance(value, bool) else value
            for name, value in fields["env"].items()
            if value is not None
        }
    transport = given.get("type") or given.get("transport")
    sse = transport == "sse" or (not transport and is_sse_address(str(fields.get("url"))))
    return Server.model_validate(fields | {"sse": sse})


def is_sse_address(url: str) -> bool:
    return url.partition("?")[0].rstrip("/").endswith("/sse")


def client_file(document: dict[str, Any], path: Path) -> ClientFile | None:
    """Return the servers in a document, or None if it has no section for them.

    A bad entry is reported and skipped, so that it does not cost the others.
    """
    # VS Code's settings.json has them one level down.
    section = document["mcp"] if isinstance(document.get("mcp"), dict) else document
    entries = next(
        (section[key] for key in SERVER_KEYS if isinstance(section.get(key), dict)), None
    )
    if entries is None:
        return None
    folder, found = path.absolute().parent, ClientFile()
    project = folder.parent if folder.name in (".vscode", ".cursor") else folder
    for name, entry in entries.items():
        if isinstance(entry, dict) and entry.get("disabled"):
            continue
        try:
            found.servers[re.sub(r"[^\w-]+", "_", name)] = _server(
                entry, project, section.get("inputs")
            )
        except ValidationError as error:
            # The value itself may be a key.
            cause = explain(error.errors()[0] | {"input": {}}, Server).removeprefix("the file ")
            found.problems.append(f"{shown(path)}: {name}: {cause.rstrip('.')}")
    return found
