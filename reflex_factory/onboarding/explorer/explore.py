"""Explores an environment: first its tools' traits, and then tasks for them."""

import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from reflex_factory.envs.folders import load_definition
from reflex_factory.envs.mcp.settings import CONTAINED_HINT
from reflex_factory.envs.source import Source
from reflex_factory.envs.sources.mcp import McpSource
from reflex_factory.envs.templates import Template
from reflex_factory.episodes.case_set import CaseSet
from reflex_factory.episodes.self_test.run import self_test
from reflex_factory.models.protocol import Model
from reflex_factory.onboarding.explorer import traits
from reflex_factory.onboarding.explorer.alternatives import alternative
from reflex_factory.onboarding.explorer.assistant import reworded, suggested_values
from reflex_factory.onboarding.explorer.bench import Bench, OutOfCallsError, ServerBench
from reflex_factory.onboarding.explorer.pool import pool_of
from reflex_factory.onboarding.explorer.survey import Survey
from reflex_factory.onboarding.explorer.tasks import TaskWriter, admitted, merged
from reflex_factory.onboarding.explorer.walks import Walker
from reflex_factory.onboarding.explorer.writing import (
    Traits,
    write_left_out,
    write_tasks,
    write_traits,
)
from reflex_factory.runtime.progress import progress_bar
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import Task, Variant
from reflex_factory.schemas.traits import ToolTraits
from reflex_factory.verdicts.readers.protocol import Reader

# The share of the budget that is kept for the tasks.
FOR_TASKS = 0.15
ROUNDS = 3


@dataclass(frozen=True)
class Request:
    tasks: int
    budget: int
    seed: int
    max_calls: int
    reader: Reader
    model: Model | None = None


@dataclass
class Explored:
    # As env.yaml now has them, with the user's own.
    tools: dict[str, ToolTraits] = field(default_factory=dict)
    evidence: dict[str, str] = field(default_factory=dict)
    tasks: int = 0
    added: int = 0
    calls: int = 0
    warnings: list[str] = field(default_factory=list)


def _traits_of(survey: Survey) -> Traits:
    found: Traits = {
        name: {"read_only": traits.read_only(survey, each)} for name, each in survey.tools.items()
    }
    reads = {name for name, each in found.items() if each["read_only"].value}
    for name, each in survey.tools.items():
        more = {"id_argument": traits.id_argument(each)}
        if name not in reads:
            more |= {
                "idempotent": traits.idempotent(survey, each),
                "read_back": traits.read_back(each, reads),
            }
        found[name] |= {key: trait for key, trait in more.items() if trait}
    return found


async def _surveyed(
    survey: Survey, contents: dict[str, str], model: Model | None
) -> tuple[Traits, traits.Trait | None]:
    keep_running = None
    with suppress(OutOfCallsError):
        await survey.run()
        if model and survey.stuck:
            for each in survey.stuck:
                survey.initial.add(await suggested_values(model, each, contents))
            await survey.try_tools(survey.stuck, populated=False)
    found = _traits_of(survey)
    reads = {name for name, each in found.items() if each["read_only"].value}
    with suppress(OutOfCallsError):
        keep_running = await traits.forgets_with_its_files(survey)
        await survey.afresh(populated=True)
        # The reads come first, while the state has data for them.
        for name in sorted(found, key=lambda each: each not in reads):
            if other := await alternative(survey, survey.tools[name], reads):
                found[name]["alternative"] = other
    return found, keep_running


async def _with_wordings(
    definition: Source, templates: list[Template], model: Model
) -> list[Template]:
    worded = []
    for each in templates:
        text = await reworded(model, each, definition.tools)
        # The new words may give an answer away.
        trials = [
            each.model_copy(update={"instruction": [text], "rows": [row]}) for row in each.rows
        ]
        fits = text and all([await admitted(definition, trial) for trial in trials])
        worded.append(
            each.model_copy(update={"instruction": [text, *each.instruction]}) if fits else each
        )
    return worded


async def _self_tested(
    definition: Source, made: list[tuple[Template, Task]], request: Request
) -> list[Template]:
    """Return the templates whose task no wrong agent passes and no right agent fails."""
    tasks = [task for _, task in made]
    clean = [Variant(id=f"{task.id}/clean", env_id=task.env_id, task_id=task.id) for task in tasks]
    with progress_bar("self-test"):
        cases = CaseSet(definition, tasks, clean, request.max_calls, request.reader)
        tested = await self_test(cases)
    unsound = tested.fooled.keys() | tested.too_strict.keys()
    return [template for template, task in made if task.id not in unsound]


