"""The probe stage: writes down all that DVC cannot see by itself.

It runs on every `dvc repro`, so it is byte-stable and imports neither Prefect nor the gates.
"""

import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

from reflex_factory.drift.contracts import files_hash
from reflex_factory.models.hub import model_identity
from reflex_factory.models.sources import require_weights, weights_hash
from reflex_factory.schemas.contracts import ToolChange
from reflex_factory.schemas.errors import FactoryError, UnknownWeightsError
from reflex_factory.schemas.model_settings import ModelSettings
from reflex_factory.schemas.records import FORMAT_VERSION
from reflex_factory.schemas.settings import Settings
from reflex_factory.store.atomic import read_json, write_json
from reflex_factory.store.hashing import digest, digest_files, files_under
from reflex_factory.store.user_files import data_files
from reflex_factory.verdicts.readers import reader_name, reader_warnings
from reflex_factory.workspace.paths import Workspace
from reflex_factory.workspace.watching import take_contracts

PACKAGE = Path(__file__).parent.parent
_TASKS = ["schemas", "store", "envs", "ordering.py"]
_EPISODES = [*_TASKS, "faults", "verdicts", "episodes", "models"]
_REFLECTION = [*_EPISODES, "reflection"]
_RESFT = ["resft", "examples", "tokens", "shared_prefix", "fitting"]
# In pipeline order. Each stage's own module under tasks/ counts as well.
STAGE_CODE = {
    "environments": _TASKS,
    "logs": [*_REFLECTION, "formats/logs", "formats/entries.py", "formats/json_stream.py"],
    "faults": [*_TASKS, "faults", "verdicts", "episodes"],
    "sample": [*_REFLECTION, "strategies"],
    "pair": _REFLECTION,
    "mine": _REFLECTION,
    "synthesize": _REFLECTION,
    "corpus": _REFLECTION,
    "recheck": [],
    "resft": [
        *(f"training/{name}.py" for name in _RESFT),
        "formats/corpora.py",
        "formats/entries.py",
        "formats/json_stream.py",
        "models/chat_format.py",
        "models/wire.py",
        "models/prompts",
        "models/embedded/attention.py",
        "models/embedded/packing.py",
    ],
    "orpo": [*_REFLECTION, "training", "formats/skill_library.py"],
    "evaluate": [*_REFLECTION, "strategies", "evaluation"],
    "report": ["report", "tasks/data_docs.py"],
}
GRADING = ("sample", "pair", "mine", "synthesize", "corpus", "orpo", "evaluate")
STAGES = ["probe", *STAGE_CODE]


def _code_version(stage: str) -> str:
    parts = [*STAGE_CODE[stage], f"tasks/{stage}.py"]
    return digest_files(PACKAGE, [file for part in parts for file in files_under(PACKAGE / part)])


def _role(settings: ModelSettings | None) -> dict[str, Any] | None:
    return model_identity(settings) | {"called": settings.name} if settings else None


def _contents(workspace: Workspace, names: list[str], setting: str) -> list[str]:
    return [
        digest_files(file.parent, [file]) for file in data_files(workspace.root, names, setting)
    ]


def _aids(workspace: Workspace) -> list[Any]:
    section = workspace.settings.strategies
    files = [*section.skill_files, *filter(None, [section.guard_rules])]
    return [section, workspace.settings.mine.placement, _contents(workspace, files, "strategies")]


def _trainer(settings: Settings) -> dict[str, Any]:
    return {
        "seed": settings.seed,
        "template": settings.models.policy.extra_body.get("chat_template_kwargs"),
        "libraries": {name: version(name) for name in ("transformers", "trl", "peft")},
    }


def _stage_weights(settings: Settings, stage: str) -> list[tuple[str, str]]:
    """Each source that the stage loads, after the setting that names it."""
    base = [("resft.model", settings.resft.model)]
    also = [("evaluate.also", source) for source in settings.evaluate.also.values()]
    return {"resft": base, "evaluate": base + also}.get(stage, [])


