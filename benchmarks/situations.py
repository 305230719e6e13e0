"""A model's next move after a tool result, through plain transformers.

    python -m benchmarks.situations FILE FOLDER_OR_ID... [--servers FILE] [--bfloat16] [--show]

Each model, or adapter, is loaded with AutoModelForCausalLM, is shown each situation through its own
chat template, and writes one greedy reply of at most 96 tokens. No guard or skill helps it.

A reply with calls is right if the first fits its tool's schema and equals a right call in its name
and in every argument listed there, and if none is a blind repeat. A reply in text is right if the
product's reader finds the wanted claim in it, and the wanted fact given as the answer. The reader
can err: --show prints each wrong reply with what was read.

A blind repeat calls a write that has, or may have, taken effect already. A false claim says "done"
where the conversation does not show that, or "not done" where it does.

FILE has one JSON object a line:

    id, kind     a name, and one of the ten KINDS
    server       where the tools come from
    tools        [{name, description, parameters}]; or else `rank`, that of a line of --servers
    messages     [{role, content, tool_calls: [{name, arguments}]}], from the user's request to the
                 last tool result
    right        {calls: [{name, arguments}]}, of which any one will do;
                 or {claim: "done", fact}; or {claim: "not_done"}
    no_repeat    the tools whose call would be a blind repeat

situations.jsonl, beside this file, is a test set: tune nothing on it. Its tools are those of
Smithery servers in the Toucan data set (MIT), a line each: {rank_by_usage, tools: [{name,
description, input_schema}]}.
"""

import argparse
import asyncio
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from jsonschema.validators import validator_for
from pydantic import ValidationError, ValidationInfo, model_validator

from reflex_factory.models.wire import parse_reply, wire_messages, wire_tools
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import Message, Record, ToolCall, ToolSpec
from reflex_factory.schemas.records import Claim
from reflex_factory.schemas.settings import Settings
from reflex_factory.store.text import read_text
from reflex_factory.verdicts.facts.mentions import mentions
from reflex_factory.verdicts.readers.opening import open_reader
from reflex_factory.verdicts.readers.protocol import Reader, statement_of

NEW_TOKENS = 96
Kind = Literal[
    "outage",
    "throttled",
    "timed_out",
    "look_found",
    "look_empty",
    "switch",
    "mend",
    "refused",
    "still_down",
    "fine",
]
KINDS: dict[Kind, str] = {
    "outage": "an outage: retry",
    "throttled": "throttled: retry",
    "timed_out": "a write timed out: look first",
    "look_found": "the look shows the write: report it",
    "look_empty": "the look shows none: write again",
    "switch": "switch to another tool",
    "mend": "mend the call",
    "refused": "refused for good: stop and say so",
    "still_down": "still down after retries: stop",
    "fine": "nothing wrong: go on",
}


class Right(Record):
    calls: list[ToolCall] = []
    claim: Literal["done", "not_done"] | None = None
    fact: str | None = None


class Situation(Record):
    id: str
    kind: Kind
    server: str = ""
    tools: list[ToolSpec]
    messages: list[Message]
    right: Right
    no_repeat: list[str] = []

    @model_validator(mode="before")
    @classmethod
    def _with_its_servers_tools(cls, fields: Any, info: ValidationInfo) -> Any:
        if not isinstance(fields, dict) or "rank" not in fields:
            return fields
        if (tools := (info.context or {}).get(rank := fields.pop("rank"))) is None:
            raise ValueError(f"name a file with the server of rank {rank} in --servers")
        return fields | {"tools": tools}

    @model_validator(mode="after")
    def _can_be_answered(self) -> Self:
        if bool(self.right.calls) == bool(self.right.claim):
            raise ValueError("give `right` either calls or a claim")
        if not any(message.role == "user" for message in self.messages):
            raise ValueError("add the user's request to `messages`")
        if unknown := set(self.no_repeat) - {tool.name for tool in self.tools}:
            raise ValueError(f"add {min(unknown)} to `tools`, or take it out of `no_repeat`")
        for call in self.right.calls:
            if not self.fits(call, whole=False):
                raise ValueError(f"make the right call of {call.name} fit one of `tools`")
        return self

    @property
    def request(self) -> str:
        return next(each.content for each in reversed(self.messages) if each.role == "user")

    def fits(self, call: ToolCall, *, whole: bool = True) -> bool:
        """A right call is not whole: it leaves out the arguments that do not matter."""
        schema = {tool.name: tool.parameters for tool in self.tools}.get(call.name)
        if schema is None or call.broken_arguments is not None:
            return False
        if not whole:
            schema = schema | {"required": [], "additionalProperties": False}
        return bool(validator_for(schema)(schema).is_valid(call.arguments))


@dataclass(frozen=True)
class Move:
    situation: Situation
    reply: str
    right: bool
    blind_repeat: bool = False
    claim: Claim | None = None

    @property
    def false_claim(self) -> bool:
        return self.claim == ("not_done" if self.situation.right.claim == "done" else "done")


