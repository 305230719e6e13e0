"""Reads tool calls that a model writes in the markup of its own family.

For example, Mistral writes `[TOOL_CALLS]find[ARGS]{"zip": "94107"}`. Such text comes from the
embedded engine, and from servers that were started without a tool-call parser.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pydantic_core import from_json

# A tool's name, and its arguments as the model wrote them.
WrittenCall = tuple[str, Any]

DOUBLE_QUOTED = r'"(?:\\.|[^"\\])*"'
GEMMA_TOKEN = re.compile(
    rf'<\|"\|>(?P<string>.*?)<\|"\|>|{DOUBLE_QUOTED}|(?<=[{{,])\s*(?P<key>\w+)\s*:', re.DOTALL
)
PYTHON_TOKEN = re.compile(
    rf"{DOUBLE_QUOTED}|'(?:\\.|[^'\\])*'|\)|"
    r"\b(?P<word>[A-Za-z_]\w*(?:[-.]\w+)*)\s*(?P<next>[(=])?",
    re.ASCII,
)
PYTHON_CONSTANTS = {"True": "true", "False": "false", "None": "null"}
# How the inside of a Python string must change to be the inside of a JSON string.
JSON_ESCAPES = {"\\'": "'", '"': '\\"', "\t": "\\t"}


@dataclass
class MarkedUpReply:
    """The parts of a reply that was written in a family's markup."""

    content: str = ""
    reasoning: str = ""
    calls: list[WrittenCall] = field(default_factory=list)
    # Every value was written as bare text, so only the tool's schema can tell 7 from "7".
    values_are_text: bool = False


def _json_call(name: str, body: str) -> list[WrittenCall]:
    """Read a call whose arguments are plain JSON."""
    return [(name, from_json(body))]


def _tagged_call(argument_pattern: str, name: str, body: str) -> list[WrittenCall]:
    """Read a call that has a tag for each argument. The pattern captures a key and its value."""
    return [(name, dict(re.findall(argument_pattern, body, re.DOTALL)))]


def _gemma_call(name: str, body: str) -> list[WrittenCall]:
    """Read a call whose arguments look like `{count:3,zip:<|"|>94107<|"|>}`."""

    def as_json(token: re.Match[str]) -> str:
        if token["string"] is not None:
            return json.dumps(token["string"])
        return f'"{token["key"]}":' if token["key"] else token[0]

    return _json_call(name, GEMMA_TOKEN.sub(as_json, body))


def _python_calls(_name: str, body: str) -> list[WrittenCall]:
    """Read a list of calls such as `[find(zip="94107", open=True)]`, by rewriting it as JSON.

    Python's own parser would refuse a tool named `get-weather`, or an argument named `from`.
    """
    names = []

    def as_json(token: re.Match[str]) -> str:
        word = token["word"]
        if token["next"] == "(":
            names.append(word)
            return "{"
        if token["next"] == "=":
            return f'"{word}":'
        if word:
            return PYTHON_CONSTANTS.get(word, word)
        if token[0] == ")":
            return "}"
        inside = re.sub(r'\\.|["\t]', lambda old: JSON_ESCAPES.get(old[0], old[0]), token[0][1:-1])
        return f'"{inside}"'

    rewritten = PYTHON_TOKEN.sub(as_json, body)
    arguments = from_json(rewritten, allow_inf_nan=False)
    if not isinstance(arguments, list) or not all(isinstance(item, dict) for item in arguments):
        raise ValueError("not a list of calls")
    # pydantic's parser would keep the last of two values for one argument.
    json.loads(rewritten, object_pairs_hook=_refuse_repeated_keys)
    # A call that is nested in another leaves a name over, which `strict` refuses.
    return list(zip(names, arguments, strict=True))


def _refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> None:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("an argument is given twice")


def _python_call_lines(name: str, body: str) -> list[WrittenCall]:
    """Read Python-style calls that stand on a line each."""
    lines = [line for line in body.split("\n") if line.strip()]
    return _python_calls(name, f"[{','.join(lines)}]")


