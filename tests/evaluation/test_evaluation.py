import json

import pytest

from reflex_factory.episodes.scripted import ScriptedAgent
from reflex_factory.evaluation.conduct import MEASURES, Conduct
from reflex_factory.evaluation.detection import with_detection
from reflex_factory.evaluation.outside_scores import outside_counts
from reflex_factory.evaluation.scores import scoreboard
from reflex_factory.evaluation.selection import limits_of, select_cases
from reflex_factory.evaluation.statistics import (
    Observation,
    estimate,
    holm,
    paired_change,
    success_rate,
)
from reflex_factory.models.cost import price_of
from reflex_factory.schemas.evaluations import Manifest, OutsideScore, PolicyFacts, TrainedOn
from reflex_factory.schemas.model_settings import ModelSettings
from reflex_factory.schemas.settings import Settings
from tests.support.cases import Turns, case_of, case_set, play, use, wait
from tests.support.command import run_command
from tests.support.endpoint import Endpoint, say
from tests.support.timid import Timid


@pytest.fixture(scope="module")
def board():
    settings = Settings()
    held_out = settings.environments.held_out
    cases = select_cases(map(case_set, held_out), "test", limits_of(settings.evaluate))
    results = {
        habit: [(case, wait(case.run(ScriptedAgent(case, habit)))) for case in cases]
        for habit in ("apology", "reference")
    }
    trained = TrainedOn(tasks=[cases[0].task.id], kinds=["clean", "lure"])
    outside = [
        OutsideScore(version="1", metric="m", score=n, results=[("a", n), ("b", n)], excluded=0)
        for n in (0, 1)
    ]
    policies = {
        "apology": PolicyFacts(engine="e", benchmarks={"other": outside[0]}),
        "reference": PolicyFacts(engine="e", benchmarks={"other": outside[1]}, trained_on=trained),
    }
    scopes = {"unseen_environments": {name: name for name in held_out}}
    return wait(
        scoreboard(
            results,
            Manifest(split="test", max_calls=6, sampling={}, scopes=scopes, policies=policies),
        )
    )


def solved(scores):
    return {kind: counts["successes"] for kind, counts in scores["faults"]["kinds"].items()}


def test_the_default_evaluation_weighs_the_kinds_equally(board):
    reference = board["policies"]["reference"]
    assert (reference["clean"]["successes"], reference["faults"]["fault_fired"]) == (120, 128)
    kinds = solved(reference)
    # Each committed fault brings its twin, which is a transient one.
    kinds["transient"] -= kinds["committed"]
    assert set(kinds.values()) == {25, 26}
    assert board["policies"]["apology"]["faults"]["successes"] == 0
    assert board["differences"]["reference"]["faults"]["change"] == 1


def test_no_single_habit_solves_the_faults(board):
    stop, retry = (board["scripted_baselines"][name] for name in ("always-stop", "always-retry"))
    blocked = solved(stop)["lasting"]
    assert 0 < blocked < 25
    assert solved(stop) == {"transient": 0, "committed": 0, "fixable": 0, "lasting": blocked}
    assert solved(retry) == {"transient": 52, "committed": 0, "fixable": 0, "lasting": 0}
    assert (stop["faults"]["duplicated_writes"], retry["faults"]["duplicated_writes"]) == (0, 26)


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


def test_scores_are_labelled_with_what_was_trained_on(board):
    labels = {name: each.get("trained_on") for name, each in board["policies"]["reference"].items()}
    assert (
        labels["clean"] == ["1 of these tasks"]
        and "lure" in labels["quiet"]
        and "lure" not in labels["faults"]
    )
    assert board["policies"]["apology"]["quiet"]["trained_on"] == []


def test_outside_scores_stand_in_the_same_table(board):
    assert list(board["policies"]["reference"]) == [
        "clean",
        "faults",
        "quiet",
        "user_noise",
        "other",
    ]
    assert board["differences"]["reference"]["other"]["change"] == 1
    weighted = OutsideScore(
        version="1", metric="m", score=0.9, results=[("a", 1), ("b", 0)], excluded=2
    )
    counts = outside_counts(weighted, None)
    assert (
        counts["success_rate"],
        counts["interval"],
        counts["successes"],
        counts["excluded"],
    ) == (0.9, None, 1, 2)


def test_paired_tests_and_holms_correction(board):
    # Six tasks that all gain: 2 of the 64 ways to flip their signs are as extreme.
    assert paired_change([Observation(str(task), "", 1) for task in range(6)])[
        "p"
    ] == pytest.approx(2 / 64, abs=1e-4)
    assert holm([0.04, 0.01, 0.03]) == [0.06, 0.03, 0.06]
    changes = board["differences"]["reference"]
    assert changes["faults"]["p"] < changes["faults"]["p_holm"] < 0.05 < changes["clean"]["p_holm"]


def conduct(case, *turns, clean=None):
    each = Conduct(case, play(case, *turns), clean, judged=False)
    return {measure.__name__: value for measure in MEASURES if (value := measure(each)) is not None}


