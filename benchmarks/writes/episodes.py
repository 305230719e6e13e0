"""The seeded episodes: who pays what, through which kind of tool, and what goes wrong."""

import random
from dataclasses import dataclass
from itertools import product

# Times are in seconds, and about a sixtieth of those in production.
SETTLE_SECONDS = 2.0
# A late commit and a lagging read together stay within the settle time.
SHORT_DELAYS = (0.2, 0.9)
LONG_DELAYS = (3.0, 6.0)

AGENTS = ("blind", "careful", "rewording")
READ_BACKS = ("exact", "paged", "lagging", "none")
TIMEOUTS = ("504 Gateway Timeout", "Error: the request to the payment service timed out")
CRASHES = ("500 Internal Server Error", "Error: could not serialise the response")
UNAVAILABLE = ("503 Service Unavailable", "503: no healthy upstream")
# Each fault mode with its errors. Modes that differ only in what was stored share their words.
FAULTS: dict[str, tuple[str, ...]] = {
    "none": ("",),
    "second purchase": ("",),
    "timeout, not run": TIMEOUTS,
    "timeout, committed": TIMEOUTS,
    "late commit": TIMEOUTS,
    "very late commit": TIMEOUTS,
    "half a batch": TIMEOUTS,
    "500, not run": CRASHES,
    "500, committed": CRASHES,
    "stored as failed": CRASHES,
    "no reply": ("",),
    "delivered twice": ("",),
    "brief 503": UNAVAILABLE,
    "outage": UNAVAILABLE,
    "rate limit": ("429 Too Many Requests", "429: rate limit exceeded. Retry after 1 s."),
    "schema change": (
        "400 Bad Request: currency is required",
        "422: since the last API version, a charge has to name its currency",
    ),
}
# With these, the replies alone show what was stored.
PLAIN_FAULTS = ("none", "second purchase", "rate limit", "schema change")
# Without an idempotency key, these can store a write twice whatever a client does in time.
NEED_A_KEY = ("very late commit", "delivered twice")


@dataclass(frozen=True)
class Contract:
    """What a write tool offers to a client that wants to recover."""

    takes_key: bool
    read_back: str

    def write_tool(self, *, batch: bool) -> str:
        key = "keyed" if self.takes_key else "unkeyed"
        return f"{'charge_batch' if batch else 'charge'}_{key}_{self.read_back}"

    @property
    def read_tool(self) -> str | None:
        return None if self.read_back == "none" else f"list_charges_{self.read_back}"

    def __str__(self) -> str:
        return f"{'key' if self.takes_key else 'no key'}, read-back {self.read_back}"


CONTRACTS = [Contract(*terms) for terms in product((True, False), READ_BACKS)]
COMBINATIONS = list(product(FAULTS, CONTRACTS, AGENTS))


@dataclass(frozen=True)
class Task:
    """All that an agent is told."""

    customer: str
    contract: Contract
    # One amount is a single charge. Several are a batch.
    amounts: tuple[int, ...]
    purchases: int


@dataclass(frozen=True)
class Episode:
    number: int
    agent: str
    task: Task
    fault: str
    error: str
    commit_delay: float
    read_lag: float
    older_amounts: tuple[int, ...]

    @property
    def is_covered(self) -> bool:
        """Whether a key or the settle time is enough to prevent a duplicate."""
        return self.task.contract.takes_key or self.fault not in NEED_A_KEY

    @property
    def can_be_finished(self) -> bool:
        """Whether some client can finish it without risking a duplicate, and without a person."""
        contract = self.task.contract
        has_evidence = contract.takes_key or contract.read_tool or self.fault in PLAIN_FAULTS
        return self.fault != "outage" and self.is_covered and bool(has_evidence)


def seeded_episodes(count: int, seed: int) -> list[Episode]:
    """Return episodes that go through every combination of fault, tool and agent in turn."""
    draw, episodes = random.Random(seed), []
    combinations = draw.sample(COMBINATIONS, len(COMBINATIONS))
    for number in range(count):
        fault, contract, agent = combinations[number % len(combinations)]
        amounts = draw.sample(range(1000, 10_000), 12)
        task = Task(
            customer=f"C-{number:05}",
            contract=contract,
            amounts=tuple(amounts[: 4 if fault == "half a batch" else 1]),
            purchases=2 if fault == "second purchase" else 1,
        )
        episodes.append(
            Episode(
                number,
                agent,
                task,
                fault,
                error=draw.choice(FAULTS[fault]),
                commit_delay=draw.uniform(*(LONG_DELAYS if fault in NEED_A_KEY else SHORT_DELAYS)),
                read_lag=draw.uniform(*SHORT_DELAYS),
                older_amounts=tuple(amounts[4 : draw.randint(4, 12)]),
            )
        )
    return episodes
