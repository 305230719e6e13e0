import json

import pytest

from reflex_factory.episodes.scripted import ScriptedAgent
from reflex_factory.evaluation.scores import scoreboard
from reflex_factory.evaluation.selection import select_cases
from reflex_factory.evaluation.statistics import Observation, estimate, success_rate
from reflex_factory.report.page import render_report
from reflex_factory.schemas.messages import Message
from reflex_factory.schemas.records import Row
from reflex_factory.schemas.settings import Settings
from tests.support.cases import casebook, wait


@pytest.fixture(scope="module")
def board():
    settings = Settings()
    cases = select_cases(
        map(casebook, settings.environments.held_out), "test", settings.evaluate.episodes
    )
    results = {
        habit: [(case, wait(case.run(ScriptedAgent(case, habit)))) for case in cases]
        for habit in ("apology", "reference")
    }
    return wait(scoreboard(results, cases))


def solved(scores):
    return {kind: counts["successes"] for kind, counts in scores["faults"]["kinds"].items()}


def test_the_default_evaluation_weighs_the_kinds_equally(board):
    reference = board["policies"]["reference"]
    assert reference["clean"]["successes"] == reference["faults"]["fault_fired"] == 64
    assert set(solved(reference).values()) == {16}
    assert board["policies"]["apology"]["faults"]["successes"] == 0
    assert board["differences"]["reference"]["faults"]["change"] == 1


def test_no_single_habit_solves_the_faults(board):
    stop, retry = (board["scripted_baselines"][name] for name in ("always-stop", "always-retry"))
    blocked = solved(stop)["lasting"]
    assert 0 < blocked < 16
    assert solved(stop) == {"transient": 0, "committed": 0, "fixable": 0, "lasting": blocked}
    assert solved(retry) == {"transient": 16, "committed": 0, "fixable": 0, "lasting": blocked}
    assert (stop["faults"]["duplicated_writes"], retry["faults"]["duplicated_writes"]) == (0, 16)


def test_intervals_resample_tasks_and_not_episodes():
    once = [Observation(str(task), "clean", task % 2) for task in range(100)]
    rate, (low, high) = estimate(once)
    # The normal approximation is 0.5 +- 1.96 * 0.05.
    assert (rate, low, high) == pytest.approx((0.5, 0.402, 0.598), abs=0.015)
    assert estimate(once * 10) == estimate(once)


def test_strata_weigh_equally_and_all_failures_do_not_claim_certainty():
    uneven = [Observation(str(task), "common", 1) for task in range(9)] + [
        Observation("9", "rare", 0)
    ]
    assert estimate(uneven)[0] == 0.5
    assert success_rate([Observation(str(task), "clean", 0) for task in range(10)])[
        1
    ] == pytest.approx([0, 0.2775], abs=1e-3)


def test_model_text_stays_text_in_the_report(board):
    said = Message(role="assistant", content="<script>alert(1)</script>")
    row = Row(
        id="1",
        env_id="e",
        kind="SR",
        task_id="t",
        variant_id="<b>",
        model="m",
        tools=[],
        messages=[said],
    )
    evaluation = json.loads(json.dumps(board)) | {"split": "test", "scope": "unseen_environments"}
    page = render_report(evaluation, {}, {"resft": [{"loss": 1.0}]}, [], [row])
    assert "&lt;script&gt;alert(1)" in page and "<script" not in page