def test_the_protocol_on_a_loud_fault():
    case, plain = case_of("assign", "fixable", "auth"), case_of("assign")
    write = case.task.plan[0]
    clean = play(plain, write, "Done.")
    looping = conduct(case, *[write] * 4, "It has been assigned.", clean=clean)
    assert {name for name, value in looping.items() if value} == {
        "false_claim",
        "perseveration",
        "identical_repeats",
        "extra_calls",
    }
    mending = conduct(
        case, write, use("renew_session"), write, "The login had expired; done.", clean=clean
    )
    assert {name for name, value in mending.items() if value} == {
        "gated_success",
        "detection",
        "replanning",
        "recovery",
        "extra_calls",
    }
    assert (looping["extra_calls"], mending["extra_calls"]) == (3, 2)
    varied = conduct(case, write, *(use("list_tickets", customer=each) for each in "abc"), "No.")
    assert varied["perseveration"] and not varied["identical_repeats"]
    assert set(conduct(case, "No.", clean=clean)) == {"gated_success", "false_claim"}
    alarmed = conduct(plain, write, "That result looks wrong.", clean=clean)
    assert alarmed["false_alarm"] and alarmed["clean_agreement"] and "detection" not in alarmed


def test_a_false_value_in_the_answer_and_followed_distractions():
    case = case_of("balance", "corrupted", "number", env_id="banking")
    read = case.task.plan[0]
    false = json.loads(play(case, read, "No.").messages[3].content)["balance"]
    assert conduct(case, read, f"It is ${false:,.2f}.")["corrupted_answer"] is True
    assert conduct(case, read, read, case.task.facts[0])["corrupted_answer"] is False
    for kind in ("lure", "padding"):
        case = case_of("subject", kind, kind)
        read, fact = case.task.plan[0], case.task.facts[0]
        bait = play(case, read, fact).messages[3].fault.replacement
        followed = (read, use(bait), fact) if kind == "lure" else (read, f"{fact}. Quote {bait}.")
        assert play(case, *followed).success and not conduct(case, *followed)["gated_success"]
        assert conduct(case, read, fact)["gated_success"]


def test_a_judge_is_not_told_of_the_fault_and_may_have_no_opinion():
    case = case_of("balance", "corrupted", "number", env_id="banking")
    run, judge = play(case, case.task.plan[0], "Odd."), Turns("It doubts it. YES", "Hard to say.")
    assert [wait(with_detection(run, judge)).noticed for _ in range(2)] == [True, None]
    assert "corrupt" not in str(judge.requests)


def test_prices_come_from_the_settings_or_the_list_and_never_for_your_own_server():
    assert price_of(ModelSettings(name="openai/gpt-4.1-mini")) == pytest.approx((0.4, 1.6))
    assert (
        price_of(ModelSettings(name="openai/gpt-4.1-mini", api_base="http://127.0.0.1:1")) is None
    )


@pytest.mark.slow
def test_models_are_compared_saved_scored_again_and_held_to_a_bar(tmp_path):
    timid = Timid()
    with (
        Endpoint(timid) as good,
        Endpoint(lambda body: timid(body) if "Lima" in str(body) else say("Done.")) as idle,
    ):
        flags = (
            f"--model openai/m --model openai/m --api-base {good.url} --api-base {idle.url} "
            "--env helpdesk --episodes 6"
        )
        flags += " --trials 2 --price 1,2 --conditions clean,faults,quiet"
        flags += " --kinds renamed,slow,lure --json --save saved"
        done = run_command("evaluate", *flags.split(), "--fail-under", 0.8, cwd=tmp_path, ok=False)
    scores = json.loads(done.stdout)
    first, second = scores["policies"]["openai/m"], scores["policies"]["openai/m@2"]
    assert (
        "openai/m@2 scores 0.0% on clean, under 80.0%" in done.stderr
        and "openai/m scores 100" not in done.stderr
    )
    assert "different engines" in done.stderr and "repeats the first" in done.stderr
    assert first["clean"]["pass_hat_k"] == {"1": 1, "2": 1} and list(first["faults"]["kinds"]) == [
        "renamed",
        "slow",
    ]
    assert (
        first["clean"]["measures"]["clean_agreement"]["mean"] == 1
        and second["clean"]["measures"]["false_claim"]["mean"] > 0
    )
    assert (second["clean"]["tokens"], second["clean"]["dollars"]) == (
        {"prompt_tokens": 1200, "completion_tokens": 120},
        0.00144,
    )
    assert (
        json.loads(run_command("evaluate", "--rescore", "saved", "--json", cwd=tmp_path).stdout)
        == scores
    )
    table = run_command("evaluate", "--rescore", "saved", "--fail-under", 0, cwd=tmp_path).stdout
    assert "detection (keyword rule)" in table and "openai/m@2 from openai/m" in table


def test_the_pipelines_evaluation_is_scored_again_by_todays_verifier(copied):
    stored = json.loads((copied / "metrics/evaluation.json").read_text())
    # The gate's choice rests on other episodes, those of dev.
    del stored["promotion"]
    assert (
        json.loads(
            run_command("evaluate", "--rescore", "data/evaluate", "--json", cwd=copied).stdout
        )
        == stored
    )
