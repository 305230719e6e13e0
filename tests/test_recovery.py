"""Recovery by itself: in episodes, and around plain functions."""

import asyncio
import inspect
from dataclasses import replace
from functools import partial
from itertools import islice

import pytest

from reflex_factory import FactoryError, ToolError, recover
from reflex_factory.envs.protocol import EnvSpec, KnownTools, ToolTraits
from reflex_factory.episodes.scripted import ScriptedAgent
from reflex_factory.protect import holds
from reflex_factory.protect.outcomes import retry_after
from reflex_factory.protect.recovering import Recovering
from reflex_factory.protect.recovery import Recovery
from reflex_factory.reflection.guidance import advisor_for
from reflex_factory.reflection.phrases import phrased_step
from reflex_factory.schemas.messages import Message, tool_error
from reflex_factory.schemas.records import Skill, Trigger
from tests.support.cases import Turns, case_of, case_set, use, wait

PAY, LOOK = use("pay", to="Ada", amount=5), use("balance")
OK = Message(role="tool", content="ok")


class Bank:
    """Gives the listed errors, and then successes."""

    def __init__(self, *errors):
        self.errors, self.calls, self.pauses, self.now = list(errors), [], [], 0
        traits = {"balance": ToolTraits(read_only=True), "set": ToolTraits(idempotent=True)}
        toolbox = KnownTools("bank", EnvSpec(description="", tools=traits), [])
        self.recovery = Recovery(toolbox, None, lambda: self.now, self.sleep)

    async def sleep(self, seconds):
        self.pauses.append(seconds)

    async def send(self, call):
        self.calls.append(call)
        error = self.errors.pop(0) if self.errors else None
        return error if isinstance(error, Message) else tool_error(error) if error else OK

    def __call__(self, *calls):
        return [wait(self.recovery.call(each, self.send)) for each in calls][-1]


@pytest.mark.parametrize(
    "error",
    [
        "504 Gateway Timeout",
        "502 Bad Gateway",
        "Timed out; the retry policy is exhausted",
        "Zeitüberschreitung der Anforderung",
        "500: temporary internal error",
        Message(role="tool", content='{"error": "socket hang up"}'),
    ],
)
def test_a_write_of_unknown_outcome_is_held_until_a_look(error, caplog):
    bank, other = Bank(error), use("pay", to="Ben", amount=5)
    held = bank(PAY, other, use("pay", amount=5.0, to="Ada"))
    assert held.error and "Look first" in held.content and bank.calls == [PAY, other]
    assert "held back" in caplog.text and "Ada" not in caplog.text
    assert bank(LOOK, PAY) == OK and bank.calls[-1] == PAY


@pytest.mark.parametrize(
    "error",
    [None, "429 Too Many Requests", "Invalid amount", "Insufficient funds", "403 Forbidden"],
)
def test_a_repeat_passes_after_a_success_or_a_clear_refusal(error):
    assert (bank := Bank(error))(PAY, PAY) == OK and bank.calls == [PAY, PAY]


def test_an_idempotent_write_is_never_held_and_a_failed_look_is_no_look():
    assert Bank("timeout")(use("set"), use("set")) == OK
    assert "Look first" in Bank(*["timeout"] * 5)(PAY, LOOK, PAY).content


def test_holds_are_bounded_in_time_and_number(monkeypatch, caplog):
    (bank := Bank("timeout"))(PAY)
    bank.now = holds.HOLD_SECONDS + 1
    assert bank(PAY) == OK
    monkeypatch.setattr(holds, "MOST_HOLDS", 2)
    bank, later = Bank(*["timeout"] * 3), [use("pay", to=name) for name in "ab"]
    assert bank(PAY, *later, later[0]).error and bank(PAY) == OK
    assert "the oldest of 2" in caplog.text


def test_reads_are_retried_with_backoff_and_retry_after():
    bank = Bank("503", "429: retry after 7 seconds", "timeout")
    assert bank(LOOK) == OK and bank.pauses[0] < 0.5 < 1 <= bank.pauses[2] < bank.pauses[1] == 7
    for final in ("429. Retry-After: 3600", "No such account"):
        assert (bank := Bank(final))(LOOK).content == final and not bank.pauses


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("Retry-After: 2", 2),
        ('{"retry_after_ms": 1500}', 1.5),
        ('{"retryAfter": 3}', 3),
        ("Please try again in 250ms.", 0.25),
        ("try again in 2 minutes", 120),
        ("Retry-After: Wed, 21 Oct 2015 07:28:00 GMT", 0),
        ("Error 429", 0),
    ],
)
def test_the_wait_that_an_error_asks_for(text, seconds):
    assert retry_after(text) == seconds


