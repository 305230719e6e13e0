"""`proxy --recover`, by standard input and by HTTP, on either side."""

import json
import os
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest
from mcp import Client, StdioServerParameters

from tests.support import shop
from tests.support.cases import wait
from tests.support.command import run_command
from tests.support.flaky import BareClient, Orders, listening, server

FACTORY = [sys.executable, "-m", "reflex_factory"]
RECOVER = [*FACTORY, "proxy", "--recover"]
# These servers do a write at once or never.
SOON_SETTLED = [*RECOVER, "--settle", "0.02"]


def text(result):
    return "\n".join(each["text"] for each in result["content"])


@contextmanager
def dropping_http(orders, throttled=0):
    """A dropped reply is a closed connection."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.append((time.monotonic(), message, dict(self.headers)))
            reads = sum((m.get("params") or {}).get("name") == "orders" for _, m, _ in seen)
            status = 202 if "id" not in message else 429 if 0 < reads <= throttled else 200
            if (reply := orders.reply(message) if status == 200 else "") is not None:
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Retry-After", "1")
                self.end_headers()
                self.wfile.write(reply.encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}/mcp", seen
        http.shutdown()


def order_blindly(client, episodes, patience):
    for number in range(episodes):
        for attempt in range(1, 20):
            result = client.call("order", patience * attempt, item=f"item-{number}")
            if result and not result.get("isError"):
                break
    return Counter(each["item"] for each in json.loads(text(client.call("orders"))))


@pytest.mark.slow
def test_with_a_server_that_drops_replies_1000_blind_orders_are_each_made_once():
    with BareClient(server(0.3)) as client:
        assert max(order_blindly(client, 30, 0.02).values()) > 1
    with BareClient([*SOON_SETTLED, "--", *server(0.3)], stderr=subprocess.DEVNULL) as client:
        assert order_blindly(client, 1000, 0.02) == {f"item-{n}": 1 for n in range(1000)}


def test_the_same_holds_where_an_http_connection_drops():
    with dropping_http(Orders(0.3)) as (url, _), BareClient([*SOON_SETTLED, "--", url]) as client:
        assert order_blindly(client, 60, 60) == {f"item-{n}": 1 for n in range(60)}


def test_what_is_not_changed_passes_byte_for_byte(tmp_path):
    sent = b'{"id" : 1,"jsonrpc":"2.0","method":"tools/list"}\n'
    call = (
        b'{"id":%d, "method":"tools/call","params":{"name":"mail","arguments":{"a":"\\u00e9"}}}\n'
    )
    got = []
    for prefix in ([], [*RECOVER, "--"]):
        command = [*prefix, "sh", "-c", 'tee heard | "$@"', "sh", *server(0)]
        client = BareClient(command, cwd=tmp_path)
        for line in (sent, call % 2, call % 3):
            os.write(client.process.stdin.fileno(), line)
            got.append(client.lines.get(timeout=60))
        client.__exit__()
        assert (tmp_path / "heard").read_bytes() == sent + call % 2 + call % 3
    assert got[:3] == got[3:]


def test_retry_after_and_headers_are_honoured_over_http():
    with dropping_http(Orders(0), throttled=1) as (url, seen):
        command = [*RECOVER, "--header", "X-Key: ${SHOP_KEY}", "--", url]
        with BareClient(command, env=os.environ | {"SHOP_KEY": "abc"}) as client:
            assert text(client.call("orders")) == "[]"
    (first, _, _), (second, _, headers) = seen[-2:]
    assert second - first >= 1 and headers["x-key"] == "abc"


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize(
    ("front", "back"), [("http", "stdio"), ("stdio", "http"), ("http", "http")]
)
def test_the_sdk_gets_a_lost_reply_back_on_every_transport(front, back, mode):
    desk = [*FACTORY, "env", "serve", "helpdesk", "--strike", "create_ticket:committed"]
    ticket = {"customer": "Acme", "subject": "Jam"}

    async def twice(address):
        # It connects anew, as a client does that has given up.
        for _ in range(1 + (front == "http")):
            async with Client(address, cache=None, mode=mode) as client:
                made = await client.call_tool("create_ticket", ticket)
        async with Client(address, cache=None, mode=mode) as client:
            listed = await client.call_tool("list_tickets", {"customer": "Acme"})
        # A second answer with the same record must not pass for a second ticket.
        assert made.is_error == (front == "http")
        assert json.loads(made.content[0].text)["subject"] == "Jam"
        assert listed.content[0].text.count("Jam") == 1

    def through(*server):
        if front == "stdio":
            command, *arguments = [*RECOVER, "--", *server]
            return wait(
                twice(StdioServerParameters(command=command, args=arguments, env=dict(os.environ)))
            )
        with listening(RECOVER, "--", *server) as url:
            return wait(twice(url))

    if back == "stdio":
        through(*desk)
    else:
        with listening(desk) as url:
            through(url)


def test_over_http_bytes_pass_ids_may_clash_and_other_sites_are_refused():
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    mail, look = ({"name": name, "arguments": {"text": "a"}} for name in ("mail", "orders"))
    with listening(RECOVER, "--", *server(1)) as url, httpx2.Client(trust_env=False) as http:
        listing = request | {"method": "tools/list"}
        assert http.post(url, json=listing).text == Orders(0).reply(listing)
        with pytest.raises(httpx2.ReadTimeout):
            http.post(url, json=request | {"params": mail}, timeout=1)
        held = http.post(url, json=request | {"params": mail}).json()
        assert held["id"] == 1 and "This call was not sent" in text(held["result"])
        assert http.post(url, json=request | {"params": look}).json()["id"] == 1
        assert http.post(url, json=listing, headers={"Origin": "http://a.test"}).status_code == 403


def test_a_held_call_suits_a_client_that_checks_output_schemas():
    inner = [*FACTORY, "proxy", "--strike", "buy:committed", "--", sys.executable, shop.__file__]
    command, *arguments = [*RECOVER, "--", *inner]

    async def scenario():
        launch = StdioServerParameters(command=command, args=arguments, env=dict(os.environ))
        async with Client(launch, cache=None) as client:
            for _ in range(3):
                held = await client.call_tool("buy", {"item": "nut", "email": "a"})
            return held, await client.call_tool("stock", {"item": "nut"})

    held, stock = wait(scenario())
    assert held.is_error and stock.structured_content["units"] == 99


@pytest.mark.slow
def test_exported_skills_bring_their_steps_and_read_backs(finished, tmp_path):
    run_command("export", "--format", "skills", "--output", tmp_path / "out", cwd=finished.root)
    desk = [*FACTORY, "env", "serve", "helpdesk", "--strike", "assign_ticket:transient:unavailable"]
    line = json.loads((tmp_path / "out/skills.jsonl").read_text().splitlines()[0])
    assert line["traits"]["create_ticket"] == {"read_back": "list_tickets"}
    (tmp_path / "env.yaml").write_text("description: d\ntools: {assign_ticket: {idempotent: true}}")
    said = []
    for traits in (["--env", tmp_path], []):
        flags = ["--skills", tmp_path / "out/skills.jsonl", *traits]
        with BareClient([*RECOVER, *flags, "--", *desk]) as client:
            said.append(text(client.call("assign_ticket", ticket_id="T-104", agent="Mira")))
    assert 'Next step: Call assign_ticket again now, with ticket_id "T-104"' in said[0]
    # A skill may not advise repeating a write whose outcome is unknown.
    assert "It is not known" in said[1] and "Next step" not in said[1]


def test_it_never_injects(tmp_path):
    refused = run_command(
        "proxy", "--recover", "--faults", 0.1, "--", "cat", cwd=tmp_path, ok=False
    )
    assert "never injects" in refused.stderr
