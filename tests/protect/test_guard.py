import json

import pytest

from reflex_factory.protect.checks.guard import Guard
from reflex_factory.protect.checks.learning import learn_rules
from reflex_factory.protect.checks.reading import Reading
from reflex_factory.protect.checks.reference_runs import rules_for
from reflex_factory.protect.checks.rules_file import read_rules
from reflex_factory.schemas.guard_rules import Rules
from reflex_factory.schemas.messages import Message, tool_error
from tests.support.cases import Turns, case_of, case_set, use, wait
from tests.support.command import run_command

RULES = Rules.model_validate(
    {
        "budget": 3,
        "tools": {
            "get": {
                "read_only": True,
                "fields": {
                    "id": {"required": True, "echoes": "id"},
                    "price": {
                        "type": ["number"],
                        "min": 1,
                        "max": 100,
                        "at_most": ["limit"],
                        "agrees_with": ["set(price)"],
                    },
                    "state": {"one_of": ["open", "shut"]},
                    "items": {"min": 1},
                    "items[].sku": {"forms": ["A-9"]},
                    "at": {"volatile": True},
                },
            }
        },
    }
)
GOOD = {"id": "a1", "price": 50, "limit": 90, "state": "open", "items": [{"sku": "AB-1"}], "at": 1}


class Canned:
    def __init__(self, *results):
        self.tools, self.results, self.calls = [], list(results), 0

    async def call(self, call):
        self.calls += 1
        result = self.results.pop(0)
        return (
            result
            if isinstance(result, Message)
            else Message(role="tool", content=json.dumps(result))
        )


def doubts(*exchanges, rules=RULES):
    guard = Guard(Canned(*(result for _, result in exchanges)), rules)
    return [wait(guard.call(call)).doubts for call, _ in exchanges]


@pytest.mark.parametrize(
    "change, said",
    [
        ({"id": "b2"}, "the call's id was"),
        ({"price": "50"}, "should be number"),
        ({"price": 0.5}, "under the usual 1"),
        ({"price": 95}, "more than limit"),
        ({"state": "ajar"}, "none of its usual values"),
        ({"items": []}, "has 0 items"),
        ({"items": [{"sku": "Big box"}]}, "usual form"),
    ],
)
def test_each_declared_rule_flags_its_fault_and_nothing_else(change, said):
    assert doubts((use("get", id="A1"), GOOD)) == [[]]
    [[found]] = doubts((use("get", id="a1"), GOOD | change))
    assert said in found


def test_results_must_agree_with_earlier_ones_until_a_write():
    get, write = use("get", id="a1"), use("set", price=60)
    assert doubts((get, GOOD), (get, GOOD | {"at": 2})) == [[], []]
    assert "differs from the same read" in doubts((get, GOOD), (get, GOOD | {"limit": 80}))[1][0]
    assert doubts((get, GOOD), (write, {}), (get, GOOD | {"price": 60}))[2] == []
    assert "set(price) had 60" in doubts((write, {}), (get, GOOD))[1][0]


def test_the_budget_stops_a_loop_and_not_useful_work():
    inner = Canned(*[tool_error("503")] * 3, {"renewed": True}, *({"n": n} for n in range(9)))
    guard = Guard(inner, RULES)
    refusal = [wait(guard.call(use("poll"))) for _ in range(5)][-1]
    assert refusal.error and refusal.guard.refused and inner.calls == 3
    wait(guard.call(use("renew")))
    assert not any(wait(guard.call(use("poll", page=n))).error for n in range(9))


def test_reading_twice_catches_a_plausible_value():
    rules = Rules.model_validate({"tools": {"get": {"read_only": True, "read_twice": True}}})
    guard = Guard(Canned({"n": 1}, {"n": 2}, {"n": 2}, {"n": 2}), rules)
    assert [wait(guard.call(use("get"))).doubts for _ in range(2)] == [
        ["n differs between two reads"],
        [],
    ]


def test_a_rule_is_learned_only_from_what_held_often():
    def run(n):
        order = {"id": f"A-{n}", "total": 100 + n, "note": f"word{n % 7}"} | (
            {"gift": True} if n % 2 else {}
        )
        return [
            Reading("buy", {"total": 100 + n}, "{}"),
            Reading("get", {"id": f"A-{n}"}, json.dumps(order)),
        ]

    fields = learn_rules(map(run, range(12)), lambda tool: tool == "get").tools["get"].fields
    assert (fields["id"].echoes, fields["total"].agrees_with) == ("id", ["buy(total)"])
    assert fields["id"].required and not fields["gift"].required and not fields["note"].one_of
    assert "total" not in learn_rules([run(1)], bool).tools["get"].fields


def test_the_guard_goes_by_the_text_and_never_by_the_injectors_marks():
    case = case_of("balance", "corrupted", "number", env_id="banking")
    marked = wait(case.open().call(case.task.plan[0]))
    assert marked.fault.truth
    assert wait(Guard(Canned(marked), RULES).call(case.task.plan[0])).doubts == []


def test_the_model_sees_the_warning_and_the_stored_run_still_replays():
    case = case_of("subject", "incomplete", "blank")
    rules = wait(
        rules_for(
            case.definition,
            {each.task.id: each.task for each in case_set("helpdesk").split("sft")}.values(),
        )
    )
    read = case.task.plan[0]
    model = Turns(read, read, case.task.facts[0])
    run = wait(case.run(model, wrapper=lambda env: Guard(env, rules)))
    assert "Guard: do not trust" in model.requests[1].messages[-1].content
    assert "Guard" not in model.requests[2].messages[-1].content + run.messages[3].content
    assert run.messages[3].doubts and wait(case.replays_to_pass(run.messages))


def test_learned_rules_are_a_file_to_edit(tmp_path):
    run_command("guard", "airline", cwd=tmp_path)
    path = tmp_path / "guard.yaml"
    assert read_rules(path).tools["get_booking"].fields["booking"].echoes == "booking"
    assert "may hold your edits" in run_command("guard", "airline", cwd=tmp_path, ok=False).stderr
    path.write_text(path.read_text().replace("echoes:", "echos:", 1))
    complaint = run_command("proxy", "--guard", path, "--", "true", cwd=tmp_path, ok=False).stderr
    assert "guard.yaml:" in complaint and "Did you mean echoes?" in complaint
