"""Makes one self-contained OpenAPI document out of one that is spread over files.

FastMCP follows only `$ref`s to a document's own components, and passes over the others in silence.
So schemas, which may be cyclic, are moved to `components.schemas`, and all else is written in
place. The `referencing` library finds each target.
"""

import re
from collections import deque
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, count
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote, unquote, urldefrag, urljoin

from referencing import Registry, Resource
from referencing.exceptions import PointerToNowhere, Unresolvable

from reflex_factory.envs.mcp.openapi_files import DocumentFiles
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.user_files import MOST_VALUES

COMPONENT = "#/components/schemas/"
METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
PATH_FIELDS = ("summary", "description", "servers", "parameters")
# What these hold is data, in which a $ref means nothing.
DATA = ("example", "examples", "default", "const")
SUBSCHEMAS = {
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else", "items", "prefixItems", "contains"),
    *("additionalProperties", "propertyNames", "unevaluatedItems", "unevaluatedProperties"),
}
NAMED_SUBSCHEMAS = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
MOST_HOPS = 50


@dataclass
class Bundle:
    """A self-contained document, with where its parts came from."""

    document: dict[str, Any] = field(default_factory=dict)
    # These tell of parts that could not be read, and that no tool's arguments need.
    notes: list[str] = field(default_factory=list)
    # This gives the file that each mapping of the document came from, by the mapping's id().
    files: dict[int, str] = field(default_factory=dict)


def _reference(node: Any) -> str | None:
    """Return a node's `$ref`, or None if it has none."""
    reference = node.get("$ref") if isinstance(node, dict) else None
    return reference if isinstance(reference, str) else None


