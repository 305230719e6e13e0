"""Which errors prove a refusal, which calls are one write, and which declarations are trusted."""

import pytest

from reflex_factory.protect.calls import Result
from reflex_factory.protect.identity import identity_of, is_same_write
from reflex_factory.protect.proxy.results import structured_record
from reflex_factory.protect.refusals import is_standard_refusal
from reflex_factory.protect.tools import Catalog, Declarations
from reflex_factory.protect.wording.delays import retry_after
from reflex_factory.schemas.traits import ToolTraits
from tests.protect.bank import PAYMENT, Bank, spec

REFUSALS = [
    "429",
    "429 Too Many Requests",
    "HTTP 429: rate limit exceeded. Retry after 2 seconds.",
    "403 Forbidden",
    "Error executing tool charge: 401 Unauthorized",
    "Your token has expired. Please log in again.",
    "Invalid amount",
    "Request failed with status code 429",
    '{"ok": false, "error": "ratelimited"}',
    "rpc error: code = Unauthenticated desc = token is expired",
    "Invalid customer. Allowed values: bob, cy",
    "ValueError: amount must be greater than 500",
    "Missing required argument: currency",
    "Customer 'ada' not found",
    "Insufficient funds",
    "Card declined",
    "Customer named ada not found",
    "ENOENT: no such file or directory, open 'ada'",
    '{"error": {"code": 429, "message": "Too many requests", "retry_after": 3}}',
    "HTTPError: 404 Client Error: Not Found for url: https://bank.test/charge",
    "ConnectionRefusedError: [Errno 111] Connection refused",
    "Input validation error: 'x' is not of type 'number'",
    "Error executing tool charge: 1 validation error for chargeArguments\namount\n  Field required",
    "MCP error -32602: Invalid arguments for tool charge: [{}]",
]
OPEN = [
    "503",
    "503 Service Unavailable",
    "502 Bad Gateway",
    "500: temporary internal error",
    "Service temporarily unavailable, try again later",
    "Timed out; the retry policy is exhausted",
    "Zeitüberschreitung der Anforderung",
    "Stored, but the notification was forbidden",
    "403 Forbidden while sending the receipt",
    "Charge created. 429 Too Many Requests from the mail service",
    "Receipt template not found",
    "Connection refused by the audit log",
    "Invalid response from upstream",
    "Invalid JSON in reply",
    "TypeError: Object of type Decimal is not JSON serializable",
    "MCP error -32602: Output validation error: Invalid structured content for tool charge",
    "Error executing tool charge: 1 validation error for chargeOutput\nid\n  Field required",
    '{"error": "forbidden", "charged": true}',
    '{"error": "forbidden", "id": 17}',
    '{"ok": true, "error": "forbidden"}',
    "Invalid customer. Expected bob, but it was stored",
    "Request failed with status code 503",
    "ENOENT: no such file or directory, open 'audit.log'",
    "408 Request Timeout",
    "500 Forbidden",
    "Error",
    "",
]


@pytest.mark.parametrize("error", REFUSALS + OPEN)
def test_only_an_error_that_is_a_refusal_and_nothing_more_is_proof(error):
    tool = Bank().catalog["charge"]
    arguments = PAYMENT | {"memo": "receipt for the template that was stored"}
    assert is_standard_refusal(error, tool, arguments) == (error in REFUSALS)


ORDER = {"properties": {"sku": {}, "count": {}, "note": {}}, "required": ["sku", "count"]}
PRIORITY = {"priority": {"enum": ["low", "high"]}}


@pytest.mark.parametrize(
    ("tool", "first", "second", "is_same"),
    [
        (spec("t", "to", "body"), {"to": "a", "body": "Hi"}, {"to": "a", "body": "Hello"}, True),
        (spec("t", "to", "body"), {"to": "a", "body": "Hi"}, {"to": "b", "body": "Hi"}, False),
        (
            spec("t", "item"),
            {"item": "red cotton shirt, large"},
            {"item": "blue cotton shirt, large"},
            False,
        ),
        (spec("t", "guest"), {"guest": "Ada Byron"}, {"guest": "Ada King"}, False),
        (
            spec("t", "n", "zweck"),
            {"n": 1, "zweck": "Miete März"},
            {"n": 1, "zweck": "Die Miete für März"},
            True,
        ),
        (spec("t", "text"), {"text": "Buy some milk"}, {"text": "Please buy some milk"}, True),
        (spec("t", "text"), {"text": "Buy some milk"}, {"text": "Call the bank"}, False),
        (spec("t", "text"), {"text": "Pay invoice 17 now"}, {"text": "Pay invoice 18 now"}, False),
        (
            spec("t", "title", "priority", **PRIORITY),
            {"title": "VPN down", "priority": "low"},
            {"title": "No toner", "priority": "low"},
            False,
        ),
        (
            spec("t", "db", "sql"),
            {"db": "a", "sql": "insert into t values (1)"},
            {"db": "a", "sql": "insert into t values (2)"},
            False,
        ),
        (spec("t", a={}, b={}), {"a": 1}, {"a": 1, "b": 2}, True),
        (spec("t", a={}, b={}), {"a": 1}, {"a": 2}, False),
        (spec("t", "n", "api_key"), {"n": 1, "api_key": "a"}, {"n": 1, "api_key": "b"}, True),
        (
            spec("t", "n", "idempotencyKey"),
            {"n": 1, "idempotencyKey": "a"},
            {"n": 1, "idempotencyKey": "b"},
            True,
        ),
        (spec("t", "request_id"), {"request_id": "a"}, {"request_id": "b"}, False),
        (
            spec("t", "order", order=ORDER),
            {"order": {"sku": "A", "count": 1, "note": "x"}},
            {"order": {"count": 1.0, "sku": "A"}},
            True,
        ),
        (spec("t", "ids"), {"ids": [1, 2]}, {"ids": [2, 1]}, True),
        (spec("t", "n"), {"n": 10}, {"n": 100}, False),
    ],
)
def test_which_calls_are_the_same_write(tool, first, second, is_same):
    known = Catalog([tool], Declarations())["t"]
    assert is_same_write(known, first, second) == is_same
    assert not is_same or identity_of(known, first) == identity_of(known, second)


