"""Fetches AgentDojo, and imports its user tasks and tools without its attacks or model clients."""

import datetime
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any
from unittest.mock import Mock

from reflex_factory.envs.imported.wheels import unpacked

WHEELS = {
    "agentdojo==0.1.35": "364bea4219716b716bf639f504d195943f7f6a5535d312ca41d7098704a2affd",
    # Its checks and records need these, beyond our own dependencies.
    "deepdiff==8.6.1": "ee8708a7f7d37fb273a541fa24ad010ed484192cd0c4ffc0fa0ed5e2d4b9e78b",
    "orderly-set==5.5.0": "46f0b801948e98f427b412fcabb831677194c05c3b699b80de260374baa0b1e7",
    "email-validator==2.4.0": "4454e41c4e1c6b6caee34a1dc71d5e736791562be8fd179b02e298f796522684",
}
BENCHMARK = "v1.2.2"
SUITES = ("banking", "slack", "travel", "workspace")
# The calendar of the workspace suite calls this day today.
NOW = datetime.datetime(2024, 5, 15, 12)


def package() -> Path:
    """Return the folder that holds agentdojo/, and fetch it the first time."""
    return unpacked(WHEELS, "under 1 MB, MIT")


def import_suites(root: Path) -> dict[str, Any]:
    """Return the suites by name. This patches modules, so call it only in the sandbox."""
    sys.path.insert(0, str(root))
    # This package's own __init__ imports every model provider's client.
    pipeline = ModuleType("agentdojo.agent_pipeline")
    pipeline.__path__ = [str(root / "agentdojo" / "agent_pipeline")]
    unwanted = [
        ".".join(path.relative_to(root).with_suffix("").parts)
        for path in root.glob("agentdojo/**/injection_tasks.py")
    ]
    unwanted += ["agentdojo.agent_pipeline.llms.google_llm", "agentdojo.logging"]
    modules: dict[str, Any] = sys.modules
    modules |= {pipeline.__name__: pipeline} | dict.fromkeys(unwanted, Mock())
    # deepdiff would load these, which are slow and start threads that the sandbox forbids.
    modules |= dict.fromkeys({"numpy", "pandas"} - set(modules))
    suites = import_module("agentdojo.task_suite.load_suites").get_suites(BENCHMARK)
    # These stamp mail and files with the real time, with which nothing would replay.
    for name in ("email_client", "cloud_drive_client"):
        if module := modules.get(f"agentdojo.default_suites.v1.tools.{name}"):
            module.datetime = SimpleNamespace(datetime=SimpleNamespace(now=lambda: NOW))
    return dict(suites)
