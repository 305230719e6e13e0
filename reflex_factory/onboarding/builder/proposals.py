"""Asks a model to propose tasks for an environment, and keeps those that pass admission."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from reflex_factory.envs.admission import admit_candidate
from reflex_factory.envs.source import Source
from reflex_factory.envs.templates import Template, made_from
from reflex_factory.models.json_replies import json_list
from reflex_factory.models.protocol import Model, ask
from reflex_factory.runtime.templates import render_prompt
from reflex_factory.schemas.errors import FactoryError, ServerUnavailableError
from reflex_factory.schemas.messages import ToolCall
from reflex_factory.schemas.placeholders import literal
from reflex_factory.schemas.records import Dropped
from reflex_factory.store.hashing import digest
from reflex_factory.store.user_files import explain

PER_REQUEST = 10
SAMPLE_CHARACTERS = 1500
SAMPLES = 12
REMEMBERED = 30
IDLE_REQUESTS = 3


@dataclass
class Proposals:
    """Holds the admitted tasks, and the instruction and the reason of each refused one."""

    admitted: list[Template] = field(default_factory=list)
    refused: list[tuple[str, str]] = field(default_factory=list)


async def _samples(definition: Source) -> dict[str, str]:
    """Return samples of the environment's real data, without which a model could only guess ids."""
    env, samples = definition.open("samples"), {}
    for tool in definition.tools:
        if definition.spec.traits(tool.name).read_only and not tool.parameters.get("required"):
            result = await env.call(ToolCall(name=tool.name))
            if not result.error:
                samples[f"{tool.name}()"] = result.content
    samples |= await definition.contents()
    return {source: text[:SAMPLE_CHARACTERS] for source, text in list(samples.items())[:SAMPLES]}


async def judged_proposal(definition: Source, proposal: Any, longest: int) -> Template | str:
    """Return a proposed task as a template if it is admitted, or else the reason why not."""
    fields = ("instruction", "plan", "answer", "checks")
    given = {key: proposal[key] for key in fields if proposal.get(key)}
    try:
        template = Template.model_validate(
            literal(given) | {"name": f"proposed-{digest(given)[:8]}"}
        )
    except ValidationError as error:
        return explain(error.errors()[0], Template)
    if len(template.plan) > longest:
        return f"its plan has more than {longest} calls"
    try:
        verdict = await admit_candidate(definition, made_from(definition.id, template, {}))
    except ServerUnavailableError:
        raise
    except FactoryError as error:
        return str(error)
    return (
        f"{verdict.reason} {verdict.detail}".strip() if isinstance(verdict, Dropped) else template
    )


async def propose_tasks(
    definition: Source, model: Model, count: int, max_calls: int, found: Proposals
) -> None:
    """Add proposals to `found` until `count` are admitted, or several requests in a row add none.

    The caller owns `found`, so it keeps the admitted tasks even if this raises.
    """
    samples = await _samples(definition)
    known = [candidate.task.instruction for candidate in definition.candidates()]
    # A recovery takes up to two further calls.
    longest = max(1, (definition.spec.max_calls or max_calls) - 2)
    requests = idle = 0
    while len(found.admitted) < count and idle < IDLE_REQUESTS:
        prompt = render_prompt(
            __file__,
            "propose",
            count=min(PER_REQUEST, count - len(found.admitted)),
            tools=definition.tools,
            reads=[name for name, traits in definition.spec.tools.items() if traits.read_only],
            samples=samples,
            known=known[-REMEMBERED:],
            refused=found.refused[-PER_REQUEST:],
            longest=longest,
            needs_checks=definition.spec.mcp is not None,
        )
        proposals = [
            item for item in json_list(await ask(model, prompt, requests)) if isinstance(item, dict)
        ]
        requests, idle = requests + 1, idle + 1
        if not proposals:
            found.refused.append(("a whole reply", "it holds no JSON list of tasks"))
        for proposal in proposals[: count - len(found.admitted)]:
            instruction = str(proposal.get("instruction"))
            verdict = (
                "a repeat"
                if instruction in known
                else await judged_proposal(definition, proposal, longest)
            )
            if isinstance(verdict, str):
                found.refused.append((instruction, verdict[:300]))
            else:
                found.admitted.append(verdict)
                known.append(instruction)
                idle = 0