def test_a_user_can_name_the_identifying_arguments():
    declared = Declarations([{"t": ToolTraits(identified_by=["invoice"])}])
    tool = Catalog([spec("t", "amount", invoice={})], declared)["t"]
    assert is_same_write(tool, {"amount": 1, "invoice": 7}, {"amount": 2, "invoice": 7})
    assert not is_same_write(tool, {"amount": 1, "invoice": 7}, {"amount": 1, "invoice": 8})


@pytest.mark.parametrize(
    ("name", "hints", "by_server", "by_user", "handling"),
    [
        ("pay", {}, None, None, "write"),
        ("pay", {"readOnlyHint": True}, None, None, "passes"),
        ("pay", {"readOnlyHint": True}, {"read_only": False}, None, "write"),
        ("pay", {"idempotentHint": True}, {"read_back": "paid"}, None, "write"),
        ("pay", {"readOnlyHint": False}, {"read_only": True}, None, "read"),
        ("pay", {}, {"idempotent": True}, None, "passes"),
        ("pay", {}, {"read_only": True}, {"read_only": False}, "write"),
        ("get_rate", {}, None, None, "passes"),
        ("get_rate", {"readOnlyHint": False}, None, None, "write"),
        ("getOrCreateUser", {}, None, None, "write"),
    ],
)
def test_traits_overrule_hints_and_the_user_overrules_both(
    name, hints, by_server, by_user, handling
):
    user, server = ({name: ToolTraits(**said)} if said else {} for said in (by_user, by_server))
    assert (
        Catalog([spec(name)], Declarations([user]), server, {name: hints})[name].handling
        == handling
    )


def failing(*errors):
    remaining = list(errors)
    return lambda records, asked: Result(remaining.pop(0), failed=True) if remaining else records


def test_a_declared_read_is_retried_with_backoff_and_as_late_as_its_error_asks():
    bank = Bank(listing=failing("503", "429: retry after 3 seconds", "timeout"))
    assert not bank.call("charges", {}).failed
    assert len(bank.calls) == 4 and 4.25 <= bank.now - 1001 < 4.6
    for final in ("429. Retry-After: 3600", "No such account"):
        bank = Bank(listing=failing(final))
        assert bank.call("charges", {}).result.text == final and len(bank.calls) == 1


def test_a_log_line_that_a_read_returns_is_no_error():
    bank = Bank(listing=lambda records, asked: "Error: the job timed out")
    assert not any(bank.call("charges", {}).failed for _ in range(20)) and len(bank.calls) == 20


@pytest.mark.parametrize(("error", "calls"), [("504 Gateway Timeout", 1), ("503", 1), ("429", 2)])
def test_a_tool_that_is_only_hinted_to_read_is_retried_only_on_proof(error, calls):
    bank = Bank(listing=failing(error))
    bank.catalog = Catalog(
        [spec("charges")], Declarations(), {}, {"charges": {"readOnlyHint": True}}
    )
    bank.call("charges", {})
    assert len(bank.calls) == calls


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


@pytest.mark.parametrize(
    ("properties", "record", "expected"),
    [
        ({"entities": {"type": "array"}}, {"name": "Ada"}, {"entities": [{"name": "Ada"}]}),
        ({"content": {"type": "string"}}, "milk", {"content": "milk"}),
        ({"order_id": {"type": "string"}}, "an order for nuts", None),
        ({"order_id": {"type": "string"}}, {"item": "nut"}, None),
    ],
)
def test_a_record_is_wrapped_to_fit_an_output_schema_but_never_made_up(
    properties, record, expected
):
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    assert structured_record(record, schema) == expected
