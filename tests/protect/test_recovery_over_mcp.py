"""`proxy --recover` with the parts of MCP that bear on a write: tasks, schemas and questions."""

import json
import os
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import psutil
import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

from reflex_factory.protect.ledger.places import ledger_folder
from reflex_factory.protect.proxy.channel import HAS_RUN, SEND_AGAIN
from tests.protect.bank import PAYMENT, TIMEOUT
from tests.protect.test_recovering_proxy import FACTORY, RECOVER, text
from tests.support import shop
from tests.support.cases import wait
from tests.support.flaky import BareClient, listening


def behind(payments, *flags):
    return BareClient([*RECOVER, *flags, "--", *payments.command])


def launch(*server):
    command, *arguments = [*RECOVER, "--", *server]
    return StdioServerParameters(command=command, args=arguments, env=dict(os.environ))


@pytest.mark.parametrize("way", ["timeout flag", "cancels", "says nothing"])
def test_a_reply_that_comes_after_the_client_gave_up_answers_its_repeat(payments, way):
    payments.queue(before=1.5)
    with behind(payments, *["--timeout", "0.5"] if way == "timeout flag" else []) as client:
        patience = 60 if way == "timeout flag" else 0.5
        assert not client.call("wire", patience, cancels=way == "cancels", **PAYMENT)
        if way != "says nothing":
            payments.wait_for(1)
        for _ in range(20):
            if not (repeat := client.call("wire", **PAYMENT, memo="again")).get("isError"):
                break
            time.sleep(0.1)
        assert "C-1" in text(repeat) and "This call was not sent" in text(repeat)
        assert "C-2" in text(client.call("wire", **PAYMENT))


@pytest.mark.parametrize("form", ["resource", "link", "structured", "blocks", "task"])
def test_a_read_back_in_any_form_never_lets_a_stored_write_repeat(payments, form):
    payments.queue(error=TIMEOUT)
    for _ in range(20):
        payments.queue("listing", form=form)
    with behind(payments, "--settle", "0" if form == "task" else "60") as client:
        first, repeat = (client.call("charge", **PAYMENT) for _ in range(2))
    assert len(payments.charges) == 1
    assert first["isError"] == (form == "task") != ("C-1" in text(repeat))


def test_a_found_record_fits_the_output_schema_or_is_an_error_and_nothing_is_made_up(payments):
    async def scenario():
        async with Client(launch(*payments.command), cache=None, mode="legacy") as client:
            return [await client.call_tool(tool, PAYMENT) for tool in ("order", "ship", "ship")]

    payments.queue(error=TIMEOUT)
    payments.queue(error=TIMEOUT)
    order, ship, again = wait(scenario())
    assert not order.is_error and order.structured_content["order_id"] == "C-1"
    assert ship.is_error and ship.structured_content is None and "C-2" in again.content[0].text
    assert len(payments.charges) == 2


def test_a_wrong_read_only_hint_makes_no_extra_write(payments):
    payments.queue(error=TIMEOUT)
    payments.queue(error=TIMEOUT)
    with behind(payments) as client:
        assert all(text(client.call("peek", **PAYMENT)) == TIMEOUT for _ in range(2))
    assert len(payments.charges) == 2


def test_a_write_that_runs_as_a_task_is_held_until_its_result_is_fetched(payments):
    payments.queue(reply={"result": {"task": {"taskId": "t-1", "status": "working"}}})
    call = {"name": "charge", "arguments": PAYMENT, "task": {}}
    with behind(payments, "--settle", "0") as client:
        assert json.loads(client.ask("tools/call", **call))["result"]["task"]["taskId"] == "t-1"
        assert "became task t-1" in json.loads(client.ask("tools/call", **call))["error"]["message"]
        assert len(payments.charges) == 1 and b"C-1" in client.ask("tasks/result", taskId="t-1")
        assert "C-2" in text(client.call("charge", **PAYMENT))


