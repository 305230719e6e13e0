"""Environments that are live MCP servers."""
