"""Puts the faults and the guard in front of a running MCP server."""
