"""Puts a web API with an OpenAPI 3 document in the place of an MCP server, using FastMCP."""

import logging
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

import httpx2
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from reflex_factory.envs.mcp.connection import text_of
from reflex_factory.envs.mcp.openapi_bundle import METHODS, Bundle, bundled
from reflex_factory.envs.mcp.openapi_files import WEB, DocumentFiles, same_host
from reflex_factory.envs.mcp.settings import Server
from reflex_factory.envs.safe_tools import ListedTool
from reflex_factory.schemas.errors import FactoryError, ServerUnavailableError
from reflex_factory.store.user_files import explain
from reflex_factory.store.variables import expanded

__all__ = ["WEB", "ApiConnection", "api_server"]

SAFE_METHODS = ("GET", "HEAD")
PROBLEMS_SHOWN = 5


def _located(problem: ErrorDetails, bundle: Bundle) -> tuple[str, tuple[str | int, ...]]:
    """Return a problem's file, and its keys without the names of pydantic's union members."""
    node: Any = bundle.document
    file, keys = bundle.files[id(node)], []
    for key in problem["loc"]:
        if key in (range(len(node)) if isinstance(node, list) else ()) or (
            isinstance(node, dict) and key in node
        ):
            node = node[key]
            file = bundle.files.get(id(node), file) if isinstance(node, dict) else file
            keys.append(key)
    return file, (*keys, problem["loc"][-1]) if problem["type"] == "missing" else tuple(keys)


def _explained(error: ValidationError, bundle: Bundle) -> str:
    """Return a line for each mistake. Pydantic also reports each form that a part is not."""
    places: dict[tuple[str | int, ...], str] = {}
    for problem in error.errors():
        file, keys = _located(problem, bundle)
        if keys[-1:] != ("$ref",) or problem["type"] != "missing":
            named: Any = {**problem, "loc": keys}
            places.setdefault(keys, f"{file}: {explain(named, dict)}")
    enclosing = {keys[:length] for keys in places for length in range(len(keys))}
    lines = [line for keys, line in places.items() if keys not in enclosing]
    if len(lines) > PROBLEMS_SHOWN:
        lines[PROBLEMS_SHOWN:] = [f"There are {len(lines) - PROBLEMS_SHOWN} more."]
    return "\n".join([*lines, f"Correct that, so that it is OpenAPI {bundle.document['openapi']}."])


def _checked(files: DocumentFiles) -> Bundle:
    """Return the document as one file, or raise what is wrong with it."""
    from openapi_pydantic.v3 import v3_0, v3_1

    bundle = bundled(files)
    form = v3_0.OpenAPI if bundle.document["openapi"].startswith("3.0") else v3_1.OpenAPI
    try:
        form.model_validate(bundle.document)
    except ValidationError as error:
        raise FactoryError(_explained(error, bundle)) from None
    if not any(method in item for item in bundle.document["paths"].values() for method in METHODS):
        empty = f"{files.name_of(files.root)} has no operations. Add one under `paths`."
        raise FactoryError("\n".join([*bundle.notes, empty]))
    return bundle


def api_server(place: str, base: str | None, headers: dict[str, str]) -> Server:
    """Check the document at `place`, and return the settings of its API.

    Calls go to `base` or, without it, to the document's first server.
    """
    on_web = place.startswith(WEB)
    bundle = _checked(DocumentFiles(place, headers if not base or same_host(place, base) else {}))
    for note in dict.fromkeys(bundle.notes):
        print(f"Skipped {note}", file=sys.stderr)
    document = bundle.document
    first: dict[str, Any] = next(iter(document.get("servers") or []), {})
    named = str(first.get("url", "/"))
    for name, variable in (first.get("variables") or {}).items():
        named = named.replace(f"{{{name}}}", str(variable.get("default")))
    url = base or (urljoin(place, named) if on_web else named)
    if not url.startswith(WEB):
        raise FactoryError(f"{place} names no server. Give the API's base URL after it.")
    if on_web and base is None and headers and not same_host(place, url):
        raise FactoryError(
            f"The document sends calls to another host, {urlsplit(url).hostname}. To give it your "
            "headers, name its base URL after the document."
        )
    return Server(
        url=url, headers=headers, openapi=place if on_web else str(Path(place).absolute())
    )


class ApiConnection:
    """A `ToolServer` whose tools are the operations of a web API."""

    def __init__(self, name: str, server: Server, timeout: float) -> None:
        self.name, self._server, self._timeout = name, server, timeout
        self._reads: set[str] = set()

    def _note_method(self, route: Any, component: Any) -> None:
        """Remember that an operation only reads, if its HTTP method says so."""
        if route.method in SAFE_METHODS:
            self._reads.add(component.name)

    async def open(self) -> None:
        """Read the document, and have FastMCP make a tool for each of its operations."""
        from fastmcp import FastMCP

        logging.getLogger("fastmcp").setLevel(logging.CRITICAL)
        server = self._server
        place, url = server.openapi or "", expanded(server.url or "")
        for_document = server.headers if same_host(expanded(place), url) else {}
        document = _checked(DocumentFiles(place, for_document, self._timeout)).document
        headers = {key: expanded(value) for key, value in server.headers.items()}
        self._http = httpx2.AsyncClient(base_url=url, headers=headers, timeout=self._timeout)
        try:
            api = FastMCP.from_openapi(
                document, self._http, mcp_component_fn=self._note_method, validate_output=False
            )
            self._tools = {tool.name: tool for tool in await api.list_tools()}
        except ValueError as error:
            cause = " ".join(str(error).split())[:300]
            raise FactoryError(f"The document of {self.name} is not valid: {cause}") from None

    async def close(self) -> None:
        await self._http.aclose()

    async def list_tools(self) -> list[ListedTool]:
        return [
            ListedTool(
                self.name, name, tool.description or "", tool.parameters, name in self._reads
            )
            for name, tool in self._tools.items()
        ]

    async def call(self, tool: str, arguments: dict[str, Any]) -> tuple[str, bool]:
        """Return the reply and whether it is an error, or raise if the API is down or refuses the
        key.
        """
        try:
            return text_of(await self._tools[tool].run(arguments)), False
        except httpx2.RequestError as error:
            raise ServerUnavailableError(
                f"The server {self.name} does not answer a call to {tool}: "
                f"{str(error) or type(error).__name__}. Check its url, and mcp.timeout."
            ) from error
        except Exception as error:  # FastMCP's own, for arguments, and httpx2's, for a status.
            if isinstance(error, httpx2.HTTPStatusError) and error.response.status_code == 401:
                raise ServerUnavailableError(
                    f"The server {self.name} refused us with HTTP 401. Check its headers, and "
                    "their keys in .env."
                ) from error
            return str(error), True