def test_a_dead_tool_is_stopped_and_tried_again_later():
    bank = Bank(*["This tool has been permanently disabled"] * 3)
    assert "was not made" in bank(*[PAY] * 9).content and len(bank.calls) == 3
    assert bank(LOOK) == OK
    bank.now = 31
    assert bank(PAY, PAY) == OK
    assert Bank(*["Permission denied for Ada"] * 5)(*[PAY] * 6) == OK


def behind_recovery(case, model, skills=()):
    advisor = advisor_for(list(skills), case.definition)
    return case.run(model, wrapper=partial(Recovering, toolbox=case.definition, advisor=advisor))


class Blind(ScriptedAgent):
    """It repeats a call until that gives no error, and is shown nothing of the injector's."""

    async def reply(self, request):
        plan = self._case.task.plan
        done = sum(each.role == "tool" and not each.error for each in request.messages)
        turn = {"tool_calls": [plan[done]]} if done < len(plan) else {"content": "Done."}
        return Message(role="assistant", **turn)


@pytest.mark.slow
def test_a_blind_agent_duplicates_and_loses_no_write_in_1000_episodes():
    twins = [
        case
        for env_id in ("helpdesk", "warehouse", "calendar", "banking", "clinic", "fleet")
        for case in case_set(env_id)
        if case.variant.twin
    ]
    seeded = (
        replace(each, variant=each.variant.model_copy(update={"seed": seed, "rate": 0.0}))
        for seed in range(100)
        for each in twins
    )

    async def verdicts():
        return [(await behind_recovery(c, Blind(c))).verdict for c in islice(seeded, 1000)]

    found = wait(verdicts())
    assert len(found) == 1000
    assert all(each.checks["state"] and each.checks["no_side_damage"] for each in found)
    committed = next(each for each in twins if each.variant.kind == "committed")
    assert wait(committed.run(Blind(committed))).verdict.duplicated_write


def test_a_step_is_added_as_it_falls_due_and_the_run_replays():
    case = case_of("assign", "fixable", "auth")
    steps = [phrased_step("prepare", "assign_ticket", "renew_session")]
    steps.append(phrased_step("retry", "assign_ticket", "assign_ticket"))
    skill = Skill(
        id="s", env_id="helpdesk", trigger=Trigger(tool="assign_ticket", cue="expired"),
        families=[], diagnosis="", recovery="fix_call", steps=steps, reversible=False,
        partial_effect=False, analyzer="", pair_ids=[],
    )  # fmt: skip
    write = case.task.plan[0]
    run = wait(behind_recovery(case, Turns(write, use("renew_session"), write, "Done."), [skill]))
    failed, renewed, done = (each.content for each in run.messages if each.role == "tool")
    assert failed.endswith("Next step: Call renew_session now.") and "Next step" not in done
    assert "Next step: Call assign_ticket again" in renewed
    assert run.success and wait(case.replays_to_pass(run.messages))


@pytest.mark.parametrize("commits", [True, False])
@pytest.mark.parametrize("asynchronous", [True, False])
def test_functions_are_read_back_although_an_equal_record_was_there(commits, asynchronous):
    orders, failures = [{"id": "O-1", "item": "nut"}], [TimeoutError("no reply")]

    def list_orders() -> list:
        return orders

    def order(item: str) -> dict:
        """Order one."""
        if commits or not failures:
            orders.append({"id": f"O-{len(orders) + 1}", "item": item})
        if failures:
            raise failures.pop()
        return orders[-1]

    async def order_later(item: str) -> dict:
        await asyncio.sleep(0)
        return order(item)

    write = order_later if asynchronous else order
    safe, _ = recover([write, list_orders], read_back={write.__name__: "list_orders"})
    assert inspect.signature(safe) == inspect.signature(write) and safe.__doc__ == write.__doc__
    run = (lambda: wait(safe("nut"))) if asynchronous else (lambda: safe(item="nut"))
    if commits:
        assert "O-2" in run() and "O-2" in run()
    else:
        with pytest.raises(ToolError, match="did not go through"):
            run()
        assert run() is orders[-1]
    assert len(orders) == 2


def test_an_untouched_error_is_raised_as_it_was_and_a_wrong_name_is_refused():
    def pay(amount):
        raise ValueError("invalid amount")

    with pytest.raises(ValueError, match="invalid amount"):
        recover([pay])[0](1)
    with pytest.raises(FactoryError, match="no tool balance"):
        recover([pay], read_only=["balance"])
