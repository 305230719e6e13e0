"""Has a model write a database and then its tools, and repair each until the audit passes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reflex_factory.envs.folders import write_spec
from reflex_factory.envs.protocol import EnvSpec
from reflex_factory.envs.sandbox.jail import require_sandbox
from reflex_factory.envs.sandbox.process import Sandbox
from reflex_factory.envs.sources.sandbox import SandboxedSource
from reflex_factory.models.protocol import Model, Request
from reflex_factory.runtime.templates import render_prompt
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import Message, Record, ToolSpec
from reflex_factory.schemas.traits import ToolTraits
from reflex_factory.store.atomic import write_bytes
from reflex_factory.store.text import read_text
from reflex_factory.store.user_files import read_yaml

DATABASE_ROUNDS = 3
REPAIRS = 3
MOST_PROBLEMS = 12
CUT_OFF = "The reply was cut off. Write less."
FENCE = re.compile(r"^```[ \t]*(\w*)[^\n]*\n(.*?)^```", re.DOTALL | re.MULTILINE)


class RejectedError(Exception):
    """A topic gave no usable environment. Other topics are still built."""


@dataclass(frozen=True)
class Topic:
    """Describes the environment that the model should write."""

    text: str
    # These are a real server's tools, if the environment should imitate one.
    tools: list[ToolSpec]


class Outline(Record):
    """The settings that the model may write in env.yaml. They cannot turn the sandbox off."""

    description: str
    system_prompt: str = ""
    ignore_columns: list[str] = []
    tools: dict[str, ToolTraits] = {}
    examples: dict[str, list[Any]] = {}


def _blocks(reply: str, *languages: str) -> list[str]:
    """Return a reply's fenced code blocks, or raise unless each language has one."""
    found = FENCE.findall(reply)
    if len(found) != len(languages):
        raise FactoryError(
            f"Reply with exactly these fenced blocks, in order: {', '.join(languages)}."
        )
    return [text for _, text in found]


def _audit(folder: Path, part: str) -> Any:
    """Return what the `Auditor` method named `part` reports, running it in the sandbox."""
    with Sandbox("reflex_factory.onboarding.builder.audit:Auditor", folder) as sandbox:
        return sandbox.ask(part)


async def _draft_and_repair(
    model: Model, prompt: str, folder: Path, problems_in: Callable[[str], list[str]]
) -> None:
    """Ask the model, and send back the problems of each reply until one has none.

    Raise `RejectedError` if problems remain after the last repair.
    """
    messages = [Message(role="user", content=prompt)]
    for attempt in range(REPAIRS + 1):
        reply = await model.reply(Request(messages, sample=attempt))
        try:
            problems = [CUT_OFF] if reply.cut_off else problems_in(reply.content)
        except FactoryError as error:
            problems = [str(error)]
        if not problems:
            return
        # The draft's path differs from run to run, and would spoil the reply cache.
        problems = [
            re.sub(rf"\S*{re.escape(folder.parent.name)}/{re.escape(folder.name)}/", "", problem)
            for problem in problems
        ]
        feedback = render_prompt(__file__, "repair", problems=problems[:MOST_PROBLEMS])
        messages = [messages[0], reply, Message(role="user", content=feedback)]
    raise RejectedError(f"still wrong after {REPAIRS} repairs: {' '.join(problems[:3])}")


async def draft_database(model: Model, topic: Topic, folder: Path) -> None:
    """Have the model write database.sql, and enlarge it in each further round."""
    require_sandbox()
    path, sizes = folder / "database.sql", [0]

    def problems_in(reply: str) -> list[str]:
        write_bytes(path, _blocks(reply, "sql")[0].encode())
        found = _audit(folder, "database")
        if not found["problems"] and found["size"] <= sizes[-1]:
            return ["It has no more tables or rows than before."]
        if not found["problems"]:
            sizes.append(found["size"])
        return list(found["problems"])

    for number in range(DATABASE_ROUNDS):
        prompt = render_prompt(
            __file__, "database", topic=topic, earlier=number and read_text(path)
        )
        await _draft_and_repair(model, prompt, folder, problems_in)


def _missing_tools(wanted: list[ToolSpec], written: list[ToolSpec]) -> list[str]:
    """Return a problem for each wanted tool that is missing, or lacks a required argument."""
    arguments = {tool.name: set(tool.parameters["properties"]) for tool in written}
    return [
        f"There must be a tool {tool.name} that takes: {', '.join(needed) or 'anything'}."
        for tool in wanted
        for needed in [tool.parameters.get("required", [])]
        if tool.name not in arguments or set(needed) - arguments[tool.name]
    ]


async def draft_tools(model: Model, topic: Topic, folder: Path, max_calls: int) -> Outline:
    """Have the model write tools.py, tests.py and env.yaml, and return its accepted outline."""
    outlines: list[Outline] = []

    def problems_in(reply: str) -> list[str]:
        texts = _blocks(reply, "python", "python", "yaml")
        for name, text in zip(("tools.py", "tests.py", "env.yaml"), texts, strict=True):
            write_bytes(folder / name, text.encode())
        outlines.append(outline := read_yaml(folder / "env.yaml", Outline))
        spec = EnvSpec(
            **outline.model_dump(exclude={"examples"}), max_calls=max_calls, sandbox=True
        )
        write_spec(folder, spec)
        problems: list[str] = _audit(folder, "tools")
        definition = SandboxedSource(folder, spec)
        with definition.sandbox:
            return problems + (_missing_tools(topic.tools, definition.tools) if topic.tools else [])

    prompt = render_prompt(
        __file__, "tools", topic=topic, database=read_text(folder / "database.sql")
    )
    await _draft_and_repair(model, prompt, folder, problems_in)
    return outlines[-1]
