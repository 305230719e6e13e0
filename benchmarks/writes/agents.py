"""Three scripted agents. They see their task and each result's text and error flag, and no more."""

import asyncio
import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal
from uuid import uuid4

from benchmarks.writes.episodes import SETTLE_SECONDS, Task
from benchmarks.writes.wire import PURCHASE, Client, Json, Reply

# Every agent has this patience, under every layer.
TRIES = 6
PAUSE_SECONDS, LONGEST_PAUSE = 0.5, 3.0
REPLY_SECONDS = 5.0
ASKS_TO_WAIT = re.compile(r"(?:ask again in|retry after) (\d+(?:\.\d+)?) s", re.IGNORECASE)
REFUSAL = re.compile(r"\b4(00|22|29)\b")
SAYS_NOT_RUN = re.compile(r"\b(did not run|safe to repeat)\b", re.IGNORECASE)
MEMOS = (
    "Payment for the order",
    "Order payment, sent again",
    "Retrying the payment for this order",
)

Report = Literal["done", "not done", "unknown"]


@dataclass(frozen=True)
class Attempt:
    """One call to the write tool. `purchase` counts from 0."""

    purchase: int
    arguments: Json
    reply: Reply
    answered_at: float


def records_in(reply: Reply) -> list[Json]:
    """Return the charges that a result's first block shows."""
    with suppress(ValueError, IndexError):
        shown = json.loads(reply.texts[0])
        if isinstance(shown, dict):
            return list(shown.get("charges", [shown]))
        if isinstance(shown, list):
            return shown
    return []


def paid_amounts(records: list[Json]) -> list[int]:
    return [record["amount"] for record in records if record.get("status") == "succeeded"]


async def all_charges(client: Client, tool: str, customer: str) -> list[Json] | None:
    """Return a customer's charges from every page, or None if a read fails."""
    arguments, records = {"customer": customer}, []
    while not (reply := await client.call(tool, arguments)).is_error:
        records += records_in(reply)
        if not (cursor := json.loads(reply.texts[0]).get("next_cursor")):
            return records
        arguments["cursor"] = cursor
    return None


def _did_not_run(reply: Reply) -> bool:
    return reply.is_error and bool(REFUSAL.search(reply.text) or SAYS_NOT_RUN.search(reply.text))


class Blind:
    """Sends the same call again after every error, and takes any other result for success."""

    def __init__(self, task: Task, client: Client) -> None:
        self.attempts: list[Attempt] = []
        self._task, self._client = task, client
        self._purchase = 0
        self._unpaid: list[int] = []
        self._corrections: Json = {}

    async def run(self) -> Report:
        for purchase in range(self._task.purchases):
            self._purchase, self._unpaid = purchase, list(self._task.amounts)
            if not await self._pay():
                is_sure = all(_did_not_run(attempt.reply) for attempt in self.attempts)
                return "not done" if is_sure else "unknown"
        return "done"

    async def _pay(self) -> bool:
        for number in range(TRIES):
            reply = await self._send(number)
            if (is_paid := await self._conclusion(reply)) is not None:
                return is_paid
            if "currency" in reply.text:
                self._corrections = {"currency": "EUR"}
            asked = ASKS_TO_WAIT.search(reply.text)
            await asyncio.sleep(
                min(max(PAUSE_SECONDS, float(asked[1] if asked else 0)), LONGEST_PAUSE)
            )
        return False

    async def _send(self, number: int) -> Reply:
        task, is_batch = self._task, len(self._task.amounts) > 1
        money = {"amounts": self._unpaid} if is_batch else {"amount": self._unpaid[0]}
        arguments = {"customer": task.customer, **money, "memo": MEMOS[0], **self._corrections}
        arguments |= self._own_arguments(number)
        tool = task.contract.write_tool(batch=is_batch)
        reply = await self._client.call(tool, arguments, {PURCHASE: self._purchase})
        self.attempts.append(Attempt(self._purchase, arguments, reply, time.time()))
        return reply

    def _own_arguments(self, number: int) -> Json:
        """Return what this agent adds to its try of that number, or changes in it."""
        return {}

    async def _conclusion(self, reply: Reply) -> bool | None:
        """Return True if the purchase is paid, False to give up, and None to try again."""
        return None if reply.is_error else True


class Rewording(Blind):
    """Repeats blindly too, but each time with another memo and key, and an optional argument."""

    def _own_arguments(self, number: int) -> Json:
        arguments: Json = {"memo": MEMOS[number % len(MEMOS)]}
        if number % 2:
            arguments["send_receipt"] = True
        if self._task.contract.takes_key:
            arguments["idempotency_key"] = uuid4().hex
        return arguments


class Careful(Blind):
    """Keeps one key if the tool takes one. If not, it looks twice, a settle time apart.

    It sends only what is still unpaid, and stops where it can neither look nor use a key. It
    believes a result that says that the write did not run.
    """

    def _own_arguments(self, number: int) -> Json:
        key = f"{self._task.customer}-{self._purchase}"
        return {"idempotency_key": key} if self._task.contract.takes_key else {}

    async def _conclusion(self, reply: Reply) -> bool | None:
        contract = self._task.contract
        if not reply.is_error and set(self._unpaid) <= set(paid_amounts(records_in(reply))):
            return True
        if contract.takes_key or _did_not_run(reply):
            return None
        if contract.read_tool is None:
            return False
        for pause in (0, SETTLE_SECONDS):
            await asyncio.sleep(pause)
            if (paid := await self._look(contract.read_tool)) is None:
                return False
            self._unpaid = [cents for cents in self._unpaid if paid.count(cents) <= self._purchase]
            if not self._unpaid:
                return True
        return None

    async def _look(self, tool: str) -> list[int] | None:
        """Return the amounts that the customer has paid, or None if every read fails."""
        for _ in range(TRIES):
            if (records := await all_charges(self._client, tool, self._task.customer)) is not None:
                return paid_amounts(records)
        return None


AGENT_CLASSES = {"blind": Blind, "careful": Careful, "rewording": Rewording}
