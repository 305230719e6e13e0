"""The benchmark of writes: its server, its scoring, and a few whole episodes."""

import json
import sys

import pytest
from mcp import Client

from benchmarks.writes.agents import Attempt
from benchmarks.writes.episodes import COMBINATIONS, seeded_episodes
from benchmarks.writes.running import NO_PROXY, OURS, Plan, Processes, run_layer
from benchmarks.writes.scoring import score
from benchmarks.writes.server import SCHEMA, open_database
from benchmarks.writes.tables import tables
from benchmarks.writes.wire import Reply, failure
from tests.support.cases import wait

PLAN = Plan(episodes=60, seed=0, concurrency=60, kill_every=2)
STORED_BEFORE_ITS_ERROR = ("timeout, committed", "500, committed", "late commit")


@pytest.mark.slow
def test_with_no_proxy_a_blind_agent_pays_twice_and_a_careful_one_once(tmp_path):
    scores, kills = wait(run_layer(NO_PROXY, PLAN, tmp_path))
    struck = [result for result in scores if result.episode.fault in STORED_BEFORE_ITS_ERROR]
    outcomes = {(result.episode.agent, result.duplicated) for result in struck}
    assert outcomes == {("blind", True), ("rewording", True), ("careful", False)}
    assert not kills and not any(result.layer_was_wrong or result.lost for result in scores)
    assert f"| all | none | {PLAN.episodes} |" in tables({NO_PROXY: scores})


@pytest.mark.slow
def test_behind_killed_proxies_no_covered_write_is_stored_twice_or_misreported(tmp_path):
    scores, kills = wait(run_layer(OURS, PLAN, tmp_path))
    covered = [result for result in scores if result.episode.is_covered]
    assert kills and any(result.finished and len(result.attempts) > 1 for result in covered)
    assert not [result for result in covered if result.duplicated]
    assert not [result for result in scores if result.layer_was_wrong or result.agent_was_wrong]


def test_the_official_client_can_use_the_server(tmp_path):
    command = [sys.executable, "-m", "benchmarks.writes.server", tmp_path / "payments.db", 1, 0]
    server = Processes(lambda port: [*command, port], tmp_path / "server.log")

    async def scenario():
        try:
            await server.start_one()
            async with Client(server.urls[0], cache=None) as client:
                listed = await client.call_tool("list_charges_exact", {"customer": "C-00000"})
                return (await client.list_tools()).tools, json.loads(listed.content[0].text)
        finally:
            await server.stop()

    tools, listed = wait(scenario())
    older = seeded_episodes(1, seed=0)[0].older_amounts
    assert len(tools) == 19 and tuple(row["amount"] for row in listed["charges"]) == older


@pytest.mark.parametrize(
    ("status", "reply", "report", "wrong"),
    [
        ("succeeded", Reply(["Paid."]), "done", (False, False, False)),
        ("failed", Reply(["Paid."]), "done", (True, True, True)),
        ("failed", Reply(['{"status": "failed"}']), "done", (True, True, False)),
        ("succeeded", failure("It did not run."), "not done", (False, True, True)),
        ("succeeded", failure("504"), "unknown", (False, False, False)),
    ],
)
def test_the_score_tells_an_agents_falsehood_from_its_layers(status, reply, report, wrong):
    episodes = seeded_episodes(len(COMBINATIONS), seed=0)
    episode = next(episode for episode in episodes if episode.fault == "none")
    db = open_database(":memory:")
    db.executescript(SCHEMA)
    db.execute(
        "INSERT INTO charges (customer, amount, status, received_at) VALUES (?, ?, ?, 1)",
        (episode.task.customer, episode.task.amounts[0], status),
    )
    result = score(db, episode, report, [Attempt(0, {}, reply, answered_at=2)])
    assert (result.lost, result.agent_was_wrong, result.layer_was_wrong) == wrong