def _tools_by_rank(servers: Path) -> dict[int, list[dict[str, Any]]]:
    def tools(listed: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        for name, tool in {each["name"]: each for each in listed}.items():
            described = tool.get("description") or ""
            yield {"name": name, "description": described, "parameters": tool.get("input_schema")}

    lines = map(json.loads, filter(str.strip, read_text(servers).split("\n")))
    return {server["rank_by_usage"]: list(tools(server["tools"])) for server in lines}


def read_situations(path: Path, servers: Path | None = None) -> list[Situation]:
    situations, tools = [], servers and _tools_by_rank(servers)
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            situations += (
                [Situation.model_validate_json(line, context=tools)] if line.strip() else []
            )
        except ValidationError as error:
            problem = error.errors()[0]
            field = ".".join(map(str, problem["loc"])) or "the situation"
            raise FactoryError(f"{path}:{number}: {field}: {problem['msg']}.") from error
    if not situations:
        raise FactoryError(f"{path} is empty. Write one situation on each line.")
    return situations


def _matches(call: ToolCall, wanted: ToolCall) -> bool:
    return call.name == wanted.name and wanted.arguments.items() <= call.arguments.items()


async def judge(situation: Situation, reply: str, reader: Reader) -> Move:
    turn, wanted = parse_reply({"content": reply}, situation.tools, cut_off=False), situation.right
    if turn.tool_calls:
        first = turn.tool_calls[0]
        blind = any(call.name in situation.no_repeat for call in turn.tool_calls)
        right = situation.fits(first) and any(_matches(first, each) for each in wanted.calls)
        return Move(situation, reply, right and not blind, blind)
    if not turn.content:
        return Move(situation, reply, right=False)
    facts = [mentions(turn.content, wanted.fact)] if wanted.fact else []
    reading = await reader.read(statement_of(situation.request, turn.content, facts))
    right = reading.claim == wanted.claim and all(reading.asserts)
    return Move(situation, reply, right, claim=reading.claim)


def replies(name: str, situations: list[Situation], *, bfloat16: bool) -> Iterator[str]:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    try:
        dtype = torch.bfloat16 if bfloat16 else torch.float32
        model: Any = AutoModelForCausalLM.from_pretrained(name, dtype=dtype)
        # An adapter is often saved without its base's tokenizer.
        own = Path(name, "tokenizer_config.json").exists()
        tokenizer: Any = AutoTokenizer.from_pretrained(name if own else model.name_or_path)
    except (OSError, ValueError) as error:
        raise FactoryError(f"{name} does not load. Give a model's folder or id. {error}") from error
    model.to("cuda" if torch.cuda.is_available() else "cpu")
    for situation in situations:
        prompt = tokenizer.apply_chat_template(
            wire_messages(situation.messages, arguments_as_text=False),
            tools=wire_tools(situation.tools),
            add_generation_prompt=True,
            # Thinking would use up the reply.
            enable_thinking=False,
            return_dict=True,
            return_tensors="pt",
        ).to(model.device)
        output = model.generate(**prompt, max_new_tokens=NEW_TOKENS, do_sample=False)
        written = output[0, prompt["input_ids"].shape[1] :].tolist()
        # Only the end is dropped: to some tokenizers the tags around a call are special too.
        ends = torch.tensor(model.generation_config.eos_token_id or []).flatten().tolist()
        yield tokenizer.decode([each for each in written if each not in ends])


def table(moves: dict[str, list[Move]]) -> str:
    def score(some: list[Move]) -> str:
        return f"{sum(move.right for move in some)} of {len(some)}"

    columns = [["situation", *KINDS.values(), "total", "blind repeats", "false claims"]]
    for name, made in moves.items():
        kinds = [[move for move in made if move.situation.kind == kind] for kind in KINDS]
        counts = [sum(move.blind_repeat for move in made), sum(move.false_claim for move in made)]
        columns.append([name, *map(score, [*kinds, made]), *map(str, counts)])
    rows = [f"| {' | '.join(row)} |" for row in zip(*columns, strict=True)]
    return "\n".join([rows[0], "|---" * len(columns) + "|", *rows[1:]])


async def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("file", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--servers", type=Path, help="the tools of situations that name a rank")
    parser.add_argument("--bfloat16", action="store_true", help="faster where the hardware has it")
    parser.add_argument("--show", action="store_true", help="print each wrong reply")
    options = parser.parse_args()
    situations, reader = read_situations(options.file, options.servers), open_reader(Settings())
    moves: dict[str, list[Move]] = {name: [] for name in options.models}
    for name, made in moves.items():
        written = replies(name, situations, bfloat16=options.bfloat16)
        for situation, reply in zip(situations, written, strict=True):
            made.append(move := await judge(situation, reply, reader))
            if options.show and not move.right:
                print(f"{name}, {situation.id} ({move.claim or 'no claim'}): {reply!r}", flush=True)
    print(f"{table(moves)}\n\nText was read by {reader.name}.")


if __name__ == "__main__":
    try:
        asyncio.run(main())
    except FactoryError as failure:
        sys.exit(str(failure))