def test_a_demand_to_visit_a_url_passes_whole_and_so_does_the_retry(payments):
    visit = {
        "mode": "url",
        "url": "https://bank.test/sign",
        "elicitationId": "e",
        "message": "Sign",
    }
    error = {"code": -32042, "message": "Sign first", "data": {"elicitations": [visit]}}
    payments.queue(runs=False, reply={"error": error})
    with behind(payments) as client:
        assert (
            json.loads(client.ask("tools/call", name="wire", arguments=PAYMENT))["error"] == error
        )
        assert "C-1" in text(client.call("wire", **PAYMENT))


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize(("choice", "units"), [(SEND_AGAIN, 98), (HAS_RUN, 99), (None, 99)])
def test_with_no_read_back_the_user_is_asked(mode, choice, units):
    inner = [*FACTORY, "proxy", "--strike", "buy:committed", "--", sys.executable, shop.__file__]
    questions = []

    async def answer(context, question):
        questions.append(question.message)
        return (
            ElicitResult(action="accept", content={"outcome": choice})
            if choice
            else ElicitResult(action="decline")
        )

    async def scenario():
        async with Client(
            launch(*inner), cache=None, mode=mode, elicitation_callback=answer
        ) as client:
            for _ in range(2):
                await client.call_tool("buy", {"item": "nut", "email": "a"})
            return await client.call_tool("stock", {"item": "nut"})

    assert wait(scenario()).structured_content["units"] == units
    assert len(questions) == 1 and '"item": "nut"' in questions[0]


def post(url, tool, token=None, **arguments):
    params = {"name": tool, "arguments": arguments}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx2.post(
        url, json=request, headers=headers, timeout=60, trust_env=False, verify=False
    ).json()["result"]


@pytest.mark.slow
@pytest.mark.parametrize("has_tokens", [True, False])
def test_50_clients_that_make_the_same_write_at_once_each_get_their_own(payments, has_tokens):
    for _ in range(50):
        payments.queue(before=0.2)
    with listening(RECOVER, "--", *payments.command) as url, ThreadPoolExecutor(50) as pool:
        tokens = [f"token-{number}" if has_tokens else None for number in range(50)]
        results = list(pool.map(lambda token: post(url, "wire", token, **PAYMENT), tokens))
    assert (
        len({json.loads(text(result))["id"] for result in results}) == len(payments.charges) == 50
    )


def test_50_clients_with_lost_replies_read_and_repeat_and_none_pays_twice_or_sees_another(payments):
    def client(number):
        post(url, "charge", f"token-{number}", customer=f"c{number}", amount=5)
        post(url, "charges", f"token-{number}")
        return post(url, "charge", f"refreshed-{number}", customer=f"c{number}", amount=5)

    for _ in range(50):
        payments.queue(error=TIMEOUT)
    with listening(RECOVER, "--", *payments.command) as url, ThreadPoolExecutor(50) as pool:
        results = list(pool.map(client, range(50)))
    assert len(payments.charges) == 50
    for number, result in enumerate(results):
        assert re.findall(r'"c(\d+)"', text(result)) == [str(number)], text(result)


def test_health_and_metrics_count_the_holds(payments):
    payments.queue(error=TIMEOUT)
    with listening(RECOVER, "--", *payments.command) as url, httpx2.Client(trust_env=False) as http:
        post(url, "wire", **PAYMENT)
        assert http.get(url.replace("/mcp", "/health")).status_code == 200
        metrics = http.get(url.replace("/mcp", "/metrics")).text
    assert 'reflex_decisions_total{decision="unknown",tool="wire"} 1\n' in metrics
    assert "reflex_holds 1\n" in metrics


def test_watching_changes_nothing_and_leaves_no_ledger(payments, tmp_path):
    payments.queue(error=TIMEOUT)
    with (tmp_path / "log").open("w") as log:
        command = [*FACTORY, "proxy", "--watch", "--", *payments.command]
        with BareClient(command, stderr=log) as client:
            assert text(client.call("wire", **PAYMENT)) == TIMEOUT
            assert "C-2" in text(client.call("wire", **PAYMENT))
    assert '"decision": "would_hold"' in (tmp_path / "log").read_text()
    assert not ledger_folder().exists()


def test_large_results_are_not_kept(payments):
    with behind(payments) as client:
        for number in range(12):
            payments.queue(padding=20_000_000)
            assert client.call("wire", customer="ada", amount=number)
        assert psutil.Process(client.process.pid).memory_info().rss < 150e6


def test_the_guard_and_recovery_work_together(payments, tmp_path):
    (tmp_path / "guard.yaml").write_text("tools: {charge: {fields: {amount: {max: 1}}}}")
    payments.queue(error=TIMEOUT)
    with behind(payments, "--guard", tmp_path / "guard.yaml") as client:
        assert "C-1" in text(client.call("charge", **PAYMENT))
        assert "Guard: do not trust" in text(client.call("charge", customer="bob", amount=5))
        assert client.call("charge", **PAYMENT)["isError"]
    assert len(payments.charges) == 2
