"""Every call through the proxy ends, and the handler is told truly whether it may have run."""

import json
import subprocess
import sys

import psutil
import pytest

from reflex_factory.protect.proxy.mirrored_headers import mirrored_headers, mirrors_in
from reflex_factory.protect.proxy.wire import with_member
from tests.support import proxies
from tests.support.cases import wait
from tests.support.proxies import (
    ENVELOPE,
    EVERY_WAY,
    SCRIPTED,
    is_open,
    proxied,
    until,
    value_of,
)
from tests.support.scripted_server import SIGN_IN

ALL_WAYS = pytest.mark.parametrize(("front", "back"), EVERY_WAY)
BOTH_FRONTS = pytest.mark.parametrize("front", ["stdio", "http"])


@ALL_WAYS
@pytest.mark.parametrize(("stateless", "probe"), [(False, None), (True, {})])
def test_a_cancellation_stops_the_server(front, back, stateless, probe):
    async def scenario():
        async with proxied(front, back, probe=probe) as setup:
            client = await setup.client(stateless=stateless)
            if front == "http":
                # This takes the id first, so that a shared process knows the call by another.
                await (await setup.client(stateless=stateless)).call("echo")
            await client.begin_call("tracked", word="pay", gate="never")
            number = client.last_id
            await client.wait_for_journal("waiting pay")
            await client.cancel(number)
            await client.wait_for_journal("cancelled pay")

    wait(scenario())


def test_one_client_cannot_cancel_anothers_call_and_a_broken_connection_in_a_session_does_not():
    async def scenario():
        async with proxied("http", "stdio", probe={}) as setup:
            ada, bob = await setup.client(), await setup.client()
            await ada.begin_call("tracked", word="pay", gate="go")
            await bob.wait_for_journal("waiting pay")
            await bob.cancel(ada.last_id)
            ada.streams[ada.last_id].cancel()
            await bob.call("echo")
            await bob.call("open", word="go")
            reply = await bob.call("journal")
            assert "cancelled pay" not in value_of(reply)
            assert reply["probe"]["deliveries"] == [False]
            await ada.call("tracked")
            await ada.cancel(ada.last_id)
            assert (await ada.call("echo"))["probe"]["deliveries"] == [False, True, False]

    wait(scenario())


@ALL_WAYS
def test_a_broken_reply_is_lost_at_once_and_a_broken_handler_hangs_nobody(front, back):
    broken = [
        '{"jsonrpc":"2.0","id":ID,"result":{"content":[',
        '{"result":{"content":oops},"jsonrpc":"2.0","id":ID}',
        '{"result":{"content":[{"id":9',
        '{"jsonrpc":"2.0","id":ID,"result":{"text":"\xff"}}',
        '{"jsonrpc":"2.0","id":ID}',
    ]

    async def scenario():
        async with proxied(front, back, probe={}) as setup:
            client = await setup.client()
            for line in broken:
                assert (await client.call("raw", word=line))["probe"]["delivery"] == "lost"
            for log_line in ("Listening...", '{"level":"info","id":7}', '{"error":"slow disk"}'):
                if back == "stdio":
                    assert value_of(await client.call("print", word=log_line)) == log_line
            assert (await client.call("crash"))["error"]["code"] == -32603
            assert (await client.call("sign_in"))["error"]["data"] == SIGN_IN
            reply = await client.call("twice", word="again")
            assert (reply["id"], value_of(reply)) == (client.last_id, "again")

    wait(scenario())


def test_a_broken_reply_with_no_id_ends_only_the_call_that_gets_no_other():
    async def scenario():
        async with proxied("stdio", "stdio") as setup:
            client = await setup.client()
            sound = await client.begin_call("echo", word="sound", gate="go")
            spoiled = await client.begin_call("raw", word='{"result":{"cont')
            await client.call("echo")
            await client.call("open", word="go")
            assert value_of(await sound) == "sound"
            assert "could not be parsed" in (await spoiled)["error"]["message"]

    wait(scenario())


@pytest.mark.slow
@pytest.mark.parametrize("back", ["stdio", "http"])
def test_a_silent_call_is_given_up_but_not_one_with_progress_or_a_subscription(back):
    async def scenario():
        async with proxied("http", back, probe={"silence_seconds": 2}) as setup:
            client = await setup.client(stateless=True)
            subscription = await client.begin("subscriptions/listen", notifications={})
            silent = await client.begin_call("echo", word="silent", gate="never")
            assert value_of(await client.call("echo", word="slow", steps=30, pause=0.1)) == "slow"
            assert (await silent)["probe"]["delivery"] == "lost" and not subscription.done()
            await client.wait_for_journal("cancelled silent")

    wait(scenario())


