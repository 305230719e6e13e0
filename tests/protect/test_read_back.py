"""What a read shows of a write: its record, its absence, or nothing certain."""

import pytest

from reflex_factory.protect.calls import Result
from reflex_factory.protect.ledger.entry import Baseline
from reflex_factory.protect.pages import Listing
from reflex_factory.protect.read_back import Sought, baseline_of, finding_of
from reflex_factory.protect.tools import Catalog, Declarations
from reflex_factory.schemas.traits import ToolTraits
from tests.protect.bank import Bank, Mishap, spec


def by_cursor(records, asked):
    start = int(asked.get("cursor", 0))
    following = str(start + 3) if start + 3 < len(records) else None
    return {"data": records[start : start + 3], "nextCursor": following, "request_id": id(asked)}


def by_page(first):
    return lambda records, asked: records[3 * (asked.get("page", first) - first) :][:3]


def by_offset(records, asked):
    return {"items": records[asked.get("offset", 0) :][:3], "total": len(records)}


def after_id(records, asked):
    ids = [None, *(record["id"] for record in records)]
    rest = records[ids.index(asked.get("starting_after")) :]
    return {"data": rest[:3], "has_more": len(rest) > 3}


def as_lines(records, asked):
    return "\n".join(f"{row['id']}: {row['amount']} from {row['customer']}" for row in records)


FOLLOWED = [
    (by_cursor, "cursor"),
    (by_page(0), "page"),
    (by_page(1), "page"),
    (by_offset, "offset"),
    (after_id, "starting_after"),
    (as_lines, "none"),
    (lambda records, asked: {record["id"]: record for record in records}, "none"),
    (lambda records, asked: Result("Here they are.", data={"result": records}), "none"),
]
CUT_OFF = [
    lambda records, asked: records[:5],
    lambda records, asked: {"data": records[:3], "has_more": True},
    lambda records, asked: {"data": records[:3], "next": "https://bank.test/charges?page=2"},
    lambda records, asked: {"data": records[:3], "meta": {"total_count": 8}},
    lambda records, asked: as_lines(records[:3], asked) + "\nand more",
    lambda records, asked: Result("See the link.", has_unread_parts=True),
    lambda records, asked: Result("", task="t-1"),
    lambda records, asked: Result("503", failed=True),
    lambda records, asked: "Error: the database is down",
]


def busy_bank(mishap, listing, argument="none"):
    bank = Bank(mishap, listing=listing, read=spec("charges", **{argument: {}}))
    for number in range(7):
        bank.add(customer=f"c{number}", amount=5)
    return bank


@pytest.mark.parametrize(("listing", "argument"), FOLLOWED)
@pytest.mark.parametrize("delay", [0, None])
def test_every_page_is_read(listing, argument, delay):
    bank = busy_bank(Mishap(delay=delay), listing, argument)
    assert not bank.charge_until_done().failed and len(bank.records) == 8


@pytest.mark.parametrize("listing", CUT_OFF)
def test_a_read_that_may_be_incomplete_releases_nothing(listing):
    bank = busy_bank(Mishap(), listing)
    assert bank.charge_until_done().outcome.state == "unknown" and len(bank.sent) == 1


def verdict(arguments, before, after, name="write"):
    specs = [spec(name, *arguments), spec("read")]
    tool = Catalog(specs, Declarations([{name: ToolTraits(read_back="read")}]))[name]
    sought = Sought(tool, arguments)
    baseline = baseline_of(sought, Listing(before, True))
    return finding_of(sought, baseline, Listing(after, True), set(), 0).verdict


PAY = {"customer": "ada", "amount": 12.5}


@pytest.mark.parametrize(
    ("arguments", "before", "after", "expected"),
    [
        (PAY, [], [{"id": 1, "payer": "Ada", "sum": "12.50"}], "found"),
        (PAY | {"card": "visa"}, [], [{"id": 1} | PAY], "found"),
        (PAY, [PAY], [PAY, PAY], "found"),
        (PAY, [PAY], [PAY], "absent"),
        (PAY, [], [{"id": 1, "customer": "bob", "amount": 12.5}], "absent"),
        (PAY, [], [{"id": 1, "customer": "ada", "amount": 7}], "absent"),
        (PAY, [], [{"id": 1, "customer": "ada", "amount": 1250}], "unclear"),
        (PAY, [], [{"id": 1, "customer": "C-17", "amount": 12.5}], "unclear"),
        (PAY, [], [{"id": 1}], "unclear"),
        (
            PAY,
            [{"customer": "ada", "balance": 100}],
            [{"customer": "ada", "balance": 87.5}],
            "unclear",
        ),
        (
            PAY,
            [{"id": 1, "customer": "ada", "amount": 5}],
            [{"id": 1, "customer": "ada", "amount": 17.5}],
            "unclear",
        ),
        (PAY, [{"id": 1, "state": "open"} | PAY], [{"id": 1, "state": "paid"} | PAY], "unclear"),
        ({"customer": "ada", "amount": 5}, [], [{"id": 5, "customer": "ada"}], "unclear"),
        ({"order_id": 7}, [{"id": 7, "state": "open"}], [{"id": 7, "state": "void"}], "found"),
        ({"order_id": 7}, [{"id": 7}], [], "unclear"),
        ({"sql": "INSERT INTO t VALUES ('Ada', 3)"}, [], [["Ada", 3]], "found"),
    ],
)
def test_what_two_reads_show(arguments, before, after, expected):
    assert verdict(arguments, before, after) == expected


def test_a_match_is_not_certain_after_an_incomplete_baseline_or_beside_an_equal_write():
    tool = Bank().catalog["charge"]
    sought, listing = Sought(tool, PAY), Listing([{"id": 1} | PAY], True)
    for is_complete, rivals in [(False, 0), (True, 1)]:
        baseline = Baseline(sought.read_hash, [], is_complete)
        finding = finding_of(sought, baseline, listing, set(), rivals)
        assert finding.verdict == "unclear" and finding.record["id"] == 1


def test_the_status_that_a_write_is_meant_to_leave_is_no_failure():
    specs = [spec("reject_claim", "claim_id"), spec("claims")]
    traits = {"reject_claim": ToolTraits(read_back="claims")}
    sought = Sought(Catalog(specs, Declarations([traits]))["reject_claim"], {"claim_id": 1})
    assert not sought.reports_failure({"id": 1, "status": "rejected"})
    assert sought.reports_failure({"id": 1, "paymentStatus": "CARD_DECLINED"})


@pytest.mark.parametrize("delay", [0, None])
def test_a_round_number_of_rows_is_no_cap_once_the_read_has_given_more(delay):
    bank = Bank(
        listing=lambda records, asked: [r for r in records if r["customer"] == asked["customer"]],
        read=spec("charges", "customer"),
    )
    for customer in ["ada"] * 5 + ["bob"] * 6:
        bank.add(customer=customer, amount=1)
    bank.charge(customer="bob")
    bank.mishaps = [Mishap(delay=delay)]
    assert not bank.charge_until_done().failed and len(bank.records) == 13