def _inputs(stage: str, workspace: Workspace) -> dict[str, Any]:
    """The settings and models that can change a stage's output."""
    settings = workspace.settings
    models = settings.models
    episodes = {"seed": settings.seed, "max_calls": settings.environments.max_calls}
    analyzer = models.analyzer if settings.mine.analyzer == "llm" else None
    match stage:
        case "environments":
            section = settings.environments
            return section.model_dump(include={"tasks", "splits"})
        case "logs":
            files = _contents(workspace, settings.logs.files, "logs.files")
            return {
                "logs": settings.logs,
                "files": files,
                "analyzer": _role(analyzer) if files else None,
            }
        case "faults":
            return episodes | {"faults": settings.faults, "user": _role(models.user)}
        case "sample":
            pool = [
                {"model": _role(member), "tasks": member.tasks, "strategy": member.strategy}
                for member in models.pool
            ]
            return episodes | {
                "sample": settings.sample,
                "pool": pool,
                "aids": _aids(workspace)
                if any(member.strategy for member in models.pool)
                else None,
                "judge": _role(models.judge),
            }
        case "pair":
            return episodes | {"pair": settings.pair, "policy": _role(models.policy)}
        case "mine":
            return episodes | {
                "mine": settings.mine,
                "policy": _role(models.policy),
                "analyzer": _role(analyzer),
            }
        case "synthesize":
            roles = {"policy": _role(models.policy), "user": _role(models.user)}
            return (
                episodes
                | roles
                | {"synthesize": settings.synthesize, "placement": settings.mine.placement}
            )
        case "corpus":
            return {"corpus": settings.corpus}
        case "resft":
            unverified = _contents(workspace, settings.resft.unverified, "resft.unverified")
            return _trainer(settings) | {
                "resft": settings.resft,
                "weights": weights_hash(settings.resft.model),
                "unverified": [*unverified, settings.corpus] if unverified else None,
            }
        case "orpo":
            orpo = settings.orpo
            return (episodes | _trainer(settings)) | {
                "orpo": orpo.model_dump(exclude={"vllm_url", "vllm_memory"}),
                "placement": orpo.placement or settings.mine.placement,
                "skills": _contents(workspace, orpo.skill_files, "orpo.skill_files"),
            }
        case "evaluate":
            evaluate = settings.evaluate.model_dump(exclude={"concurrency"})
            return episodes | {
                "evaluate": evaluate,
                "weights": [weights_hash(source) for _, source in _stage_weights(settings, stage)],
                "judge": _role(models.judge),
                "aids": _aids(workspace) if settings.evaluate.strategies else None,
            }
    return {}


def require_stage_weights(settings: Settings, stage: str) -> None:
    for setting, source in _stage_weights(settings, stage):
        try:
            require_weights(source)
        except FactoryError as error:
            raise UnknownWeightsError(f"{setting}: {error}") from error


def stage_stamp(workspace: Workspace, stage: str) -> dict[str, Any]:
    require_stage_weights(workspace.settings, stage)
    return {
        "format_version": FORMAT_VERSION,
        "code": _code_version(stage),
        **({"reader": reader_name(workspace.settings)} if stage in GRADING else {}),
        **_inputs(stage, workspace),
    }


def contract_hash(workspace: Workspace, env_id: str) -> str:
    """The files are hashed anew, for a stage that is run by hand with no probe before it."""
    held_out = env_id in workspace.settings.environments.held_out
    return digest(workspace.contract(env_id), files_hash(workspace.folders[env_id]), held_out)


def made_from(workspace: Workspace, stage: str) -> dict[str, Any]:
    """Kept with a stage's output, so that `status` can say why it is stale."""
    parts = {name: digest(value)[:12] for name, value in stage_stamp(workspace, stage).items()}
    return {
        "format_version": FORMAT_VERSION,
        "revisions": len(workspace.history().revisions),
        "stamp": parts,
    }


def changed_inputs(workspace: Workspace, stage: str) -> list[str] | None:
    """The parts of its stamp that differ from those of its output. None if it has no output."""
    if (then := workspace.made_from(stage)) is None:
        return None
    now = made_from(workspace, stage)["stamp"]
    return [name for name, value in now.items() if then["stamp"].get(name) != value]


def _stamp_or_blank(workspace: Workspace, stage: str) -> dict[str, Any]:
    """Making data needs no weights to train, so it goes on where the hub is out of reach."""
    try:
        return stage_stamp(workspace, stage)
    except UnknownWeightsError as error:
        # A changed stamp would have DVC remove a checkpoint that cannot be made again here.
        if workspace.made_from(stage):
            raise
        print(f"The {stage} stage cannot run yet. {error}", file=sys.stderr)
        return {"format_version": FORMAT_VERSION}


async def probe(workspace: Workspace) -> dict[str, list[ToolChange]]:
    """Returns how the tools have changed since the last one."""
    revision = await take_contracts(workspace)
    for warning in reader_warnings(workspace.settings):
        print(warning, file=sys.stderr)
    for stage in STAGE_CODE:
        path = workspace.data / "probe" / "stages" / f"{stage}.json"
        marker = workspace.retry_marker(stage)
        # A teammate has no marker, and must arrive at the same stamp.
        pulled = read_json(path).get("retry") if path.is_file() else None
        retry = marker.read_text() if marker.is_file() else pulled
        stamp = _stamp_or_blank(workspace, stage) | {"retry": retry}
        if stage in ("environments", "evaluate"):
            stamp["held_out"] = workspace.settings.environments.held_out
        if stage == "environments":
            # Beside the stamp, so that a new topic runs the stage and makes no shard stale.
            topics = workspace.settings.environments.build
            builder = _role(workspace.settings.models.builder) if topics else None
            stamp["build"] = {"topics": topics, "builder": builder}
        write_json(path, stamp)
    return revision