@BOTH_FRONTS
def test_when_the_process_dies_its_calls_are_lost_and_its_status_is_ours(front):
    async def scenario():
        async with proxied(front, "stdio", probe={}) as setup:
            client = await setup.client()
            waiting = await client.begin_call("echo", word="pay", gate="never")
            await client.wait_for_journal("waiting pay")
            replies = [await client.call("die"), await waiting]
            assert [reply["probe"]["delivery"] for reply in replies] == ["lost", "lost"]
            assert await setup.proxy.wait() == 7

    wait(scenario())


def test_only_proof_makes_a_call_not_sent():
    error = {"code": -32001, "message": "No.", "data": {"scope": "pay"}}
    body = json.dumps({"jsonrpc": "2.0", "id": None, "error": error})

    async def scenario():
        async with proxied("stdio", "http", probe={}) as setup:
            client = await setup.client(stateless=True)

            async def probed(name, **arguments):
                return (await client.call(name, **arguments))["probe"]

            for status in (400, 401, 403, 404, 405, 406, 413, 415, 429):
                assert (await probed("refuse", status=status))["delivery"] == "not_sent"
            for status in (200, 202, 302, 408, 409, 422, 500, 502, 503, 504):
                assert (await probed("refuse", status=status))["delivery"] == "lost"
            for wait_text, seconds in (("7", 7), ("Wed, 21 Oct 2015 07:28:00 GMT", 0), ("x", None)):
                seen = await probed("refuse", status=429, headers={"Retry-After": wait_text})
                assert seen["retry_after"] == seconds
            for status in (403, 500):
                assert (await client.call("refuse", status=status, text=body))["error"] == error
            result = json.dumps({"jsonrpc": "2.0", "id": client.last_id + 1, "result": {}})
            assert (await probed("refuse", status=400, text=result))["delivery"] == "answered"
            assert (await probed("hang_up"))["delivery"] == "lost"
            await setup.kill(setup.server)
            await client.call("echo")
            assert (await probed("echo"))["delivery"] == "not_sent"

    wait(scenario())


def test_a_json_body_may_span_lines_or_follow_notifications():
    note = json.dumps({"jsonrpc": "2.0", "method": "notifications/message", "params": {}})

    async def scenario():
        async with proxied("stdio", "http") as setup:
            client = await setup.client()
            reply = '{\n "jsonrpc": "2.0",\n "id": ID,\n "result": {"method": 1}\n}'
            for body in (reply, f"{note}\n{reply}"):
                assert (await client.call("raw", word=body))["result"] == {"method": 1}
            assert len(client.heard) == 1

    wait(scenario())


def test_headers_that_a_process_cannot_see_are_checked_against_the_body():
    async def scenario():
        async with proxied("http", "stdio") as setup:
            version = {"mcp-protocol-version": "2026-07-28"}
            client = await setup.client(version | {"mcp-name": "echo"}, stateless=True)
            assert "result" in await client.call("echo")
            assert (await client.call("die"))["error"]["code"] == -32020
            assert (await client.ask("initialize"))["error"]["code"] == -32601
            client.stateless = False
            assert (await client.call("echo"))["error"]["code"] == -32602
            assert client.response.status == 400

    wait(scenario())


def test_a_demand_to_sign_in_reaches_an_http_client_whatever_the_handler_says():
    async def scenario():
        async with proxied("http", "http", probe={}) as setup:
            client, challenge = await setup.client(), {"WWW-Authenticate": 'Bearer realm="shop"'}
            for text in ("", "own words"):
                await client.call("refuse", status=401, headers=challenge, text=text)
                assert client.response.status == 401
                assert client.response.headers["www-authenticate"] == 'Bearer realm="shop"'

    wait(scenario())


@pytest.mark.parametrize(("front", "status"), [("stdio", 404), ("http", 404), ("stdio", 400)])
def test_after_the_server_restarts_the_session_is_opened_again(front, status):
    async def scenario():
        async with proxied(front, "http", probe={}) as setup:
            client = await setup.client()
            await client.ask("resources/subscribe", uri="db://a")
            await setup.kill(setup.server)
            await setup.start_server(status)
            first = await client.call("echo")
            assert first["probe"]["delivery"] == "not_sent" and "new session" in str(first)
            await client.wait_for_journal("listening")
            reply = await client.call("journal")
            assert reply["probe"]["changes"] and sorted(value_of(reply)) == [
                "initialize",
                "listening",
                "notifications/initialized",
                "resources/subscribe",
            ]

    wait(scenario())


def test_an_http_session_outlasts_the_proxy_and_ends_when_the_client_says_so():
    async def scenario():
        async with proxied("http", "http", probe={}) as setup:
            client = await setup.client()
            before = await client.call("whoami")
            setup.proxy.terminate()
            await setup.proxy.wait()
            await setup.start_proxy()
            after = await client.call("whoami")
            assert value_of(before)["mcp-session-id"] == value_of(after)["mcp-session-id"]
            assert before["probe"]["session"] != after["probe"]["session"]
            await client.http.delete(setup.url, headers=client.headers)
            await client.call("echo")
            assert client.response.status == 404

    wait(scenario())


