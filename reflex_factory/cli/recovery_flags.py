"""Builds the proxy's recovery from its command-line flags."""

import logging
from dataclasses import dataclass
from math import isfinite
from pathlib import Path

from reflex_factory.cli.output import comma_separated
from reflex_factory.protect.bookkeeping import Book
from reflex_factory.protect.decisions import LOG
from reflex_factory.protect.ledger.places import open_ledger, server_parts
from reflex_factory.protect.ledger.sqlite import MemoryLedger
from reflex_factory.protect.proxy.catalog import ServerCatalog
from reflex_factory.protect.proxy.recovery_handler import RecoveryHandler
from reflex_factory.protect.recovery import Recovery
from reflex_factory.protect.tools import Declarations
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.traits import ToolTraits
from reflex_factory.store.hashing import digest


def _assignment(flag: str, text: str, example: str) -> tuple[str, str]:
    """Split a flag's TOOL=VALUE into its two parts."""
    tool, _, value = map(str.strip, text.partition("="))
    if not tool or not value:
        raise FactoryError(f"{flag} {text} is not understood. Write it like {flag} {example}.")
    return tool, value


def _seconds(text: str) -> float:
    """Parse the number of seconds that --settle was given."""
    try:
        seconds = float(text)
    except ValueError:
        seconds = -1
    if seconds < 0 or not isfinite(seconds):
        raise FactoryError(f"--settle takes seconds, such as 120 or charge=300, and not {text}.")
    return seconds


@dataclass(frozen=True)
class RecoveryFlags:
    """The flags of `proxy` that configure recovery, as the user typed them."""

    ledger: str | None
    settle: list[str]
    read_back: list[str]
    identify: list[str]
    skills: list[Path]
    timeout: float | None
    watch: bool

    def _declarations(self, known: dict[str, ToolTraits]) -> Declarations:
        """Return the known traits, with those of --settle, --read-back and --identify added."""
        declarations = Declarations([known])
        for text in self.settle:
            if "=" in text:
                tool, value = _assignment("--settle", text, "charge=300")
                declarations.traits.append({tool: ToolTraits(settle_seconds=_seconds(value))})
            else:
                declarations.settle_seconds = _seconds(text)
        for text in self.read_back:
            tool, value = _assignment("--read-back", text, "charge=list_charges")
            declarations.traits.append({tool: ToolTraits(read_back=value)})
        for text in self.identify:
            tool, value = _assignment("--identify", text, "charge=customer,amount")
            declarations.traits.append({tool: ToolTraits(identified_by=comma_separated(value))})
        return declarations

    def handler(self, server: list[str], known: dict[str, ToolTraits]) -> RecoveryHandler:
        """Return the handler for a server, given the traits from `--env` and `--read-only`."""
        LOG.addHandler(logging.StreamHandler())
        declarations, advisor = self._declarations(known), None
        catalog, parts = ServerCatalog(declarations), server_parts(server)
        if self.skills:
            from reflex_factory.reflection.skills.production import RuntimeSkills

            skills = RuntimeSkills(self.skills)
            declarations.borrowed, advisor = skills.traits, skills.advisor(catalog.current)
        # A proxy that only watches must leave no hold for one that acts.
        ledger = MemoryLedger() if self.watch else open_ledger(self.ledger, parts)
        ledger.check()
        recovery = Recovery(Book(ledger, digest(parts)), advisor, watch=self.watch)
        return RecoveryHandler(recovery, catalog, None if self.watch else self.timeout)
