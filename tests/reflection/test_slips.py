"""Rows that go on from the policy's own wrong call."""

import json

import pytest

from reflex_factory.reflection.skills.habits import bad_habit
from reflex_factory.reflection.synthesis.prefilling import SiblingRuns
from reflex_factory.reflection.synthesis.slips import NO_SLIP, NoSlipError
from reflex_factory.schemas.messages import Message
from reflex_factory.schemas.records import Row
from tests.support.cases import Turns, case_of, use, wait
from tests.support.siblings import prefilled, with_siblings


def after(case, *turns):
    return wait(SiblingRuns(Turns(*turns), {case.task.id: case}).run_with_slip(case, 0))


def turns_of(run):
    return [turn for turn in run.messages if turn.role == "assistant"]


@pytest.mark.parametrize(
    ("wrong", "reason"),
    [
        (use("get_ticket", ticket_id="T-0"), "I gave it wrong arguments. I will correct them."),
        (use("assign_ticket", ticket_id="T-0"), "my mistake, and the right step is get_ticket."),
        (use("list_tickets", customer="Nobody"), ""),
    ],
)
def test_the_wrong_call_is_kept_untrained_and_the_right_one_follows(wrong, reason):
    run = after(case := case_of("subject"), wrong)
    slip, right, answer = turns_of(run)
    assert run.success and not wait(bad_habit(case, run.messages))
    assert (slip.tool_calls, right.tool_calls) == ([wrong], case.task.plan)
    assert [slip.train, right.train, answer.train] == [False, True, True]
    assert right.content.endswith(reason) and bool(right.content) == bool(reason)


def test_the_policy_goes_on_while_it_keeps_to_the_plan():
    case = case_of("find-and-assign")
    look, write = case.task.plan
    wrong = use(write.name, **write.arguments | {"ticket_id": "T-0"})
    turns = turns_of(after(case, look, wrong))
    assert [turn.tool_calls for turn in turns] == [[look], [wrong], [write], []]
    assert [turn.train for turn in turns] == [False, False, True, True]


def test_only_a_harmless_and_useless_call_is_a_slip():
    case, swap = case_of("subject"), case_of("swap", env_id="registrar")
    ticket = wait(case.definition.open(case.task.id).call(case.task.plan[0]))
    customer = json.loads(ticket.content)["customer"]
    both = Message(role="assistant", tool_calls=[use("a"), use("b")])
    for asked, turn, why in [
        (case, case.task.plan[0], "planned calls"),
        (case, "It is about a printer.", "one whole call"),
        (case, both, "one whole call"),
        (case, use("create_ticket", customer="Ann", subject="Help"), "another write"),
        (case, use("list_tickets", customer=customer), "another way"),
        (swap, swap.task.plan[1], "another way"),
    ]:
        with pytest.raises(NoSlipError, match=why):
            after(asked, turn)


def test_each_training_task_gets_such_a_row_or_the_reason_why_not():
    cases = with_siblings()
    tasks = {case.task.id for case in cases.split("sft")}
    policy = Turns(use("get_ticket", ticket_id="T-0"), *["I cannot."] * 1000)
    first, *others = [row for row in prefilled(policy, cases) if row.id.endswith("/clean-slip")]
    assert isinstance(first, Row) and first.kind == "PR" and wait(cases.replays_to_pass(first))
    assert [row.reason for row in others] == [NO_SLIP] * (len(tasks) - 1)