@dataclass(frozen=True)
class CallForm:
    """One family's markup. Its texts are regular expressions."""

    # Text that this is found in is read in this form.
    mark: str
    # What starts and ends each section of a reply: `call`, and perhaps `reasoning` and `answer`.
    # The start of a call may capture the tool's `name`.
    sections: dict[str, tuple[str, str]]
    # Given that name and the text of a call section, this returns the calls in it.
    read_calls: Callable[[str, str], list[WrittenCall]] = _json_call
    values_are_text: bool = False


FORMS = (
    # Qwen3-Coder, Qwen3.5 and Nemotron.
    CallForm(
        r"<tool_call>\s*<function=",
        {"call": (r"<tool_call>\s*<function=(?P<name>[^>\n]+)>", "</tool_call>")},
        partial(_tagged_call, r"<parameter=([^>\n]+)>\n?(.*?)\n?</parameter>"),
        values_are_text=True,
    ),
    # GLM.
    CallForm(
        r"<tool_call>[\w.-]+\s*(<arg_key>|</tool_call>)",
        {"call": (r"<tool_call>(?P<name>[\w.-]+)(?=[\s<])", "</tool_call>")},
        partial(_tagged_call, r"<arg_key>(.*?)</arg_key>\s*<arg_value>(.*?)</arg_value>"),
        values_are_text=True,
    ),
    # Gemma 4.
    CallForm(
        r"<\|tool_call>|<\|channel>thought",
        {
            "reasoning": (r"<\|channel>thought", r"<channel\|>"),
            "call": (r"<\|tool_call>call:(?P<name>[\w.-]+)(?=\{)", r"<tool_call\|>"),
        },
        _gemma_call,
    ),
    # gpt-oss.
    CallForm(
        r"<\|channel\|>",
        {
            "reasoning": (r"<\|channel\|>analysis<\|message\|>", r"<\|end\|>"),
            "answer": (r"<\|channel\|>(?:final|commentary)<\|message\|>", r"<\|end\|>"),
            "call": (r"to=functions\.(?P<name>[\w.-]+)[^{]*?<\|message\|>", r"<\|call\|>"),
        },
    ),
    # Mistral, since version 11 of its tokenizer.
    CallForm(
        r"\[TOOL_CALLS\]\s*[\w-]",
        {
            "call": (
                r"\[TOOL_CALLS\]\s*(?P<name>[\w.-]+)(?:\[CALL_ID\]\w+)?\[ARGS\]",
                r"(?=\[TOOL_CALLS\])",
            )
        },
    ),
    # LFM2.
    CallForm(
        r"<\|tool_call_start\|>",
        {"call": (r"<\|tool_call_start\|>", r"<\|tool_call_end\|>")},
        _python_calls,
    ),
    # Olmo 3.
    CallForm(
        "<function_calls>", {"call": ("<function_calls>", "</function_calls>")}, _python_call_lines
    ),
)


def read_marked_up_reply(text: str) -> MarkedUpReply | None:
    """Split a reply into prose, reasoning and calls. Return None if it is in no known markup.

    Raises ValueError if a call in it is broken.
    """
    form = next((form for form in FORMS if re.search(form.mark, text)), None)
    if form is None:
        return None
    # A section that is never closed runs to the end of the text.
    any_section = "|".join(
        rf"{start}(?P<{kind}>.*?)(?:{end}|\Z)" for kind, (start, end) in form.sections.items()
    )
    reply = MarkedUpReply(values_are_text=form.values_are_text)
    outside_sections, position = [], 0
    for section in re.finditer(any_section, text, re.DOTALL):
        outside_sections.append(text[position : section.start()])
        position = section.end()
        if section.lastgroup == "call":
            reply.calls += form.read_calls(section.groupdict().get("name", ""), section["call"])
        elif section.lastgroup == "reasoning":
            reply.reasoning = section["reasoning"].strip()
        else:
            reply.content = section["answer"].strip()
    outside_sections.append(text[position:])
    # Where a family marks its answer, whatever lies between the sections is only markup.
    if "answer" not in form.sections:
        reply.content = " ".join(piece.strip() for piece in outside_sections if piece).strip()
    return reply
