"""An MCP server over a SQLite file, and over the folder around it."""

import json
import sqlite3
import sys
import time
import uuid
import zipfile
from pathlib import Path

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

FILE = "ledger.data"


def ledger_server(folder):
    server = MCPServer("ledger", log_level="CRITICAL")

    def run(sql, *values):
        # Never closed, so that writes stay in the -wal.
        opened.append(sqlite3.connect(folder / FILE, isolation_level=None))
        try:
            return opened[-1].execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise ToolError(str(error)) from error

    opened = []

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def read(sql: str) -> str:
        """Run a SELECT."""
        return json.dumps(run(sql))

    @server.tool()
    def write(sql: str) -> str:
        """Run a statement that changes the database."""
        run(sql)
        return "Done"

    @server.tool()
    def attach(name: str) -> str:
        """Record an attachment."""
        key = str(uuid.uuid4())
        run("INSERT INTO attachments VALUES (?, ?, datetime('now'))", key, str(folder / name))
        return key

    @server.tool()
    def save(name: str, text: str) -> str:
        """Store a text as a binary file, or in a zip. A * in the name is the time."""
        path = folder / name.replace("*", str(time.time_ns()))
        if path.suffix == ".zip":
            with zipfile.ZipFile(path, "w") as archive:
                archive.writestr("text", text)
        else:
            path.write_bytes(b"\0" + text.encode())
        return "Saved"

    return server


if __name__ == "__main__":
    ledger_server(Path(sys.argv[1])).run()
