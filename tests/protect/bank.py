"""A bank behind recovery, with a simulated clock and no transport."""

import json
from dataclasses import dataclass, field

from reflex_factory.protect.bookkeeping import Book, Call
from reflex_factory.protect.caller import Caller
from reflex_factory.protect.calls import Channel, Clock, Result
from reflex_factory.protect.ledger.sqlite import MemoryLedger
from reflex_factory.protect.recovery import Recovery
from reflex_factory.protect.tools import Catalog, Declarations
from reflex_factory.schemas.messages import ToolSpec
from reflex_factory.schemas.traits import ToolTraits
from tests.support.cases import wait

TIMEOUT = "504 Gateway Timeout"
ADA = Caller("first session", "first token")
PAYMENT = {"customer": "ada", "amount": 5}


def spec(name, *required, description="", **properties):
    properties = {key: {} for key in required} | properties
    schema = {"properties": properties, "required": list(required)}
    return ToolSpec(name=name, description=description, parameters=schema)


@dataclass
class Mishap:
    """The next write ends with `error`. Its record shows after `delay` seconds, or never."""

    error: str = TIMEOUT
    delay: float | None = 0
    status: str = "paid"


@dataclass
class BankChannel(Channel):
    bank: "Bank"
    tool: str
    arguments: dict
    caller: Caller
    arrived: float
    callbacks: list = field(default_factory=list)

    async def send(self, arguments=None):
        return self.bank.serve(self.tool, arguments or self.arguments)

    async def read(self, tool, arguments, seconds):
        return self.bank.serve(tool, arguments)

    def on_delivery(self, callback):
        self.callbacks.append(callback)

    async def ask_person(self, hold, question, decide, seconds):
        if self.bank.person is not None:
            decide(self.bank.person)


class Bank:
    def __init__(self, *mishaps, read_back=True, key=False, listing=None, read=None, **options):
        self.mishaps, self.now, self.person = list(mishaps), 1000.0, None
        self.records, self.calls, self.keys = [], [], {}
        self.listing = listing or (lambda records, arguments: records)
        optional = {"memo": {}, "currency": {}} | ({"idempotency_key": {}} if key else {})
        specs = [spec("charge", "customer", "amount", **optional), read or spec("charges")]
        traits = {
            "charge": ToolTraits(read_back="charges" if read_back else None),
            "charges": ToolTraits(read_only=True),
        }
        self.catalog = Catalog(specs, Declarations([traits]))
        self.ledger = options.pop("ledger", None) or MemoryLedger()
        self.book = Book(self.ledger, clock=Clock(lambda: self.now, self.sleep))
        self.recovery = Recovery(self.book, **options)

    async def sleep(self, seconds):
        self.now += seconds

    def add(self, delay=0, **fields):
        record = {"id": f"C-{len(self.records) + 1}", "status": "paid"} | fields
        self.records.append((self.now + delay, record))
        return record

    def serve(self, tool, arguments):
        self.calls.append((tool, arguments))
        if tool == "charges":
            shown = [record for visible, record in self.records if visible <= self.now]
            listed = self.listing(shown, arguments)
            if isinstance(listed, Result):
                return listed
            return Result(listed if isinstance(listed, str) else json.dumps(listed))
        mishap, fields = self.mishaps.pop(0) if self.mishaps else None, dict(arguments)
        record = self.keys.get(key := fields.pop("idempotency_key", None))
        if record and not fields.items() <= record.items():
            return Result("This key was first used with other parameters.", failed=True)
        if not record and not (mishap and mishap.delay is None):
            more = {"delay": mishap.delay, "status": mishap.status} if mishap else {}
            record = self.add(**fields, **more)
            self.keys |= {key: record} if key else {}
        if mishap:
            return Result(mishap.error, failed=True)
        return Result(json.dumps(record), payload=record, size=100)

    def call(self, tool, arguments, caller=ADA, heard=True):
        self.now += 1
        self.channel = BankChannel(self, tool, arguments, caller, self.now)
        answer = wait(self.recovery.call(Call(self.catalog[tool], arguments, self.channel)))
        for callback in self.channel.callbacks:
            callback(heard)
        return answer

    def charge(self, caller=ADA, heard=True, **changes):
        return self.call("charge", PAYMENT | changes, caller, heard)

    def charge_until_done(self, **changes):
        """Repeat after each error, and wait as long as the answer asks."""
        for _ in range(5):
            if not (answer := self.charge(**changes)).failed:
                break
            self.now += (answer.outcome and answer.outcome.retry_after) or 0
        return answer

    @property
    def sent(self):
        return [arguments for tool, arguments in self.calls if tool == "charge"]
