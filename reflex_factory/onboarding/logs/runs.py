"""What every log format is read into."""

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
    tool: str
    arguments: dict[str, Any]
    text: str
    # The log's own word on whether it is an error.
    flagged: bool | None = None
    # How often the user had spoken by then.
    turn: int = 0
    # Our proxy changed it, so it is not the server's own.
    tampered: bool = False
    call_id: str | None = None


@dataclass
class LoggedRun:
    where: str
    format: str
    exchanges: list[Exchange] = field(default_factory=list)
    said: list[str] = field(default_factory=list)
    # Further text that an error may quote: the run's input, or turns that are counted elsewhere.
    context: list[str] = field(default_factory=list)
    prompts: list[str] = field(default_factory=list)
    # For a logged request, a hash of its conversation up to each message.
    history: list[int] = field(default_factory=list)
    # What in its messages was not understood.
    doubts: set[str] = field(default_factory=set)
    task: str | None = None
    success: bool | None = None
    read_only: set[str] = field(default_factory=set)
    # A further part of a run that is already counted.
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
        return self.size > PART_CHARACTERS or len(self.exchanges) + len(self.said) > PART_EXCHANGES

    def next_part(self) -> "LoggedRun":
        part = LoggedRun(self.where, self.format, read_only=self.read_only, continued=True)
        part.prompts, part.context = self.prompts[-1:], [*self.said, *self.context]
        for exchange in reversed(self.exchanges):
            part.remember(exchange)
        ends = accumulate(map(len, part.context))
        part.context = part.context[: sum(end <= CARRIED_CHARACTERS for end in ends)]
        return part


@dataclass(frozen=True)
class Problem:
    where: str
    cause: str
    # Whether the record was read, though not all of it was understood.
    partly_read: bool = False

    def __str__(self) -> str:
        return f"{'Partly read' if self.partly_read else 'Skipped'} {self.where}: {self.cause}"

    @property
    def file(self) -> str:
        return re.sub(r"[:#]\d+$", "", self.where)


def decoded(value: Any) -> Any:
    """Logs often keep a nested value as JSON text."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return value


def as_arguments(value: Any) -> dict[str, Any]:
    value = decoded(value)
    if isinstance(value, dict):
        # Parquet fills in the arguments that other calls have.
        return {name: each for name, each in value.items() if each is not None}
    return {"input": value} if value else {}


def as_text(content: Any) -> str:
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
