"""An MCP server with structured results, which keeps its stock in memory."""

from collections import defaultdict

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations
from pydantic import BaseModel

server = MCPServer("shop", log_level="CRITICAL")
units = defaultdict(lambda: 100)


class Stock(BaseModel):
    item: str
    units: int


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def stock(item: str) -> Stock:
    """Count an item."""
    return Stock(item=item, units=units[item])


@server.tool()
def buy(item: str, email: str) -> str:
    """Buy one."""
    units[item] -= 1
    return f"Receipt sent to {email}"


if __name__ == "__main__":
    server.run()
