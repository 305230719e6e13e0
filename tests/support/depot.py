"""An MCP server whose source a test edits between two runs."""

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("depot", log_level="CRITICAL")
READS = ToolAnnotations(read_only_hint=True)


@server.tool(annotations=READS, structured_output=False)
def count(part: str) -> str:
    """Count a part."""
    return str({"units": 30 + len(part)}).replace("'", '"')


@server.tool(annotations=READS, structured_output=False)
def locate(item: str) -> str:
    """Find an item's shelf."""
    return f"On shelf {'north' if len(item) % 2 else 'south'}"


if __name__ == "__main__":
    server.run()
