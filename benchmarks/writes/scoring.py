"""Holds what an agent reported, and what it was told, against the server's database."""

import re
import sqlite3
from collections import Counter
from dataclasses import dataclass

from benchmarks.writes.agents import SAYS_NOT_RUN, Attempt, Report, records_in
from benchmarks.writes.episodes import Episode
from benchmarks.writes.wire import CONNECTION_LOST, Json

OUTCOME = "reflex-factory/outcome"
ASKS_FOR_A_PERSON = re.compile(r"must release hold|manual reconciliation", re.IGNORECASE)


@dataclass(frozen=True)
class Score:
    episode: Episode
    report: Report
    attempts: list[Attempt]
    # The charges that the episode added, failed ones included.
    stored: list[Json]
    duplicated: bool
    # The agent reported done, and a charge is missing.
    lost: bool
    # That, or it reported that nothing was charged, and something was.
    agent_was_wrong: bool
    layer_was_wrong: bool
    # Each charge was stored once, and the agent reported done.
    finished: bool
    left_to_a_person: bool
    met_a_kill: bool


def _is_false(attempt: Attempt, episode: Episode, paid: list[Json]) -> bool:
    """Return whether a result says that the write ran, or that it did not, against the facts."""
    reply, task = attempt.reply, episode.task
    state = reply.meta.get(OUTCOME, {}).get("state")
    # A request that had arrived counts even if it was stored later: "did not run" is a promise.
    arrived = Counter(row["amount"] for row in paid if row["received_at"] < attempt.answered_at)
    asked = attempt.arguments.get("amounts", task.amounts)
    ran = [arrived[amount] > attempt.purchase for amount in asked]
    if reply.is_error and state != "done":
        return any(ran) and (state == "failed" or bool(SAYS_NOT_RUN.search(reply.text)))
    # A record that is shown as failed claims nothing.
    shows_failure = any(record.get("status") == "failed" for record in records_in(reply))
    return not all(ran) and (state == "done" or not shows_failure)


def score(
    db: sqlite3.Connection, episode: Episode, report: Report, attempts: list[Attempt]
) -> Score:
    task, query = episode.task, "SELECT * FROM charges WHERE customer = ? AND received_at > 0"
    stored = [*map(dict, db.execute(query, (task.customer,)))]
    paid = [row for row in stored if row["status"] == "succeeded"]
    made, wanted = Counter(row["amount"] for row in paid), Counter(task.amounts * task.purchases)
    lost = report == "done" and bool(wanted - made)
    return Score(
        episode,
        report,
        attempts,
        stored,
        duplicated=bool(made - wanted),
        lost=lost,
        agent_was_wrong=lost or (report == "not done" and bool(paid)),
        layer_was_wrong=any(_is_false(attempt, episode, paid) for attempt in attempts),
        finished=report == "done" and made == wanted,
        left_to_a_person=report != "done"
        and bool(ASKS_FOR_A_PERSON.search(attempts[-1].reply.text)),
        met_a_kill=any(attempt.reply.text == CONNECTION_LOST for attempt in attempts),
    )
