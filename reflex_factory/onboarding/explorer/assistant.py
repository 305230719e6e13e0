"""Uses a model, if the user gave one, to suggest hard arguments and to reword instructions."""

import json
import re
from functools import reduce
from operator import getitem
from typing import Any

from reflex_factory.envs.templates import Template
from reflex_factory.models.json_replies import json_list
from reflex_factory.models.protocol import Model, ask
from reflex_factory.onboarding.explorer.guessing import SUGGESTED
from reflex_factory.onboarding.explorer.recipes import Slot, slots_of
from reflex_factory.onboarding.explorer.survey import Findings
from reflex_factory.onboarding.explorer.tables import Tables
from reflex_factory.onboarding.values import is_plain
from reflex_factory.runtime.templates import render_prompt
from reflex_factory.schemas.messages import ToolSpec, split_thinking
from reflex_factory.schemas.placeholders import literal, placeholders, with_values

EXAMPLES = 8
SAMPLES, SAMPLE_CHARACTERS = 8, 600


def _value_at(arguments: Any, slot: Slot) -> Any:
    """Return the value that some arguments have in a slot, or None."""
    try:
        return reduce(getitem, slot.route, arguments)
    except (LookupError, TypeError):
        return None


async def suggested_values(model: Model, found: Findings, contents: dict[str, str]) -> Tables:
    """Ask the model for arguments that a tool would accept, and return them as a table."""
    samples = {name: text[:SAMPLE_CHARACTERS] for name, text in list(contents.items())[:SAMPLES]}
    prompt = render_prompt(
        __file__,
        "arguments",
        tool=found.tool,
        refusal=found.refusal,
        samples=samples,
        count=EXAMPLES,
    )
    rows = [
        {
            slot.key: value
            for slot in slots_of(found.tool)
            if (value := _value_at(arguments, slot)) is not None
        }
        for arguments in json_list(await ask(model, prompt))
    ]
    plain = [{k: v for k, v in row.items() if is_plain(v)} for row in rows]
    return {SUGGESTED.format(found.tool.name): plain}


def _as_template(text: str, values: dict[str, Any]) -> str | None:
    """Return `text` with placeholders for its values, or None unless each appears exactly once."""
    names = {str(value): name for name, value in values.items()}
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = re.compile(rf"(?<!\w)(?:{longest_first})(?!\w)")
    if not names:
        return str(literal(text))
    if len(names) < len(values) or sorted(pattern.findall(text)) != sorted(names):
        return None
    return pattern.sub(lambda match: f"{{{names[match[0]]}}}", literal(text))


async def reworded(model: Model, template: Template, tools: list[ToolSpec]) -> str | None:
    """Return the model's rewording of a template's instruction, or None if it is not usable.

    It must keep every value, and the model must judge that it still fits the plan.
    """
    row, plain = template.rows[0], template.instruction[0]
    values = {name: row[name] for name in placeholders(plain)}
    used = [tool for tool in tools if tool.name in {step.tool for step in template.plan}]
    original = with_values(plain, row)
    reply = await ask(model, render_prompt(__file__, "reword", request=original, values=values))
    text = " ".join(split_thinking(reply)[1].split())
    if len(text) > 2 * len(original) or not (new := _as_template(text, values)):
        return None
    calls = [
        f"{step.tool}({json.dumps(with_values(step.arguments, row), ensure_ascii=False)})"
        for step in template.plan
    ]
    prompt = render_prompt(
        __file__, "fit", original=original, request=text, calls=calls, tools=used
    )
    verdict = split_thinking(await ask(model, prompt))[1]
    return new if re.match(r"\W*yes\b", verdict, re.IGNORECASE) and new != plain else None
