"""A write runs once, and its caller is told only what is known."""

import json

import pytest

from reflex_factory.protect.caller import Caller
from reflex_factory.protect.calls import LONGEST_WAIT, shown_text
from reflex_factory.protect.tools import SETTLE_SECONDS
from tests.protect.bank import ADA, Bank, Mishap

REFRESHED, BOB = Caller("second session", "second token"), Caller("bob's session", "bob's token")


@pytest.mark.parametrize("delay", [0, 1.5, 2, 60, SETTLE_SECONDS - 1])
def test_a_write_that_lands_or_shows_late_is_found_and_not_repeated(delay):
    bank = Bank(Mishap(delay=delay))
    answer = bank.charge_until_done()
    assert answer.record["id"] == "C-1" and answer.outcome.state == "done"
    assert len(bank.sent) == 1


def test_a_write_that_never_ran_gets_through_only_after_the_settle_time():
    bank = Bank(Mishap(delay=None))
    first, began = bank.charge(), bank.now
    assert "It is not known" in first.note and first.result.text == "504 Gateway Timeout"
    held = bank.charge()
    assert held.failed and held.outcome.state == "unknown" and "Ask again in" in held.note
    assert bank.now - began < LONGEST_WAIT + 1 and len(bank.sent) == 1
    bank.now += held.outcome.retry_after
    assert not bank.charge().failed and len(bank.records) == 1


def test_a_record_stored_as_failed_is_no_success_and_the_repeat_is_sent():
    bank = Bank(Mishap(status="failed"))
    first = bank.charge()
    assert first.failed and first.record["status"] == "failed" and first.outcome.state == "failed"
    assert not bank.charge().failed
    assert [record["status"] for _, record in bank.records] == ["failed", "paid"]


def test_a_found_record_is_shown_as_it_is_and_never_called_a_success():
    answer = Bank(Mishap(status="pending")).charge()
    assert json.loads(shown_text(answer).splitlines()[0])["status"] == "pending"
    assert "success" not in answer.note.lower() and "went through" not in answer.note


@pytest.mark.parametrize(
    "changes",
    [
        {"memo": "the rent, for the month of March"},
        {"currency": "usd"},
        {"amount": 5.0},
        {"amount": "5.00"},
        {"customer": " Ada"},
    ],
)
@pytest.mark.parametrize("read_back", [True, False])
def test_a_reworded_repeat_is_the_same_write(changes, read_back):
    bank = Bank(Mishap(delay=30), read_back=read_back)
    bank.charge(memo="March rent")
    assert bank.charge_until_done(**changes).failed != read_back
    assert len(bank.sent) == 1


def test_different_writes_corrected_calls_and_second_purchases_pass():
    bank = Bank(Mishap(delay=None), Mishap("422 Invalid currency", None), read_back=False)
    assert bank.charge().failed
    assert bank.charge(amount=6, currency="dollars").note == ""
    answers = [
        bank.charge(amount=6, currency="usd"),
        bank.charge(amount=6),
        bank.charge(customer="bo"),
    ]
    assert not any(answer.failed or answer.note for answer in answers) and len(bank.records) == 3


def test_a_second_purchase_after_a_found_record_passes_once_the_settle_time_is_over():
    bank = Bank(Mishap())
    first, again = bank.charge(), bank.charge()
    assert first.record == again.record and not first.failed
    assert again.failed and "This call was not sent" in again.note and len(bank.sent) == 1
    bank.now += again.outcome.retry_after
    assert bank.charge().note == "" and len(bank.records) == 2


def test_no_read_and_no_passing_of_time_releases_a_write_with_no_read_back():
    bank = Bank(Mishap(), read_back=False)
    bank.charge()
    bank.call("charges", {})
    bank.call("charges", {}, BOB)
    bank.now += 30 * 24 * 3600
    held = bank.charge()
    assert f"release hold {held.outcome.hold}" in held.note and len(bank.sent) == 1


@pytest.mark.parametrize(("send_again", "sent"), [(True, 2), (False, 1)])
def test_a_person_decides(send_again, sent):
    bank = Bank(Mishap(), read_back=False)
    bank.charge()
    bank.person = send_again
    assert not bank.charge().failed and len(bank.sent) == sent


@pytest.mark.parametrize("own_keys", [[None, None], ["k-1", "k-2"], ["k-1", None], [None, "k-2"]])
@pytest.mark.parametrize("delay", [None, 0, 10 * SETTLE_SECONDS])
def test_a_repeat_carries_the_first_idempotency_key(own_keys, delay):
    bank = Bank(Mishap(delay=delay), key=True, read_back=False)
    answers = [bank.charge(**{"idempotency_key": key} if key else {}) for key in own_keys]
    first, second = (arguments["idempotency_key"] for arguments in bank.sent)
    assert first == second == (own_keys[0] or first) and first
    assert "earlier, matching call" in answers[1].note
    assert not answers[1].failed and len(bank.records) == 1
    bank.charge()
    assert len(bank.records) == 2


@pytest.mark.parametrize(("delay", "stored"), [(0, "Rent"), (None, "The rent")])
def test_a_reworded_repeat_suits_an_api_that_ties_a_key_to_its_first_arguments(delay, stored):
    bank = Bank(Mishap(delay=delay), key=True, read_back=False)
    bank.charge(memo="Rent", idempotency_key="a1" * 16)
    assert not bank.charge(memo="The rent", idempotency_key="b2" * 16).failed
    assert [record["memo"] for _, record in bank.records] == [stored]


