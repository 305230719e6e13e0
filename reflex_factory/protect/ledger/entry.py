"""One write in the ledger."""

from dataclasses import dataclass, field
from typing import Any, Literal

from reflex_factory.protect.caller import Caller

# sent: the call has left, and its caller is waiting.
# unknown: it may or may not have run.
# done: a reply came, a read-back showed its record, or a person said that it ran.
# A write that was refused, or released, has no entry.
State = Literal["sent", "unknown", "done"]
NEVER = 1e18


@dataclass(frozen=True)
class Baseline:
    """What the read-back gave just before the write, as hashes."""

    read_hash: str
    # For each record that could be taken for the write: the hash of its id, and of all of it.
    records: list[list[str]]
    is_complete: bool
    # The number of rows, if the server may have cut the list off there without saying so.
    suspected_cap: int = 0


@dataclass(frozen=True)
class Entry:
    """All that is stored about one write."""

    id: str
    # A hash of its server, since several servers may share a ledger that the user named.
    server: str
    tool: str
    identity: str
    # With secrets taken out, and long texts cut.
    arguments: dict[str, Any]
    caller: Caller
    # The open ledger that sent it. While that is alive, `sent` means that the call is running.
    owner: str
    arrived: float
    # When it entered its state. The settle time counts from here.
    since: float
    state: State = "sent"
    # From then on a repeat is a new write.
    ends: float = NEVER
    idempotency_key: Any = None
    baseline: Baseline | None = None
    # The released write that this one repeats.
    replaces: str | None = None
    task: str | None = None
    # The start of the error, for the person who must decide.
    error: str = ""
    # A reply that its caller did not get, as text and as JSON. One that holds a key is not kept.
    reply: dict[str, Any] | None = None
    # A hash of the id of the record that the reply announced.
    record_id: str = ""
    # The first caller has been told that it ran, with its record if there is one.
    is_shown: bool = False
    # The read-back showed a failed record while a resend with the key could still land.
    has_failed_record: bool = False
    # Callers who may or may not be the first one, and when each of them may send its own.
    passes: dict[str, float] = field(default_factory=dict)
