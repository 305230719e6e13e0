"""Defines the records that every log format is read into: a run, and the tool calls in it."""

import json
import re
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from reflex_factory.protect.wording.unflagged import is_error

# A longer run is handed on in parts, so that memory stays bounded.
PART_CHARACTERS = 8 << 20
PART_EXCHANGES = 5000
# How much of a run's earlier parts is searched for the values that a later error may quote.
CARRIED_CHARACTERS = 2 << 20
COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")


@dataclass
class Exchange:
    """One logged tool call, with the text of its result."""

    tool: str
    arguments: dict[str, Any]
    text: str
    # Whether the log marks the result as an error, or None if it does not say.
    flagged: bool | None = None
    # The number of messages that the user had sent before this result.
    turn: int = 0
    # Whether our proxy changed the result, so that it is not the server's own.
    tampered: bool = False
    call_id: str | None = None


@dataclass
class LoggedRun:
    """One run of an agent, or one part of a run that is too long to hold in memory."""

    # The file and the line or record at which the run starts.
    where: str
    format: str
    exchanges: list[Exchange] = field(default_factory=list)
    # The user's messages.
    said: list[str] = field(default_factory=list)
    # Further text that an error may quote: the run's input, or turns that are counted elsewhere.
    context: list[str] = field(default_factory=list)
    prompts: list[str] = field(default_factory=list)
    # For a logged request, a hash of its conversation up to each message.
    history: list[int] = field(default_factory=list)
    # Descriptions of whatever was not understood in the run's messages.
    doubts: set[str] = field(default_factory=set)
    task: str | None = None
    success: bool | None = None
    read_only: set[str] = field(default_factory=set)
    # Whether this is a later part of a run that is already counted.
    continued: bool = False
    size: int = 0

    def add(self, exchange: Exchange) -> None:
        if "\x1b" in exchange.text:
            exchange.text = COLOUR_CODE.sub("", exchange.text)
        self.exchanges.append(exchange)
        self.size += len(exchange.text) + len(str(exchange.arguments))

    def remember(self, exchange: Exchange) -> None:
        """Keep the values of a call that is counted elsewhere, since an error may quote them."""
        self.context.append(as_text(exchange.arguments))
        if not is_error(exchange.text, exchange.flagged):
            self.context.append(exchange.text)

    @property
    def full(self) -> bool:
        """Return whether the run is so large that it should go on in a new part."""
        return self.size > PART_CHARACTERS or len(self.exchanges) + len(self.said) > PART_EXCHANGES

    def next_part(self) -> "LoggedRun":
        """Return an empty continuation that keeps what later errors may quote from this part."""
        part = LoggedRun(self.where, self.format, read_only=self.read_only, continued=True)
        part.prompts, part.context = self.prompts[-1:], [*self.said, *self.context]
        for exchange in reversed(self.exchanges):
            part.remember(exchange)
        ends = accumulate(map(len, part.context))
        part.context = part.context[: sum(end <= CARRIED_CHARACTERS for end in ends)]
        return part


@dataclass(frozen=True)
class Problem:
    """Says where a log could not be read, or not all of it, and why."""

    where: str
    cause: str
    # Whether the record was read, though not all of it was understood.
    partly_read: bool = False

    def __str__(self) -> str:
        return f"{'Partly read' if self.partly_read else 'Skipped'} {self.where}: {self.cause}"

    @property
    def file(self) -> str:
        """Return the file's name, without the number of the line or record."""
        return re.sub(r"[:#]\d+$", "", self.where)


def decoded(value: Any) -> Any:
    """Return the list or mapping that a JSON text holds. Any other value is returned as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return value


def as_arguments(value: Any) -> dict[str, Any]:
    """Return logged arguments as a mapping. Any other value is put under the key `input`."""
    value = decoded(value)
    if isinstance(value, dict):
        # Parquet fills in the arguments that other calls have.
        return {name: argument for name, argument in value.items() if argument is not None}
    return {"input": value} if value else {}


def as_text(content: Any) -> str:
    """Return a message's content as text: the text of its blocks, or else its JSON."""
    if isinstance(content, str) or content is None:
        return content or ""
    parts = content if isinstance(content, list) else []
    if len(parts) == 1 and isinstance(parts[0], dict) and set(parts[0]) == {"json"}:
        return as_text(parts[0]["json"])
    if parts and all(isinstance(p, dict) and ("type" in p or set(p) == {"text"}) for p in parts):
        texts = [part["text"] for part in parts if isinstance(part.get("text"), str)]
        if texts:
            return "\n".join(texts)
    return json.dumps(content, ensure_ascii=False, default=str)
