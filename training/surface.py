"""Shows a sibling set with other tool names and forms of result, and among distractors.

All of a set's rows change alike, so the right move stays what it was.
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
LEFT_OUT = 0.6
OTHER_PROMPT = 0.4
# The share of forms of result that come with a remark.
REMARKED = 0.35


class _Distractor(Record):
    description: str
    arguments: dict[str, str] = {}


class _Vocabulary(Record):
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
        key: {"type": "string", "description": say} for key, say in tool.arguments.items()
    }
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return ToolSpec(name=name, description=tool.description, parameters=schema)


def _new_names(names: list[str], draw: random.Random) -> dict[str, str]:
    vocabulary = _vocabulary()
    separator = draw.choice(["_", "_", "_", "-", ""])
    namespace = [draw.choice(vocabulary.namespaces)] * (draw.random() < 0.3)
    verb_last = draw.random() < 0.2
    renamed: dict[str, str] = {}
    for name in names:
        words = [
            draw.choice(next((each for each in vocabulary.synonyms if word in each), [word]))
            for word in re.split(r"[_-]+|(?<=[a-z])(?=[A-Z])", name)
        ]
        first, *rest = namespace + (words[1:] + words[:1] if verb_last else words)
        new = separator.join([first, *(rest if separator else map(str.capitalize, rest))])
        fits = new not in (*names, *renamed.values()) and len(new) <= LONGEST_NAME
        renamed[name] = new if fits else name
    return renamed


def _reworded(text: str, names: dict[str, str], *, plain_words: bool = False) -> str:
    """A name such as `send` is also a word, and in most texts is meant as one."""

    def replaced(match: re.Match[str]) -> str:
        is_word = match[0].isalpha() and match[0].islower()
        return names.get(match[0], match[0]) if plain_words or not is_word else match[0]

    return re.sub(r"[\w-]+", replaced, text)


def _spelt_out(value: Any, equals: str, between_fields: str, between_items: str) -> str:
    inner = partial(
        _spelt_out, equals=equals, between_fields=between_fields, between_items=between_items
    )
    if isinstance(value, dict) and value:
        return between_fields.join(f"{key}{equals}{inner(each)}" for key, each in value.items())
    if isinstance(value, list) and value:
        return between_items.join(map(inner, value))
    return value if isinstance(value, str) else json.dumps(value)


def _in_form(result: str, form: str) -> str:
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
    form, remark = draw.choice(_vocabulary().result_forms), draw.choice(_vocabulary().remarks)
    remarked = draw.choice([f"{form}\n{remark}", f"{form}\n\n{remark}", f"{remark}\n{form}"])
    return remarked if draw.random() < REMARKED else form


def in_any_form(result: str, draw: random.Random) -> str:
    return _in_form(result, _any_form(draw))


def _shown(message: Message, names: dict[str, str], form: str) -> Message:
    # A result's data must go on matching the calls and the answer.
    if message.role == "tool" and not message.error:
        return message.model_copy(update={"content": _in_form(message.content, form)})
    calls = [each.model_copy(update={"name": names[each.name]}) for each in message.tool_calls]
    text = _reworded(message.content, names, plain_words=message.error or bool(calls))
    return message.model_copy(update={"content": text, "tool_calls": calls})


def with_other_surface(rows: list[Row], seed: int) -> list[Row]:
    """`rows` have the same task and the same tools."""
    vocabulary, draw = _vocabulary(), random.Random(digest(seed, rows[0].task_id))
    called = {call.name for row in rows for each in row.messages for call in each.tool_calls}
    taken = {each.name for each in rows[0].tools}
    tools = [each for each in rows[0].tools if each.name in called or draw.random() >= LEFT_OUT]
    free = [name for name in vocabulary.distractors if name not in taken]
    tools += map(_distractor, draw.sample(free, draw.randint(0, MOST_DISTRACTORS)))
    draw.shuffle(tools)
    names = _new_names(list(dict.fromkeys([*(each.name for each in tools), *sorted(called)])), draw)
    shown = [
        each.model_copy(
            update={"name": names[each.name], "description": _reworded(each.description, names)}
        )
        for each in tools
    ]
    prompt = draw.choice(vocabulary.system_prompts) if draw.random() < OTHER_PROMPT else None
    form = _any_form(draw)

    def varied(row: Row) -> Row:
        messages = [_shown(each, names, form) for each in row.messages]
        if prompt is not None:
            system = [Message(role="system", content=prompt)] * bool(prompt)
            messages = system + [each for each in messages if each.role != "system"]
        return row.model_copy(update={"tools": shown, "messages": messages})

    return [varied(row) for row in rows]