@BOTH_FRONTS
def test_a_stream_that_ends_early_is_resumed_and_the_tool_runs_once(front):
    async def scenario():
        async with proxied(front, "http", probe={}) as setup:
            client = await setup.client()
            cut_off = 'id: 1\nretry: 10\ndata:\n\nid: 9\ndata: {"jsonrpc'
            assert value_of(await client.call("resume", word=cut_off)) == "resumed"
            assert value_of(await client.call("journal")).count("ran") == 1
            assert (await client.call("resume", word=": no id\n\n"))["probe"]["delivery"] == "lost"

    wait(scenario())


@BOTH_FRONTS
def test_on_sigterm_calls_in_flight_finish_and_new_ones_are_turned_away(front):
    async def scenario():
        async with proxied(front, "stdio", probe={}) as setup:
            client = await setup.client()
            assert await setup.page("/health") == (200, "ok\n")
            reply = await client.begin_call("ask", word="Go on?")
            [question] = await until(lambda: client.heard)
            assert "requests_in_flight 1\n" in (text := (await setup.page("/metrics"))[1])
            assert text.endswith("probe_up 1\n")
            assert (await setup.page("/metrics", Origin="http://a.test"))[0] == 403
            setup.proxy.terminate()

            async def is_draining():
                return await setup.page("/health") == (503, "draining\n")

            await until(is_draining)
            assert "not sent" in (await client.call("echo"))["error"]["message"]
            await client.send(id=question["id"], result={"action": "accept"})
            assert value_of(await reply) == {"action": "accept"}
            assert await setup.proxy.wait() == 0 and not is_open(setup.port)

    wait(scenario())


def test_draining_is_bounded_and_health_names_a_problem():
    async def scenario():
        options = {"drain_seconds": 0.1, "problem": "The disk is full."}
        async with proxied("http", "http", probe=options) as setup:
            assert await setup.page("/health") == (503, "The disk is full.\n")
            client = await setup.client()
            reply = await client.begin_call("echo", word="pay", gate="never")
            await client.wait_for_journal("waiting pay")
            setup.proxy.terminate()
            assert (await reply)["probe"]["delivery"] == "lost" and await setup.proxy.wait() == 0

    wait(scenario())


@pytest.mark.slow
@ALL_WAYS
def test_large_replies_are_not_kept(front, back):
    async def scenario():
        async with proxied(front, back, probe={}) as setup:
            client = await setup.client()
            await client.call("echo")
            memory = psutil.Process(setup.proxy.pid).memory_info
            before = memory().rss
            for _ in range(12):
                assert "result" in await client.call("big", size=20_000_000)
            await client.call("echo")
            assert memory().rss - before < 100e6

    wait(scenario())


def test_a_plain_proxy_on_standard_input_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "reflex_factory", "proxy", "--", *SCRIPTED]
    run = subprocess.run(command, input="", capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    heavy = {"aiohttp", "mcp", "jsonschema"} | {
        f"reflex_factory.{name}" for name in ("envs.protocol", "faults", "reflection", "workspace")
    }
    assert "reflex_factory.protect.proxy.run" in imported and not imported & heavy


def test_input_may_be_a_file_and_a_call_in_a_batch_meets_the_handler(tmp_path):
    call = {"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "echo", "arguments": {}}}
    (path := tmp_path / "input").write_text(json.dumps([call | {"id": 1}, call | {"id": 2}]))
    with path.open() as source:
        command = [sys.executable, proxies.__file__, "{}", *SCRIPTED]
        run = subprocess.run(command, stdin=source, capture_output=True, check=True)
    replies = [json.loads(line) for line in run.stdout.splitlines()]
    assert [(reply["id"], reply["probe"]["delivery"]) for reply in replies] == [
        (1, "answered"),
        (2, "answered"),
    ]


def test_one_member_is_replaced_and_every_other_byte_is_kept():
    line = b'{"params":{"id":1,"a\\"":[1.50,"\\"id\\":1"]} , "\\u0069d" : 1 }\n'
    assert with_member(line, ["id"], "x") == line.replace(b": 1 }", b': "x" }')
    assert with_member(line, ["params", "id"], 2) == line.replace(b'{"id":1', b'{"id":2')


@pytest.mark.parametrize("value", ["west", " west", "Zürich", "=?base64?YQ==?=", "a\n", 7, True])
def test_mirrored_headers_agree_with_the_sdk(value):
    from mcp.shared import inbound

    schema = {"properties": {"to": {"properties": {"region": {"x-mcp-header": "Region"}}}}}
    arguments = {"to": {"region": value}}
    params = {"name": "ship", "arguments": arguments, "_meta": ENVELOPE}
    request = {"method": "tools/call", "params": params}
    ours = mirrored_headers(request, {"ship": list(mirrors_in(schema))})
    theirs = inbound.mcp_param_headers(inbound.x_mcp_header_map(schema), arguments)
    assert ours["mcp-param-region"] == theirs["Mcp-Param-Region"] and ours["mcp-name"] == "ship"
