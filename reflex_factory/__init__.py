"""Turns tool failures into verified training data. Only the names exported here are public."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reflex_factory.runtime.telemetry import turn_off_telemetry
from reflex_factory.schemas.errors import FactoryError, ToolError

if TYPE_CHECKING:
    from reflex_factory.api import *  # noqa: F403

    __version__: str

# Every command and program imports this package before it loads a library that could report.
turn_off_telemetry()

__all__ = [  # noqa: F405
    "AgentTurn", "CaseSet", "Change", "Environment", "FactoryError", "FaultKind", "Hit", "Message",
    "Model", "Pair", "Records", "Request", "Row", "Scores", "Settings", "Shard", "ShardStage",
    "Skill", "SkillAction", "Source", "Stage", "Step", "Stored", "Table", "ToolCall",
    "ToolError", "ToolSpec", "Trajectory", "evaluate", "expect", "load_environment", "mine",
    "open_model", "pair", "recover", "register", "sample", "synthesize",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    """Import an exported name when it is first used.

    Every command and every environment's tools import this package, so that must stay quick.
    """
    if name == "__version__":
        return import_module("importlib.metadata").version("reflex-factory")
    if name in __all__:
        return getattr(import_module(f"{__name__}.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
