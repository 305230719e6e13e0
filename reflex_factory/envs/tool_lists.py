"""Reads tool lists and server settings as people have them saved."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import json5

from reflex_factory.envs.mcp.client_files import client_file
from reflex_factory.envs.mcp.settings import Server
from reflex_factory.envs.safe_tools import ListedTool, listed_tool
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.entries import Entry, read_entries
from reflex_factory.store.text import read_text, shown

# Editors allow comments and trailing commas, in files that are small.
LARGEST_CLIENT_FILE = 1 << 20


@dataclass
class ToolFile:
    """What a file holds: saved tools in `groups`, one per server, and `servers` yet to be asked."""

    groups: list[list[ListedTool]] = field(default_factory=list)
    servers: dict[str, Server] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def _is_tool(value: Any) -> bool:
    function = value.get("function", value) if isinstance(value, dict) else None
    return isinstance(function, dict) and bool(function.get("name"))


def _entries(path: Path) -> list[Entry]:
    """Return a file's records. A small file that is not JSON is read again as JSON5."""
    entries = list(read_entries(path))
    if any(entry.problem for entry in entries) and path.stat().st_size < LARGEST_CLIENT_FILE:
        with suppress(ValueError, RecursionError, FactoryError):
            return [Entry(shown(path), json5.loads(read_text(path)))]
    return entries


def read_tool_file(path: Path) -> ToolFile:
    """Return the tools and the servers that a file lists, or raise if it has neither."""
    found, loose = ToolFile(), []
    for entry in _entries(path):
        record = entry.value if isinstance(entry.value, dict) else {}
        record = record["result"] if isinstance(record.get("result"), dict) else record
        tools = record.get("tools", record.get("functions"))
        if client := client_file(record, path):
            found.servers |= client.servers
            found.problems += client.problems
        elif isinstance(tools, list):
            server = str(record.get("name") or record.get("env_name") or path.name.split(".")[0])
            found.groups.append([listed_tool(server, tool) for tool in tools if _is_tool(tool)])
            found.problems += [
                f"{entry.where}: this is no tool with a name: {json.dumps(tool)[:60]}"
                for tool in tools
                if not _is_tool(tool)
            ]
        elif _is_tool(record):
            loose.append(listed_tool(path.name.split(".")[0], record))
        else:
            found.problems.append(
                f"{entry.where}: {entry.problem or 'neither a tool nor a list of them'}"
            )
    if loose:
        found.groups.append(loose)
    if not found.groups and not found.servers:
        raise FactoryError(
            f"{next(iter(found.problems), f'{shown(path)} holds no tool')}. Give a tools/list "
            "reply, OpenAI function definitions, servers with `tools`, or an mcpServers file."
        )
    return found
