"""The names that the package exports, which docs/api.md and docs/extending.md describe.

Each is imported when it is first used, so that `recover` loads no more than it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reflex_factory.runtime.extras import naming_missing_extra, require_extra

if TYPE_CHECKING:
    from reflex_factory.api.method import evaluate as evaluate
    from reflex_factory.api.method import load_environment as load_environment
    from reflex_factory.api.method import mine as mine
    from reflex_factory.api.method import open_model as open_model
    from reflex_factory.api.method import pair as pair
    from reflex_factory.api.method import sample as sample
    from reflex_factory.api.method import synthesize as synthesize
    from reflex_factory.api.recovering import recover as recover
    from reflex_factory.api.results import Records as Records
    from reflex_factory.api.results import Scores as Scores
    from reflex_factory.envs.protocol import Environment as Environment
    from reflex_factory.envs.source import Source as Source
    from reflex_factory.episodes.agents import AgentTurn as AgentTurn
    from reflex_factory.episodes.case_set import CaseSet as CaseSet
    from reflex_factory.faults.kind import FaultKind as FaultKind
    from reflex_factory.faults.kind import Hit as Hit
    from reflex_factory.models.protocol import Model as Model
    from reflex_factory.models.protocol import Request as Request
    from reflex_factory.reflection.skills.action import SkillAction as SkillAction
    from reflex_factory.schemas.messages import Message as Message
    from reflex_factory.schemas.messages import ToolCall as ToolCall
    from reflex_factory.schemas.messages import ToolSpec as ToolSpec
    from reflex_factory.schemas.records import Change as Change
    from reflex_factory.schemas.records import Pair as Pair
    from reflex_factory.schemas.records import Row as Row
    from reflex_factory.schemas.records import Skill as Skill
    from reflex_factory.schemas.records import Step as Step
    from reflex_factory.schemas.records import Stored as Stored
    from reflex_factory.schemas.records import Trajectory as Trajectory
    from reflex_factory.schemas.registry import register as register
    from reflex_factory.schemas.settings import Settings as Settings
    from reflex_factory.schemas.suites import expect as expect
    from reflex_factory.store.tables import Table as Table
    from reflex_factory.tasks.stage import ShardStage as ShardStage
    from reflex_factory.tasks.stage import Stage as Stage
    from reflex_factory.tasks.stage_run import Shard as Shard

_METHOD = "reflex_factory.api.method"
_NAMES_BY_MODULE = {
    _METHOD: ["evaluate", "load_environment", "mine", "open_model", "pair", "sample", "synthesize"],
    "reflex_factory.api.recovering": ["recover"],
    "reflex_factory.api.results": ["Records", "Scores"],
    "reflex_factory.envs.protocol": ["Environment"],
    "reflex_factory.envs.source": ["Source"],
    "reflex_factory.episodes.agents": ["AgentTurn"],
    "reflex_factory.episodes.case_set": ["CaseSet"],
    "reflex_factory.faults.kind": ["FaultKind", "Hit"],
    "reflex_factory.models.protocol": ["Model", "Request"],
    "reflex_factory.reflection.skills.action": ["SkillAction"],
    "reflex_factory.schemas.messages": ["Message", "ToolCall", "ToolSpec"],
    "reflex_factory.schemas.records": [
        "Change",
        "Pair",
        "Row",
        "Skill",
        "Step",
        "Stored",
        "Trajectory",
    ],
    "reflex_factory.schemas.registry": ["register"],
    "reflex_factory.schemas.settings": ["Settings"],
    "reflex_factory.schemas.suites": ["expect"],
    "reflex_factory.store.tables": ["Table"],
    "reflex_factory.tasks.stage": ["ShardStage", "Stage"],
    "reflex_factory.tasks.stage_run": ["Shard"],
}
MODULE_OF_NAME = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}


def __getattr__(name: str) -> Any:
    """Import an exported name from its module, or say which extra it needs."""
    if name not in MODULE_OF_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    needed_by = f"`reflex_factory.{name}`"
    if MODULE_OF_NAME[name] == _METHOD:
        # These import some libraries only midway, which would be after model calls were paid for.
        require_extra("evaluate", needed_by)
    with naming_missing_extra(needed_by):
        return getattr(import_module(MODULE_OF_NAME[name]), name)
