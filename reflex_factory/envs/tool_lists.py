"""Reads tool lists and server settings as people have them saved."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from reflex_factory.envs.mcp.settings import Server
from reflex_factory.envs.safe_tools import ListedTool, listed_tool
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.entries import read_entries
from reflex_factory.store.user_files import explain, shown

# Where Claude, Cursor and VS Code keep their servers.
SERVER_KEYS = ("mcpServers", "servers")


@dataclass
class ToolFile:
    """`groups` has each server's tools. `servers` must be started to be asked."""

    groups: list[list[ListedTool]] = field(default_factory=list)
    servers: dict[str, Server] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def _server(where: str, name: str, entry: Any) -> Server:
    fields = dict(entry) if isinstance(entry, dict) else {}
    if fields.get("type") == "sse":
        raise FactoryError(
            f"{where}: {name} uses the old SSE transport. Give its streamable HTTP url."
        )
    fields["url"] = fields.get("url") or fields.get("serverUrl") or fields.get("httpUrl")
    try:
        return Server.model_validate(
            {key: fields[key] for key in Server.model_fields if fields.get(key)}
        )
    except ValidationError as error:
        # The value itself may be a key.
        problem = error.errors()[0] | {"input": {}}
        raise FactoryError(
            f"{where}: {explain(problem, Server).replace('the file', name)}"
        ) from None


def _is_tool(value: Any) -> bool:
    function = value.get("function", value) if isinstance(value, dict) else None
    return isinstance(function, dict) and bool(function.get("name"))


def read_tool_file(path: Path) -> ToolFile:
    found, loose = ToolFile(), []
    for entry in read_entries(path):
        record = entry.value if isinstance(entry.value, dict) else {}
        record = record["result"] if isinstance(record.get("result"), dict) else record
        settings = next(
            (record[key] for key in SERVER_KEYS if isinstance(record.get(key), dict)), None
        )
        tools = record.get("tools", record.get("functions"))
        if settings is not None:
            found.servers |= {
                re.sub(r"[^\w-]+", "_", name): _server(shown(path), name, each)
                for name, each in settings.items()
                if not (isinstance(each, dict) and each.get("disabled"))
            }
        elif isinstance(tools, list):
            server = str(record.get("name") or record.get("env_name") or path.name.split(".")[0])
            found.groups.append([listed_tool(server, each) for each in tools if _is_tool(each)])
            found.problems += [
                f"{entry.where}: this is no tool with a name: {json.dumps(each)[:60]}"
                for each in tools
                if not _is_tool(each)
            ]
        elif _is_tool(record):
            loose.append(listed_tool(path.name.split(".")[0], record))
        else:
            found.problems.append(
                f"{entry.where}: {entry.problem or 'neither a tool nor a list of them'}"
            )
    found.groups += [loose] if loose else []
    if not found.groups and not found.servers:
        raise FactoryError(
            f"{next(iter(found.problems), f'{shown(path)} holds no tool')}. Give a tools/list "
            "reply, OpenAI function definitions, servers with `tools`, or an mcpServers file."
        )
    return found