def test_a_refusal_of_the_repeat_does_not_lose_the_key():
    bank = Bank(Mishap(), Mishap("429 Too Many Requests", None), key=True, read_back=False)
    assert not bank.charge_until_done().failed
    assert len(bank.sent) == 3 and len(bank.records) == 1


def test_a_reply_that_the_caller_missed_answers_its_repeat_once():
    bank = Bank(read_back=False)
    missed = bank.charge(heard=False)
    assert bank.charge().result.text == missed.result.text and len(bank.sent) == 1
    assert bank.charge().note == "" and len(bank.sent) == 2


def test_a_cancellation_that_crosses_the_reply_counts_as_a_missed_reply():
    bank = Bank(read_back=False)
    bank.charge()
    bank.channel.callbacks[0](False)
    assert "C-1" in bank.charge().result.text and len(bank.sent) == 1


@pytest.mark.parametrize("caller", [Caller("second session", ADA.credential), REFRESHED])
def test_a_hold_outlives_the_session_and_the_token(caller):
    bank = Bank(Mishap(delay=30))
    bank.charge()
    assert bank.charge_until_done(caller=caller).record["id"] == "C-1" and len(bank.sent) == 1


@pytest.mark.parametrize("key", [True, False])
def test_one_who_may_be_another_caller_gets_neither_the_reply_nor_the_key(key):
    bank = Bank(*[Mishap()] if key else [], key=key, read_back=False)
    bank.charge(heard=False)
    answer = bank.charge(caller=REFRESHED)
    assert answer.failed and "C-1" not in shown_text(answer) and len(bank.sent) == 1


def test_a_caller_who_is_known_to_be_another_is_never_held():
    bank = Bank(Mishap(), Mishap(), read_back=False)
    bank.call("charges", {}, BOB)
    bank.charge()
    assert bank.charge(caller=BOB).result is not None
    bank = Bank(Mishap(), read_back=False)
    bank.charge(caller=Caller("a", "a", subject="ada"))
    assert not bank.charge(caller=Caller("b", "b", subject="bob")).failed


def test_refusals_never_shut_a_tool():
    bank = Bank(*[Mishap("The card has expired", None)] * 20)
    assert all(bank.charge(customer=f"c{number}").failed for number in range(20))
    assert not bank.charge().failed and not bank.ledger.unsettled()


@pytest.mark.parametrize("commits", [True, False])
def test_an_earlier_equal_record_is_not_taken_for_the_write_even_if_reads_lag(commits):
    bank = Bank()
    bank.add(customer="ada", amount=5)
    bank.charge()
    # The second record shows only after the third write's baseline has been read.
    bank.records[1] = bank.now + 1.5, bank.records[1][1]
    bank.mishaps = [Mishap(delay=3 if commits else None)]
    answer = bank.charge_until_done()
    assert "C-3" in shown_text(answer) and len(bank.records) == 3


def test_the_watcher_sends_everything_as_it_is_and_says_what_it_would_have_done(caplog):
    bank = Bank(Mishap(), key=True, watch=True)
    assert bank.charge().note == bank.charge().note == ""
    assert bank.calls == [("charge", {"customer": "ada", "amount": 5})] * 2
    assert "would_send_with_first_key" in caplog.text


def test_each_decision_is_one_line_of_json_with_no_argument_in_it(caplog):
    bank = Bank(Mishap(), read_back=False)
    hold = bank.charge().outcome.hold
    bank.charge()
    lines = [json.loads(record.getMessage()) for record in caplog.records]
    assert [(line["decision"], line["hold"]) for line in lines] == [
        ("unknown", hold),
        ("held", hold),
    ]
    assert '"ada"' not in caplog.text
    assert (
        'reflex_decisions_total{decision="held",tool="charge"} 1'
        in bank.book.decisions.as_metrics()
    )


def test_a_second_purchase_is_not_answered_with_a_record_that_the_caller_has_read_itself():
    bank = Bank(Mishap(delay=1))
    assert bank.charge().failed and "C-1" in bank.call("charges", {}).result.text
    assert bank.charge().outcome.state == "not_sent"
    bank.now += SETTLE_SECONDS
    assert bank.charge().note == "" and len(bank.records) == 2


@pytest.mark.parametrize("resend_lands", [True, False])
def test_a_failed_record_does_not_drop_the_key_while_a_resend_may_land(resend_lands):
    bank = Bank(
        Mishap(delay=1, status="failed"), Mishap(delay=30 if resend_lands else None), key=True
    )
    bank.charge()
    # This server frees a key whose charge has failed.
    bank.keys.clear()
    assert "C-2" in shown_text(bank.charge_until_done())
    assert [record["status"] for _, record in bank.records] == ["failed", "paid"]


@pytest.mark.parametrize(
    ("error", "changes", "passes"),
    [
        ("422: since May, a charge has to name its currency", {"currency": "eur"}, True),
        ("422: since May, a charge has to name its currency", {}, False),
        ("422: stored, but the currency is odd", {"currency": "eur"}, False),
        ("422: the memo made the printer choke", {"memo": "Rent"}, False),
        ("504: the currency service timed out", {"currency": "eur"}, False),
    ],
)
def test_a_call_that_corrects_the_argument_which_a_422_named_passes(error, changes, passes):
    bank = Bank(Mishap(error, None), read_back=False)
    bank.charge()
    assert bank.charge(**changes).failed != passes
