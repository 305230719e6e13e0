"""What every log format is read into."""

import json
from dataclasses import dataclass, field
from typing import Any

# A longer run is handed on in parts, so that memory stays bounded.
PART_CHARACTERS = 8 << 20
PART_EXCHANGES = 5000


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


@dataclass
class LoggedRun:
    where: str
    format: str
    exchanges: list[Exchange] = field(default_factory=list)
    said: list[str] = field(default_factory=list)
    task: str | None = None
    success: bool | None = None
    read_only: set[str] = field(default_factory=set)
    # A further part of a run that is already counted.
    continued: bool = False
    size: int = 0

    def add(self, exchange: Exchange) -> None:
        self.exchanges.append(exchange)
        self.size += len(exchange.text) + len(str(exchange.arguments))

    @property
    def full(self) -> bool:
        return self.size > PART_CHARACTERS or len(self.exchanges) + len(self.said) > PART_EXCHANGES

    def next_part(self) -> "LoggedRun":
        return LoggedRun(self.where, self.format, read_only=self.read_only, continued=True)


@dataclass(frozen=True)
class Problem:
    where: str
    cause: str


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