async def _templates(
    definition: Source, survey: Survey, found: Traits, request: Request
) -> tuple[list[Template], int]:
    recipes = {
        recipe: each.needs
        for name, each in survey.tools.items()
        if definition.spec.traits(name).read_only == found[name]["read_only"].value
        and (each.effects or found[name]["read_only"].value)
        for recipe in each.recipes
    }
    in_files = {
        name for name, each in survey.tools.items() if any(t.changed_files for t in each.trials)
    }
    random = Random(request.seed)
    walker = Walker(definition, recipes, survey.initial, random)
    writer = TaskWriter(definition, walker, random, request.max_calls)
    sound: list[Template] = []
    # Further rounds replace the tasks that fail the self-test.
    for _ in range(ROUNDS):
        wanted = request.tasks - len(sound)
        made = await writer.tasks(wanted, request.budget - survey.bench.calls, in_files)
        sound += await _self_tested(definition, made, request)
        if len(made) < wanted or len(sound) == request.tasks:
            break
    templates = merged(sound)
    if request.model:
        templates = await _with_wordings(definition, templates, request.model)
    return templates, walker.calls


def _failing(survey: Survey, definition: Source) -> dict[str, str]:
    """Return, with its refusal, each contained tool that no call and no task got through to."""
    if not isinstance(definition, McpSource) or survey.bench.calls >= survey.bench.budget:
        return {}
    tasks = [candidate.task for candidate in definition.candidates()]
    needed = {call.name for task in tasks for call in (*task.plan, *task.checks)}
    for declared in definition.spec.tools.values():
        needed |= {name for name in (declared.read_back, declared.alternative) if name}
    return {
        name: found.refusal
        for name, found in survey.tools.items()
        if found.refusal and name not in survey.bench.succeeded | needed
        if definition.contained(name)
    }


def _warnings(
    survey: Survey, found: Traits, definition: Source, failing: dict[str, str]
) -> list[str]:
    notes = [
        f"{name} ended its server: {traits.quoted(why)}" for name, why in survey.bench.fatal.items()
    ]
    notes += [
        f"{name} is marked read_only in env.yaml, but {each['read_only'].evidence}. Correct that."
        for name, each in found.items()
        if definition.spec.traits(name).read_only and not each["read_only"].value
    ]
    notes += [
        f"{name} is marked idempotent in env.yaml, but {trait.evidence}. Check that."
        for name, traits_found in found.items()
        if (trait := traits_found.get("idempotent")) and not trait.value
        if definition.spec.traits(name).idempotent
    ]
    notes += [
        f"Left out {name}, since every call failed: {traits.quoted(refusal)}"
        for name, refusal in failing.items()
    ]
    if failing:
        notes.append(CONTAINED_HINT.replace("It runs", "The server runs"))
    if isinstance(definition, McpSource):
        notes += definition.why_withheld()
    if skipped := [tool.name for tool in definition.tools if tool.name not in found]:
        notes.append(f"Not called, since nothing would undo their writes: {', '.join(skipped)}.")
    if survey.bench.calls >= survey.bench.budget:
        notes.append("The calls ran out before all trials were made. Raise --budget.")
    return notes


async def _survey_of(definition: Source, request: Request) -> tuple[Survey, dict[str, str]]:
    try:
        contents, random = await definition.contents(), Random(request.seed)
        budget = round(request.budget * (1 - FOR_TASKS))
        live = definition if isinstance(definition, McpSource) else None
        bench = ServerBench(live, budget) if live else Bench(definition, budget)
        files = bool(live and live.mcp.folder)
        return Survey(bench, pool_of(contents, random), random, files=files), contents
    finally:
        definition.close()


async def explore(folder: Path, request: Request) -> Explored:
    """The folder is written to only at the end, so a failure leaves it as it was."""
    definition = load_definition(folder)
    if definition.imported:
        raise FactoryError(f"{definition.id} is imported, and has only its source's tasks.")
    if isinstance(definition, McpSource):
        # Those that failed before get another try: there may be more data now, or a model.
        definition.mcp = definition.mcp.model_copy(update={"left_out": []})
    survey, contents = await _survey_of(definition, request)
    try:
        found, keep_running = await _surveyed(survey, contents, request.model)
    finally:
        await survey.bench.close()
    listed = definition.listed if isinstance(definition, McpSource) else {}
    annotated = {name for name, each in listed.items() if each.listed.read_only}
    misdeclared = {name for name in annotated & found.keys() if not found[name]["read_only"].value}
    # A tool that no call got through to stays open, for a later run with a model or more data.
    settled = {name: each for name, each in found.items() if survey.tools[name].trials}
    failing = _failing(survey, definition)
    with tempfile.TemporaryDirectory(prefix="reflex-factory-") as scratch:
        copy = Path(shutil.copytree(folder, Path(scratch) / folder.name))
        write_traits(copy, settled, misdeclared, keep_running)
        write_left_out(copy, list(failing))
        definition = load_definition(copy)
        try:
            templates, calls = await _templates(definition, survey, found, request)
        finally:
            definition.close()
    write_traits(folder, settled, misdeclared, keep_running)
    write_left_out(folder, list(failing))
    added = write_tasks(folder, templates)
    return Explored(
        tools={tool.name: definition.spec.traits(tool.name) for tool in definition.tools},
        evidence={name: each["read_only"].evidence for name, each in found.items()},
        tasks=sum(len(each.rows) for each in templates),
        added=sum(len(each.rows) for each in added),
        calls=survey.bench.calls + calls,
        warnings=_warnings(survey, found, definition, failing),
    )
