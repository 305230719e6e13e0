"""Takes an environment's contract: its tools, and what its reference plans get from them."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from reflex_factory.envs.admission import reference_run
from reflex_factory.envs.source import Source
from reflex_factory.protect.checks.reading import Reading, type_of
from reflex_factory.schemas.contracts import Contract
from reflex_factory.schemas.errors import CodeCrashedError
from reflex_factory.schemas.records import Task
from reflex_factory.store.hashing import digest, digest_files, files_under


def files_hash(folder: Path) -> str:
    """Return a hash of an environment's files, without DVC's pointer files."""
    # DVC rewrites its pointer to a file some time after the file has changed.
    return digest_files(folder, [file for file in files_under(folder) if file.suffix != ".dvc"])


def _writes_for_real(definition: Source, task: Task) -> bool:
    """Return whether a task's plan would change a server's real data, which a probe must not do."""
    mcp = definition.spec.mcp
    return mcp is not None and any(step.name in mcp.allow_writes for step in task.plan)


async def take_contract(definition: Source, most_tasks: int, last: Contract | None) -> Contract:
    """Return an environment's tools, with the results of replaying its reference plans.

    The replays in `last` are reused if the source is not live and nothing about it has changed.
    """
    tools, files = definition.tools, files_hash(definition.folder)
    offered = {tool.name for tool in tools}
    hidden = [name for name in getattr(definition, "listed", ()) if name not in offered]
    contract = Contract(tools=tools, hidden=hidden, files=files, most_tasks=most_tasks)
    inputs = (files, most_tasks, digest(tools))
    if last and not definition.live and (last.files, last.most_tasks, digest(last.tools)) == inputs:
        return contract.model_copy(update={"shapes": last.shapes, "replays": last.replays})
    types: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    replays: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
    for task in (candidate.task for candidate in definition.candidates()[:most_tasks]):
        if _writes_for_real(definition, task):
            continue
        with suppress(CodeCrashedError):
            async for call, result in reference_run(definition.open(task.id), task):
                asked = digest(sorted(map(str, call.arguments.values())))
                replays[task.id].append((call.name, asked[:8], digest(result.content)[:8]))
                fields = {} if result.error else Reading(call.name, {}, result.content).fields
                for path, places in fields.items():
                    types[call.name][path] |= {type_of(place.value) for place in places}
    shapes = {
        tool: {path: sorted(found) for path, found in paths.items()}
        for tool, paths in types.items()
    }
    return contract.model_copy(update={"shapes": shapes, "replays": dict(replays)})
