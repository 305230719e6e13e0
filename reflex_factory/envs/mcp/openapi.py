"""A web API with an OpenAPI 3 document, in the place of an MCP server. FastMCP makes its tools."""

import json
import logging
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

import httpx2
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from reflex_factory.envs.mcp.connection import text_of
from reflex_factory.envs.mcp.settings import Server, expanded
from reflex_factory.envs.results import structured
from reflex_factory.envs.safe_tools import ListedTool
from reflex_factory.schemas.errors import FactoryError, ServerUnavailableError
from reflex_factory.store.user_files import read_text

WEB = ("http://", "https://")
SAFE_METHODS = ("GET", "HEAD")


def read_document(place: str, headers: dict[str, str], timeout: float = 60) -> dict[str, Any]:
    # A query may hold a key.
    where = place.partition("?")[0]
    try:
        if place.startswith(WEB):
            sent = {key: expanded(value) for key, value in headers.items()}
            reply = httpx2.get(expanded(place), headers=sent, timeout=timeout)
            text = reply.raise_for_status().text
        else:
            text = read_text(Path(expanded(place)))
        # YAML has dates, and numbers as keys. JSON has neither.
        document = structured(text) or structured(
            json.dumps(YAML(typ="safe").load(text), default=str)
        )
    except httpx2.HTTPError as error:
        cause = error.response.status_code if isinstance(error, httpx2.HTTPStatusError) else error
        raise ServerUnavailableError(f"{where} cannot be fetched: {cause}. Check it.") from None
    except MarkedYAMLError as error:
        raise FactoryError(
            f"{where}:{error.problem_mark.line + 1} is no OpenAPI 3 document in JSON or YAML: "
            f"{error.problem}. Mend that line."
        ) from None
    except (YAMLError, RecursionError, TypeError, ValueError):
        document = None
    if not isinstance(document, dict) or not str(document.get("openapi")).startswith("3"):
        old = isinstance(document, dict) and "swagger" in document
        cure = "Convert it from Swagger 2." if old else "Give one, in JSON or YAML."
        raise FactoryError(f"{where} is no OpenAPI 3 document. {cure}")
    return document


def api_server(place: str, base: str | None, headers: dict[str, str]) -> Server:
    """Without `base`, the document's first server is taken."""
    on_web = place.startswith(WEB)
    document = read_document(place, headers if base is None or _same_host(place, base) else {})
    first: dict[str, Any] = next(iter(document.get("servers") or []), {})
    named = str(first.get("url", "/"))
    for name, variable in first.get("variables", {}).items():
        named = named.replace(f"{{{name}}}", str(variable.get("default")))
    url = base or (urljoin(place, named) if on_web else named)
    if not url.startswith(WEB):
        raise FactoryError(f"{place} names no server. Give the API's base URL after it.")
    if on_web and base is None and headers and not _same_host(place, url):
        raise FactoryError(
            f"The document sends calls to another host, {urlsplit(url).hostname}. To give it your "
            "headers, name its base URL after the document."
        )
    return Server(
        url=url, headers=headers, openapi=place if on_web else str(Path(place).absolute())
    )


def _same_host(one: str, other: str) -> bool:
    return urlsplit(one)[:2] == urlsplit(other)[:2]


class ApiConnection:
    def __init__(self, name: str, server: Server, timeout: float) -> None:
        self.name, self._server, self._timeout = name, server, timeout
        self._reads: set[str] = set()

    def _note_method(self, route: Any, component: Any) -> None:
        if route.method in SAFE_METHODS:
            self._reads.add(component.name)

    async def open(self) -> None:
        from fastmcp import FastMCP

        logging.getLogger("fastmcp").setLevel(logging.CRITICAL)
        server = self._server
        place, url = server.openapi or "", expanded(server.url or "")
        document = read_document(
            place, server.headers if _same_host(expanded(place), url) else {}, self._timeout
        )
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
