"""Keeps up with the tools of the server behind the proxy."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from reflex_factory.envs.safe_tools import safe_schema
from reflex_factory.protect.calls import Json
from reflex_factory.protect.decisions import LOG
from reflex_factory.protect.proxy.exchange import Exchange
from reflex_factory.protect.tools import Catalog, Declarations, Tool
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import ToolSpec
from reflex_factory.schemas.trait_rules import check_traits
from reflex_factory.schemas.traits import TRAITS_KEY, ToolTraits

MOST_PAGES = 100
LISTING_SECONDS = 5
# A client that calls a tool which does not exist must not cause a listing each time.
RELISTING_SECONDS = 5
# A server with no sessions tells only its subscribers that its tools have changed.
STALE_SECONDS = 60


def _declared_traits(definition: Json) -> ToolTraits | None:
    """Return the traits in a tool's `_meta`, or None if it declares none."""
    meta = definition.get("_meta")
    if not isinstance(meta, dict) or TRAITS_KEY not in meta:
        return None
    try:
        return ToolTraits.model_validate(meta[TRAITS_KEY])
    except ValueError:
        LOG.warning("The traits of %r are not understood, so it is a write.", definition["name"])
        return ToolTraits(read_only=False)


class ServerCatalog:
    """The server's tool definitions, from clients' listings or from one of our own."""

    def __init__(self, declarations: Declarations) -> None:
        self._declarations = declarations
        self._listing = asyncio.Lock()
        self._has_checked = False
        self.forget()

    def forget(self) -> None:
        self._definitions: dict[str, Json] = {}
        self._catalog: Catalog | None = None
        self._listed_at = -float(RELISTING_SECONDS)
        self._fresh_until = time.monotonic() + STALE_SECONDS

    def learn(self, listed: Any) -> None:
        """Add one page of the server's list. Clients may be shown different tools."""
        for definition in listed if isinstance(listed, list) else []:
            name = definition.get("name") if isinstance(definition, dict) else None
            if isinstance(name, str) and self._definitions.get(name) != definition:
                self._definitions[name], self._catalog = definition, None

    def current(self) -> Catalog:
        """Return the tools as recovery knows them now."""
        if self._catalog is None:
            specs, traits, hints = [], {}, {}
            for name, definition in self._definitions.items():
                schema = safe_schema(definition.get("inputSchema"))[0]
                description = str(definition.get("description") or "")
                specs.append(ToolSpec(name=name, description=description, parameters=schema))
                if declared := _declared_traits(definition):
                    traits[name] = declared
                if isinstance(definition.get("annotations"), dict):
                    hints[name] = definition["annotations"]
            self._catalog = Catalog(specs, self._declarations, traits, hints)
        return self._catalog

    def output_schema(self, name: str) -> Json | None:
        schema = self._definitions.get(name, {}).get("outputSchema")
        return safe_schema(schema)[0] if schema else None

    async def _list(self, exchange: Exchange) -> None:
        """Ask the server for every page of its tools."""
        params: Json = {}
        # If this fails, the old list serves until the next try.
        self._fresh_until = time.monotonic() + STALE_SECONDS
        for _ in range(MOST_PAGES):
            page = (await exchange.ask_server("tools/list", params)).message.get("result")
            if not isinstance(page, dict):
                return
            self.learn(page.get("tools"))
            if page.get("nextCursor") in (None, params.get("cursor")):
                self._listed_at = time.monotonic()
                return
            params = {"cursor": page["nextCursor"]}

    def _is_known(self, name: str) -> bool:
        """Return whether a call to this tool can go ahead without a new listing."""
        if time.monotonic() - self._listed_at < RELISTING_SECONDS:
            return True
        tool = self.current().tools.get(name) if time.monotonic() < self._fresh_until else None
        return tool is not None and tool.traits.read_back in (None, *self._definitions)

    async def tool(self, name: str, exchange: Exchange) -> Tool:
        """Return the tool, after asking the server for its list if no client has done so."""
        if not self._is_known(name):
            with suppress(TimeoutError):
                async with asyncio.timeout(LISTING_SECONDS), self._listing:
                    if not self._is_known(name):
                        await self._list(exchange)
        if self._definitions and not self._has_checked:
            self._check_declarations()
        return self.current()[name]

    def _check_declarations(self) -> None:
        """Report a mistyped name once. It costs a read-back, and never lets a repeat through."""
        self._has_checked = True
        for declared in self._declarations.traits:
            try:
                check_traits(dict(declared), [*self.current().specs.values()], "proxy")
            except FactoryError as error:
                LOG.warning("%s", error)
