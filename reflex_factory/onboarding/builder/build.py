"""Builds an environment folder from a topic: first its database, then its tools, then its tasks."""

import asyncio
from pathlib import Path

from reflex_factory.envs.folders import new_folder
from reflex_factory.envs.protocol import EnvSpec
from reflex_factory.envs.sources.sandbox import SandboxedSource
from reflex_factory.envs.templates import Template
from reflex_factory.models.json_replies import json_list
from reflex_factory.models.protocol import Model, ask
from reflex_factory.onboarding.builder.drafting import (
    RejectedError,
    Topic,
    draft_database,
    draft_tools,
)
from reflex_factory.onboarding.builder.proposals import judged_proposal
from reflex_factory.onboarding.builder.walks import LONGEST_WALK, SchemaWalker, Walk
from reflex_factory.onboarding.values import result_placeholder
from reflex_factory.runtime.progress import together
from reflex_factory.runtime.templates import render_prompt
from reflex_factory.schemas.errors import CodeCrashedError, ModelUnavailableError
from reflex_factory.schemas.records import Dropped
from reflex_factory.store.atomic import write_bytes
from reflex_factory.store.hashing import digest
from reflex_factory.store.user_files import as_yaml, read_yaml
from reflex_factory.verdicts.facts.mentions import states

WALKS_PER_TASK = 30
PER_REQUEST = 10
TOPICS_AT_ONCE = 8
# This leaves room for a recovery after the longest walk.
MAX_CALLS = LONGEST_WALK + 4


async def _judged_walk(definition: SandboxedSource, walk: Walk, instruction: str) -> Template | str:
    """Return the task for a walk and the model's instruction, or the reason why it is refused."""
    if missing := [value for value in walk.given if not states(instruction, value)]:
        return f"its instruction leaves out {missing[0]}"
    if told := [
        value for value in walk.looked_up if value not in walk.given and states(instruction, value)
    ]:
        return f"its instruction gives away {told[0]}"
    plan = [step.model_dump(exclude_defaults=True) for step in walk.plan]
    answer = [result_placeholder(walk.asked)] if walk.asked else []
    proposal = {"instruction": instruction, "plan": plan, "answer": answer}
    return await judged_proposal(definition, proposal, LONGEST_WALK)


async def _find_tasks(
    definition: SandboxedSource, walker: SchemaWalker, model: Model, count: int
) -> list[Template]:
    """Return up to `count` admitted tasks, or raise if fewer than half of that are found.

    Each task is a random walk over the tools, for which the model writes the instruction.
    """
    tasks: dict[str, Template] = {}
    seen: set[str] = set()
    walks_left, idle = count * WALKS_PER_TASK, 0
    refusal = "no walk gave a call that works; the tools' arguments need examples"
    while len(tasks) < count and walks_left and idle < 3:
        walks: list[Walk] = []
        while walks_left and len(walks) < min(PER_REQUEST, count - len(tasks)):
            walks_left -= 1
            walk = await walker.walk()
            writes = any(definition.spec.traits(step.tool).writes for step in walk.plan)
            if (writes or walk.asked) and digest(walk.plan, walk.asked) not in seen:
                seen.add(digest(walk.plan, walk.asked))
                walks.append(walk)
        prompt = render_prompt(__file__, "instructions", spec=definition.spec, walks=walks)
        instructions = json_list(await ask(model, prompt)) if walks else []
        idle += 1
        if len(instructions) != len(walks):
            refusal = "the model did not write one instruction for each walk"
            continue
        for walk, instruction in zip(walks, map(str, instructions), strict=True):
            verdict = (
                "a repeat"
                if instruction in tasks
                else await _judged_walk(definition, walk, instruction)
            )
            if isinstance(verdict, str):
                refusal = verdict
            else:
                tasks[instruction], idle = verdict, 0
    if len(tasks) * 2 < count:
        raise RejectedError(
            f"only {len(tasks)} of {count} tasks were admitted; the last refusal: {refusal}"
        )
    return list(tasks.values())


async def _build(model: Model, topic: Topic, folder: Path, count: int) -> int:
    """Write a whole environment into `folder`, and return the number of its tasks."""
    await draft_database(model, topic, folder)
    outline = await draft_tools(model, topic, folder, MAX_CALLS)
    definition = SandboxedSource(folder, read_yaml(folder / "env.yaml", EnvSpec))
    with definition.sandbox:
        tasks = await _find_tasks(
            definition, SchemaWalker(definition, outline.examples), model, count
        )
    listed = [task.model_dump(exclude_defaults=True) for task in tasks]
    write_bytes(folder / "tasks.yaml", as_yaml(listed).encode())
    return len(tasks)


async def build_environments(
    model: Model, topics: dict[str, Topic], root: Path, count: int
) -> dict[str, int | Dropped]:
    """Build a folder under `root` for each topic, several at a time.

    Return, by id, the number of tasks in the new folder, or the reason why there is no folder.
    """
    slots = asyncio.Semaphore(TOPICS_AT_ONCE)

    async def build(env_id: str) -> int | Dropped:
        try:
            async with slots:
                with new_folder(root / env_id) as folder:
                    return await _build(model, topics[env_id], folder, count)
        except (RejectedError, CodeCrashedError, ModelUnavailableError) as error:
            reason = error.cause if isinstance(error, ModelUnavailableError) else "topic rejected"
            return Dropped(id=env_id, env_id=env_id, reason=reason, detail=str(error))

    return dict(zip(topics, await together(map(build, topics)), strict=True))
