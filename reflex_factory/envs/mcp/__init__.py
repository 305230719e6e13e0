"""This package runs a user's tools as an environment: MCP servers, web APIs and Python files."""
