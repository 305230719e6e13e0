"""Turns tool failures into verified training data. Only the names exported here are public."""

from reflex_factory.schemas.errors import ToolError

__all__ = ["ToolError"]
