"""Varies how a sibling set looks: tool names, result formats, system prompt and unused tools.

A model learns as a rule whatever never varies. All of a set's rows change in the same way, so the
right move stays what it was.
"""

import json
import random
import re
from functools import cache, partial
from pathlib import Path
from typing import Any

from reflex_factory.schemas.messages import Message, Record, ToolSpec
from reflex_factory.schemas.records import Row
from reflex_factory.store.hashing import digest
from reflex_factory.store.user_files import read_yaml

LONGEST_NAME = 64
MOST_DISTRACTORS = 2
# The chances that a tool which no row calls is left out, and that the system prompt is replaced.
LEFT_OUT_CHANCE = 0.6
OTHER_PROMPT_CHANCE = 0.4
# The share of forms of result that come with a remark.
REMARK_CHANCE = 0.35


class _Distractor(Record):
    """A tool that is listed but never needed. `arguments` maps each name to its description."""

    description: str
    arguments: dict[str, str] = {}


class _Vocabulary(Record):
    """The contents of surface.yaml, from which the variations are drawn."""

    synonyms: list[list[str]]
    namespaces: list[str]
    system_prompts: list[str]
    result_forms: list[str]
    remarks: list[str]
    distractors: dict[str, _Distractor]


@cache
def _vocabulary() -> _Vocabulary:
    return read_yaml(Path(__file__).with_name("surface.yaml"), _Vocabulary)


def _distractor(name: str) -> ToolSpec:
    tool = _vocabulary().distractors[name]
    properties = {
        key: {"type": "string", "description": description}
        for key, description in tool.arguments.items()
    }
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return ToolSpec(name=name, description=tool.description, parameters=schema)


def _new_names(names: list[str], draw: random.Random) -> dict[str, str]:
    """Map each tool's name to a new one, made of synonyms in one random naming style."""
    vocabulary = _vocabulary()
    separator = draw.choice(["_", "_", "_", "-", ""])
    namespace = [draw.choice(vocabulary.namespaces)]
    if draw.random() >= 0.3:
        namespace = []
    verb_last = draw.random() < 0.2
    renamed: dict[str, str] = {}
    for name in names:
        words = [
            draw.choice(next((group for group in vocabulary.synonyms if word in group), [word]))
            for word in re.split(r"[_-]+|(?<=[a-z])(?=[A-Z])", name)
        ]
        first, *rest = namespace + (words[1:] + words[:1] if verb_last else words)
        new = separator.join([first, *(rest if separator else map(str.capitalize, rest))])
        fits = new not in (*names, *renamed.values()) and len(new) <= LONGEST_NAME
        renamed[name] = new if fits else name
    return renamed


def _reworded(text: str, names: dict[str, str], *, plain_words: bool = False) -> str:
    """Replace the old tool names in a text with the new ones.

    A name such as `send` is also an ordinary word, so it is replaced only with `plain_words`.
    """

    def replaced(match: re.Match[str]) -> str:
        is_word = match[0].isalpha() and match[0].islower()
        return names.get(match[0], match[0]) if plain_words or not is_word else match[0]

    return re.sub(r"[\w-]+", replaced, text)


def _spelt_out(value: Any, equals: str, between_fields: str, between_items: str) -> str:
    """Write a JSON value as plain text with the given separators, such as `id=7, open=true`."""
    inner = partial(
        _spelt_out, equals=equals, between_fields=between_fields, between_items=between_items
    )
    if isinstance(value, dict) and value:
        return between_fields.join(f"{key}{equals}{inner(item)}" for key, item in value.items())
    if isinstance(value, list) and value:
        return between_items.join(map(inner, value))
    return value if isinstance(value, str) else json.dumps(value)


def _in_form(result: str, form: str) -> str:
    """Fill a result template, whose fields are {result}, {json}, {lines} and {pairs}."""
    try:
        value = json.loads(result)
    except ValueError:
        value = result
    fields = {
        "result": result,
        "json": json.dumps(value, ensure_ascii=False),
        "lines": _spelt_out(value, ": ", "\n", "\n\n"),
        "pairs": _spelt_out(value, "=", ", ", "; "),
    }
    return re.sub(r"\{(\w+)\}", lambda match: fields[match[1]], form)


def _any_form(draw: random.Random) -> str:
    """Draw a result template, sometimes with a remark before or after it."""
    form, remark = draw.choice(_vocabulary().result_forms), draw.choice(_vocabulary().remarks)
    remarked = draw.choice([f"{form}\n{remark}", f"{form}\n\n{remark}", f"{remark}\n{form}"])
    return remarked if draw.random() < REMARK_CHANCE else form


def in_any_form(result: str, draw: random.Random) -> str:
    """Rewrite a tool's result in a randomly drawn format."""
    return _in_form(result, _any_form(draw))


def _varied_message(message: Message, names: dict[str, str], form: str) -> Message:
    """Return a message with the new tool names or, for a good result, in the new format."""
    # A result's data must go on matching the calls and the answer.
    if message.role == "tool" and not message.error:
        return message.model_copy(update={"content": _in_form(message.content, form)})
    calls = [call.model_copy(update={"name": names[call.name]}) for call in message.tool_calls]
    text = _reworded(message.content, names, plain_words=message.error or bool(calls))
    return message.model_copy(update={"content": text, "tool_calls": calls})


def with_other_surface(rows: list[Row], seed: int) -> list[Row]:
    """Return the rows of one sibling set, all varied in the same way.

    The rows must have the same task and the same tools.
    """
    vocabulary, draw = _vocabulary(), random.Random(digest(seed, rows[0].task_id))
    called = {call.name for row in rows for turn in row.messages for call in turn.tool_calls}
    taken = {tool.name for tool in rows[0].tools}
    tools = [
        tool for tool in rows[0].tools if tool.name in called or draw.random() >= LEFT_OUT_CHANCE
    ]
    free = [name for name in vocabulary.distractors if name not in taken]
    tools += map(_distractor, draw.sample(free, draw.randint(0, MOST_DISTRACTORS)))
    draw.shuffle(tools)
    names = _new_names(list(dict.fromkeys([*(tool.name for tool in tools), *sorted(called)])), draw)
    shown = [
        tool.model_copy(
            update={"name": names[tool.name], "description": _reworded(tool.description, names)}
        )
        for tool in tools
    ]
    prompt = draw.choice(vocabulary.system_prompts) if draw.random() < OTHER_PROMPT_CHANCE else None
    form = _any_form(draw)

    def varied(row: Row) -> Row:
        messages = [_varied_message(message, names, form) for message in row.messages]
        if prompt is not None:
            system = [Message(role="system", content=prompt)] if prompt else []
            messages = system + [message for message in messages if message.role != "system"]
        return row.model_copy(update={"tools": shown, "messages": messages})

    return [varied(row) for row in rows]
