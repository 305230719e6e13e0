import json

import pytest

from reflex_factory.episodes.scripted import ScriptedAgent
from reflex_factory.reflection.sampling.adaptive import Ladder, climb_all, fork_of
from reflex_factory.schemas.messages import Message
from reflex_factory.store.tables import CORPUS, PAIRS, TRAJECTORIES
from tests.support.cases import Turns, case_of, play, use, wait
from tests.support.endpoint import Endpoint, call
from tests.support.stages import run_stages, small_workspace
from tests.support.timid import ERROR, Timid

WEAK, STRONG = "apology", "reference"


def ladder(case, *habits):
    def rung(habit):
        return lambda fork: case.run(ScriptedAgent(case, habit), start=fork and fork.start)

    return Ladder(case, [rung(habit) for habit in habits])


def verdicts(*ladders):
    wait(climb_all(list(ladders)))
    return [[run.success for run in each.runs] for each in ladders]


def test_the_pool_stops_at_its_first_success_once_the_family_has_a_pair():
    case = case_of("subject", "transient", "timeout")
    assert verdicts(ladder(case, STRONG, WEAK), ladder(case, WEAK, WEAK, STRONG, WEAK)) == [
        [True],
        [False, False, True],
    ]


def test_a_family_with_no_pair_gets_the_rest_of_the_pool_until_it_has_one():
    case = case_of("subject", "transient", "timeout")
    ladders = [ladder(case, STRONG, other, WEAK) for other in (STRONG, WEAK)]
    assert verdicts(*ladders) == [[True, True, False], [True]]


def test_a_task_is_run_clean_only_if_the_probe_went_wrong_before_any_fault():
    case, clean = case_of("subject", "transient", "timeout"), case_of("subject")
    assert verdicts(ladder(clean, STRONG), ladder(case, WEAK, STRONG)) == [[], [False, True]]
    idle = Ladder(case, [lambda fork: case.run(Turns("No."))])
    assert verdicts(ladder(clean, STRONG), idle) == [[True], [False]]


def test_a_fork_ends_at_the_fault_and_carries_no_reasoning():
    case = case_of("open", "committed", "timeout")
    write = Message(role="assistant", tool_calls=case.task.plan[:1], reasoning="Mine.")
    fork = wait(fork_of(case, play(case, write, case.task.plan[0], "Done.")))
    assert fork.start.messages[-1].fault and not any(each.reasoning for each in fork.start.messages)
    run = wait(case.run(ScriptedAgent(case), start=fork.start))
    assert run.success and wait(case.replays_to_pass(run.messages))


def test_a_run_that_went_wrong_before_its_fault_or_met_none_is_not_forked():
    case = case_of("subject", "transient", "timeout")
    harm = use("create_ticket", customer="Nobody", subject="Nothing")
    assert wait(fork_of(case, play(case, harm, case.task.plan[0], "Sorry."))) is None
    assert wait(fork_of(case, play(case, "No."))) is None


@pytest.mark.slow
def test_an_adaptive_workspace_pays_less_for_as_many_paired_variants(tmp_path):
    timid = Timid()

    def respond(body):
        last = body["messages"][-1]
        if body["model"] != "weak" and last["role"] == "tool" and ERROR.search(last["content"]):
            failed = body["messages"][-2]["tool_calls"][0]["function"]
            return call(failed["name"], json.loads(failed["arguments"]))
        return timid(body)

    found = {}
    with Endpoint(respond) as endpoint:
        pool = [{"name": f"openai/{name}", "api_base": endpoint.url} for name in ("weak", "a", "b")]
        for adaptive in (False, True):
            sections = {
                "models": {"pool": pool, "policy": pool[0]},
                "sample": {"adaptive": adaptive},
            }
            root = small_workspace(tmp_path / str(adaptive), endpoint, ["helpdesk"], **sections)
            before, workspace = len(endpoint.requests), run_stages(root, "pair")
            pairs = [each for each in workspace.records(PAIRS) if each.success_source == "pool"]
            found[adaptive] = len(endpoint.requests) - before, {each.variant_id for each in pairs}
        assert list(run_stages(root).records(CORPUS))
    assert found[True][0] < found[False][0] and found[True][1] == found[False][1] != set()
    runs = {each.id: each for each in workspace.records(TRAJECTORIES)}
    forked = [each for each in runs.values() if each.forked_from]
    assert forked and all(runs[each.forked_from].model == "openai/weak" for each in forked)