class _Bundler:
    """Copies one document into a `Bundle`. Each `uri` is the file that a node is in."""

    def __init__(self, files: DocumentFiles) -> None:
        self.bundle, self._values = Bundle(), 0
        self._name_of = cache(files.name_of)
        retrieve = cache(lambda uri: Resource.opaque(files.read(uri)))
        self._resolver = Registry(retrieve=retrieve).resolver()  # type: ignore[call-arg]
        # This is true while the part being read decides the tools or their arguments.
        self._is_needed = True
        self._root, self._root_uri = self._followed(retrieve(files.root).contents, files.root)
        # None marks a name that is reserved for a schema that nothing has used yet.
        self._schemas: dict[str, Any] = {}
        # This gives each schema's name, by its address.
        self._names: dict[str, str] = {}
        self._waiting: deque[tuple[str, Any, str]] = deque()
        self._unread_responses: list[tuple[dict[str, Any], Any, str]] = []

    def _lookup(self, address: str) -> tuple[Any, str]:
        """Return what is at an address, and where. The way there may itself pass a `$ref`."""
        try:
            return self._resolver.lookup(address).contents, address
        except PointerToNowhere:
            parent, _, key = address.rpartition("/")
            if "#" not in parent:
                raise
            node, place = self._lookup(parent)
            if reference := _reference(node):
                place = urljoin(place, reference)
            if place == parent:
                raise
            return self._lookup(f"{place}/{key}" if "#" in place else f"{place}#/{key}")

    def _target(self, reference: str, uri: str) -> tuple[Any, str]:
        """Return what a `$ref` in the file at `uri` leads to, and the file that holds it."""
        try:
            contents, address = self._lookup(urljoin(uri, reference))
            return contents, urldefrag(address).url
        except (Unresolvable, ValueError, TypeError) as error:
            cause: BaseException | None = error
            while cause and not isinstance(cause, FactoryError):
                cause = cause.__cause__
            why = cause or "Nothing is at that place. Correct the $ref, or add what it names."
            self._fail(uri, f"the $ref {reference.partition('?')[0]} cannot be followed. {why}")
            return {}, uri

    def _fail(self, uri: str, problem: str) -> None:
        """Raise a problem if a tool needs the part that is being read, and otherwise note it."""
        message = f"{self._name_of(uri)}: {problem}"
        if self._is_needed:
            raise FactoryError(message) from None
        self.bundle.notes.append(message)

    def _followed(self, node: Any, uri: str) -> tuple[Any, str]:
        """Return the end of a chain of `$ref`s, with the keys beside them, and its file."""
        beside: dict[str, Any] = {}
        for _ in range(MOST_HOPS):
            if (reference := _reference(node)) is None:
                return (node | beside if isinstance(node, dict) else node), uri
            own = {key: value for key, value in node.items() if key != "$ref"}
            beside = self._anchored(own, uri) | beside
            node, uri = self._target(reference, uri)
        self._fail(uri, f"the $ref {reference} leads back to itself. Point it at a definition.")
        return {}, uri

    def _anchored(self, node: Any, uri: str) -> Any:
        """Return `node` with absolute `$ref`s, so that it can be merged into another file."""
        if isinstance(node, list):
            return [self._anchored(item, uri) for item in node]
        if not isinstance(node, dict):
            return node
        anchored = {key: self._anchored(value, uri) for key, value in node.items()}
        return anchored | {"$ref": urljoin(uri, ref)} if (ref := _reference(node)) else anchored

    def _mapping(self, node: Any, uri: str, what: str) -> tuple[dict[str, Any], str]:
        """Follow a node's `$ref`s, and return the mapping there with its file.

        Errors call it `what`.
        """
        found, uri = self._followed(node, uri)
        if not isinstance(found, dict | None):
            self._fail(uri, f"{what} must be a mapping of keys to values. Check its indentation.")
        return (found if isinstance(found, dict) else {}), uri

    def _from_file(self, mapping: dict[str, Any], uri: str) -> dict[str, Any]:
        """Record which file a mapping came from, and return the mapping."""
        self.bundle.files[id(mapping)] = self._name_of(uri)
        return mapping

    def _in_place(self, node: Any, uri: str) -> Any:
        """Return a part that is no schema, with its `$ref`s replaced by what they lead to."""
        self._values += 1
        if self._values > MOST_VALUES:
            raise RecursionError
        node, uri = self._followed(node, uri)
        if isinstance(node, list):
            return [self._in_place(item, uri) for item in node]
        if not isinstance(node, dict):
            return node
        return self._from_file({key: self._field(key, node[key], uri) for key in node}, uri)

    def _field(self, key: str, value: Any, uri: str) -> Any:
        """Return a field's bundled value. Its key tells whether it is data or a schema."""
        if key in DATA or key.startswith("x-"):
            return value
        return self._schema(value, uri) if key == "schema" else self._in_place(value, uri)

    def _schema(self, node: Any, uri: str) -> Any:
        """Return a schema whose `$ref`s all point to the bundle's own components."""
        if isinstance(node, list):
            return [self._schema(item, uri) for item in node]
        if isinstance(node, bool):
            # FastMCP refuses or loses a schema with one in it. These mean the same.
            return {} if node else {"not": {}}
        if not isinstance(node, dict):
            return node
        schema = {key: self._keyword(key, value, uri) for key, value in node.items()}
        return self._from_file(schema, uri)

    def _keyword(self, key: str, value: Any, uri: str) -> Any:
        """Return the bundled value of one keyword of a schema."""
        if key == "$ref" and isinstance(value, str):
            return self._component(value, uri)
        if key == "additionalProperties" and isinstance(value, bool):
            return value
        if key in SUBSCHEMAS:
            return self._schema(value, uri)
        if key in NAMED_SUBSCHEMAS:
            named, uri = self._mapping(value, uri, key)
            return {name: self._schema(part, uri) for name, part in named.items()}
        if key == "discriminator" and isinstance(value, dict) and value.get("mapping"):
            mapping, uri = self._mapping(value["mapping"], uri, "a discriminator's mapping")
            return value | {"mapping": {n: self._subtype(str(mapping[n]), uri) for n in mapping}}
        return self._field(key, value, uri)

    def _subtype(self, target: str, uri: str) -> str:
        """Return a discriminator's target. One that is not a `$ref` is a component's name."""
        return (
            self._component(target, uri) if re.search(r"[#/]|\.(json|ya?ml)$", target) else target
        )

    def _component(self, reference: str, uri: str) -> str:
        """Return the local `$ref` that stands for a schema, and have that schema moved there."""
        address = unquote(urljoin(uri, reference))
        if address not in self._names:
            stem = re.sub(r"\W", "_", PurePosixPath(address.replace("#", "/")).stem)
            numbered = (f"{stem}_{number}" for number in count(2))
            name = next(name for name in chain([stem], numbered) if name not in self._schemas)
            self._names[address], self._schemas[name] = name, None
        name = self._names[address]
        if self._schemas[name] is None:
            self._schemas[name] = {}
            self._waiting.append((name, *self._target(reference, uri)))
        return COMPONENT + name

    def _move_schemas(self) -> None:
        """Copy every schema that has been referred to into the bundle's components."""
        while self._waiting:
            name, schema, uri = self._waiting.popleft()
            # A chain of bare $refs that never reaches a definition is refused here.
            self._followed(schema, uri)
            self._schemas[name] = self._schema(schema, uri)

    def _path(self, path: str, item: Any, uri: str) -> dict[str, Any]:
        """Return a bundled path item.

        Its responses are put off, since errors in them are only noted.
        """
        item, uri = self._mapping(item, uri, f"the path {path}")
        bundled = {key: self._in_place(item[key], uri) for key in PATH_FIELDS if key in item}
        for key, value in item.items():
            if (method := key.lower()) in METHODS:
                operation, own_uri = self._mapping(value, uri, f"{method.upper()} {path}")
                kept = {
                    name: part
                    for name, part in operation.items()
                    if name not in ("responses", "callbacks")
                }
                bundled[method] = self._in_place(kept, own_uri)
                self._unread_responses.append(
                    (bundled[method], operation.get("responses"), own_uri)
                )
            elif key not in PATH_FIELDS and not key.startswith("x-"):
                self.bundle.notes.append(
                    f"{self._name_of(uri)}: {key} under {path} gives no tool, since it is none of "
                    f"{', '.join(METHODS)}. Check its spelling and indentation."
                )
        return self._from_file(bundled, uri)

    def _responses(self, node: Any, uri: str) -> dict[str, Any]:
        """Return an operation's bundled responses, each with the required description."""
        responses, uri = self._mapping(node, uri, "responses")
        found = {
            status: self._in_place(*self._mapping(response, uri, f"the response {status}"))
            for status, response in responses.items()
            if not status.startswith("x-")
        }
        for response in found.values():
            response.setdefault("description", "")
        return found

    def _declared_schemas(self) -> list[str]:
        """Reserve the names of the document's own schemas, by which discriminators know them."""
        components, uri = self._mapping(self._root.get("components"), self._root_uri, "components")
        schemas, _ = self._mapping(components.get("schemas"), uri, "components.schemas")
        names = [name for name in schemas if re.fullmatch(r"[\w.-]+", name)]
        for name in names:
            self._names[unquote(urljoin(self._root_uri, COMPONENT + name))] = name
            self._schemas[name] = None
        return names

    def run(self) -> Bundle:
        """Return the bundle. What tools need is read first, and only its errors are fatal."""
        root, uri = self._root, self._root_uri
        if not isinstance(root, dict) or not str(root.get("openapi")).startswith("3"):
            old = isinstance(root, dict) and "swagger" in root
            cure = "Convert it from Swagger 2." if old else "Give one, in JSON or YAML."
            raise FactoryError(f"{self._name_of(uri)} is no OpenAPI 3 document. {cure}")
        declared = self._declared_schemas()
        paths, paths_uri = self._mapping(root.get("paths"), uri, "paths")
        version = str(root["openapi"])
        self.bundle.document = self._from_file(
            {
                # YAML reads 3.0 as a number.
                "openapi": version + ".0" * (2 - version.count(".")),
                "info": {"title": "", "version": ""},
                "servers": self._in_place(root.get("servers") or [], uri),
                "paths": {
                    path: self._path(path, item, paths_uri)
                    for path, item in paths.items()
                    if not path.startswith("x-")
                },
                "components": {"schemas": self._schemas},
            },
            uri,
        )
        self._move_schemas()
        self._is_needed = False
        for operation, node, own_uri in self._unread_responses:
            operation["responses"] = self._responses(node, own_uri)
        for name in declared:
            self._component(COMPONENT + quote(name), uri)
        self._move_schemas()
        return self.bundle


def bundled(files: DocumentFiles) -> Bundle:
    """Return the document as one file. A broken `$ref` that a tool depends on is an error."""
    try:
        return _Bundler(files).run()
    except RecursionError:
        raise FactoryError(
            f"{files.name_of(files.root)} has no end, or over {MOST_VALUES:,} values, once its "
            "$refs are written out. Only a schema may refer to itself."
        ) from None
