"""Logs each decision of recovery as one line of JSON, and counts them for Prometheus."""

import json
import logging
from collections import Counter
from datetime import UTC, datetime
from typing import Any

from reflex_factory.protect.tools import Tool

LOG = logging.getLogger("reflex_factory.recover")
# These are the normal course of a write. All other decisions are warnings.
ROUTINE = {"sent", "answered"}


def _label(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")


class Decisions:
    """No line holds an argument or a result."""

    def __init__(self, log: logging.Logger = LOG) -> None:
        self._log = log
        self._counts: Counter[tuple[str, str]] = Counter()

    def note(self, decision: str, tool: Tool, **details: Any) -> None:
        """Count a decision and log it."""
        # A client can invent any number of tool names.
        self._counts[decision, tool.name if tool.is_listed else "unlisted"] += 1
        level = logging.INFO if decision in ROUTINE else logging.WARNING
        if self._log.isEnabledFor(level):
            time = datetime.now(UTC).isoformat(timespec="milliseconds")
            line = {"time": time, "decision": decision, "tool": tool.name[:200], **details}
            self._log.log(level, "%s", json.dumps(line))

    def as_metrics(self) -> str:
        """Return the counts in Prometheus's text format."""
        lines = [
            "# HELP reflex_decisions_total Decisions of recovery, by kind and tool.",
            "# TYPE reflex_decisions_total counter",
        ]
        for (decision, tool), count in sorted(self._counts.items()):
            labels = f'decision="{decision}",tool="{_label(tool)}"'
            lines.append(f"reflex_decisions_total{{{labels}}} {count}")
        return "\n".join(lines) + "\n"
