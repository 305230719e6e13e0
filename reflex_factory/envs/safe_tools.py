"""Gives tools the names and schemas that every model provider accepts."""

import re
import warnings
from collections import Counter
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from reflex_factory.schemas.messages import ToolSpec
from reflex_factory.store.hashing import digest

LONGEST_NAME = 64
DEEPEST = 40
MOST_PARTS = 5000
TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
DROPPED = {"$schema", "$id", "$comment", "$defs", "definitions", "$ref"}
BRANCHES = ("allOf", "anyOf", "oneOf")
SCHEMA_MAPS = {"properties", "patternProperties"}
SCHEMAS = {*BRANCHES, "items", "prefixItems", "additionalProperties", "not", "if", "then", "else"}


@dataclass(frozen=True)
class ListedTool:
    """A tool as its server lists it."""

    server: str
    name: str
    description: str
    schema: Any
    read_only: bool = False


@dataclass(frozen=True)
class SafeTool:
    """A listed tool, with the name and the schema under which a model sees it."""

    listed: ListedTool
    spec: ToolSpec
    # These tell where the safe schema is less exact than the server's.
    notes: list[str]


def listed_tool(server: str, definition: dict[str, Any]) -> ListedTool:
    """Return a tool from its definition in MCP's form, OpenAI's or Anthropic's."""
    tool = definition["function"] if isinstance(definition.get("function"), dict) else definition
    schema = tool.get("inputSchema") or tool.get("input_schema") or tool.get("parameters")
    hints = tool.get("annotations")
    read_only = isinstance(hints, dict) and hints.get("readOnlyHint") is True
    return ListedTool(
        server, str(tool["name"]), str(tool.get("description") or ""), schema, read_only
    )


def _compiles(pattern: Any) -> bool:
    """Return whether Python reads a pattern as JavaScript would, as far as compiling it shows."""
    try:
        with warnings.catch_warnings(action="error"):
            re.compile(pattern)
    except (re.error, TypeError, OverflowError, RecursionError, Warning):
        return False
    return "[^]" not in pattern


@dataclass
class _Rewriter:
    """Inlines the references of one schema, and notes what it had to loosen."""

    root: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    parts: int = 0

    def _target(self, reference: str) -> Any:
        """Return the part of the schema that a `$ref` points to, or None if there is none."""
        node: Any = self.root if reference.startswith("#") else None
        try:
            for step in unquote(reference).split("/")[1:]:
                key = step.replace("~1", "/").replace("~0", "~")
                node = node[int(key) if isinstance(node, list) else key]
        except (KeyError, IndexError, TypeError, ValueError):
            return None
        return node

    def rewrite(self, node: Any, within: tuple[str, ...] = (), depth: int = 0) -> Any:
        """Return a part of the schema with no references. `within` holds those being inlined."""
        if isinstance(node, list):
            return [self.rewrite(part, within, depth + 1) for part in node]
        if not isinstance(node, dict):
            return node if isinstance(node, bool) else {}
        self.parts += 1
        if depth > DEEPEST or self.parts > MOST_PARTS:
            self.notes.append("too large to inline; its deepest parts accept any value")
            return {}
        schema: dict[str, Any] = {}
        if isinstance(reference := node.get("$ref"), str):
            target = self._target(reference)
            if reference in within or not isinstance(target, dict):
                cause = "refers to itself" if reference in within else "is not in the schema"
                self.notes.append(f"{reference} {cause}; any value is accepted there")
            else:
                schema = self.rewrite(target, (*within, reference), depth + 1)
        for key, value in node.items():
            if key in SCHEMA_MAPS:
                named = value.items() if isinstance(value, dict) else []
                schema[key] = {name: self.rewrite(part, within, depth + 1) for name, part in named}
            elif key not in DROPPED:
                schema[key] = self.rewrite(value, within, depth + 1) if key in SCHEMAS else value
        return self._modern(schema)

    def _modern(self, schema: dict[str, Any]) -> dict[str, Any]:
        """Return the schema in draft 2020-12, without types and patterns that cannot be checked."""
        declared = schema.get("type", [])
        types = declared if isinstance(declared, list) else [declared]
        if any(type_name not in TYPES for type_name in types):
            self.notes.append(f"the type {declared} is not JSON Schema's, and is left out")
            del schema["type"]
        if "pattern" in schema and not _compiles(schema["pattern"]):
            self.notes.append(f"the pattern {schema.pop('pattern')} is left to the server to check")
        if not all(map(_compiles, schema.get("patternProperties", {}))):
            self.notes.append("its patternProperties are left to the server to check")
            del schema["patternProperties"]
            schema["additionalProperties"] = True
        if isinstance(schema.get("items"), list):
            schema["prefixItems"] = schema.pop("items")
        if schema.get("type") == "array":
            schema.setdefault("items", {})
        if not isinstance(schema.get("required", []), list):
            del schema["required"]
        for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
            flagged = isinstance(schema.get(exclusive), bool) and schema.pop(exclusive)
            if flagged and bound in schema:
                schema[exclusive] = schema.pop(bound)
        return schema


def safe_schema(schema: Any) -> tuple[dict[str, Any], list[str]]:
    """Return a schema as one plain object with no references, and notes on what that lost."""
    root = schema if isinstance(schema, dict) else {}
    rewriter = _Rewriter(root)
    safe = rewriter.rewrite(root, ("#",))
    properties = safe.get("properties", {})
    for key in BRANCHES:
        for branch in safe.pop(key, []):
            rewriter.notes.append(
                f"the {key} at its top is merged, and left to the server to check"
            )
            if isinstance(branch, dict):
                properties = branch.get("properties", {}) | properties
    return safe | {"type": "object", "properties": properties}, list(dict.fromkeys(rewriter.notes))


def _plain_name(name: str) -> str:
    """Return a name with only the characters, and at most the length, that providers accept."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", name)
    plain = plain if re.match(r"[A-Za-z_]", plain) else f"_{plain}"
    if len(plain) > LONGEST_NAME or not re.search(r"[A-Za-z0-9]", plain):
        return f"{plain[: LONGEST_NAME - 9]}_{digest(name)[:8]}"
    return plain


def safe_tools(tools: list[ListedTool]) -> list[SafeTool]:
    """Return tools that a model sees together, with unique safe names and plain schemas.

    A name that is already safe and unique stays as it is.
    """
    servers = Counter(name for _, name in {(tool.server, tool.name) for tool in tools})
    wanted = [
        f"{tool.server}_{tool.name}" if servers[tool.name] > 1 else tool.name for tool in tools
    ]
    reserved = {name for name in wanted if _plain_name(name) == name}
    taken: set[str] = set()
    safe = []
    for tool, name in zip(tools, wanted, strict=True):
        alias, number = _plain_name(name), 1
        while alias in taken or (alias in reserved and alias != name):
            number += 1
            alias = _plain_name(f"{name}_{number}")
        taken.add(alias)
        schema, notes = safe_schema(tool.schema)
        spec = ToolSpec(name=alias, description=tool.description, parameters=schema)
        safe.append(SafeTool(tool, spec, notes))
    return safe
