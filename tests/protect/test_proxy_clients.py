"""Many clients of one proxy: who each is, and that none sees what is another's."""

import asyncio
import base64
import json
import sys

import pytest
from mcp import Client

from reflex_factory.protect.proxy.identity import caller_of, identity_headers
from tests.support import shop
from tests.support.cases import wait
from tests.support.proxies import proxied, until, value_of

BOTH_BACKS = pytest.mark.parametrize("back", ["stdio", "http"])
TOOLS_CHANGED = "notifications/tools/list_changed"


def bearer(**claims):
    payload = base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=")
    return f"Bearer eyJhbGciOiJub25lIn0.{payload}.sig"


def caller(**headers):
    proofs = identity_headers({name.replace("_", "-"): text for name, text in headers.items()})
    return caller_of("session", proofs, has_own_state=False)


@BOTH_BACKS
def test_fifty_clients_with_the_same_ids_and_tokens_get_only_their_own_messages(back):
    async def scenario():
        async with proxied("http", back) as setup:
            joining = (setup.client(stateless=number % 2) for number in range(50))
            clients = await asyncio.gather(*joining)
            calls = [
                await client.begin_call("echo", word=f"for {number}", steps=2, gate="all")
                for number, client in enumerate(clients)
            ]
            await until(lambda: all(len(client.heard) == 2 for client in clients))
            await clients[0].call("open", word="all")
            for number, reply in enumerate(await asyncio.gather(*calls)):
                assert value_of(reply) == f"for {number}"
                told = [message["params"] for message in clients[number].heard]
                assert [(params["message"], params["progressToken"]) for params in told] == [
                    (f"for {number}", "same for all")
                ] * 2

    wait(scenario())


def test_a_process_gets_one_handshake_and_replies_keep_their_bytes_under_a_swapped_id():
    odd = '{ "id" : ID,"jsonrpc":"2.0", "result":{"price":1.50, "rate":0.12345678901234567890}}'

    async def scenario():
        async with proxied("http", "stdio") as setup:
            *clients, older = await asyncio.gather(
                setup.client(), setup.client(), setup.client(version="2025-06-18")
            )
            for client in clients:
                assert client.greeting["result"]["capabilities"] == {"tools": {}}
                await client.call("raw", word=odd)
                assert client.last_line.decode() == odd.replace("ID", "2")
            journal = value_of(await older.call("journal"))
            assert journal == ["initialize", "notifications/initialized"]
            oldest = await setup.client(version="2025-03-26")
            assert oldest.greeting["result"]["protocolVersion"] == "2025-03-26"

    wait(scenario())


@BOTH_BACKS
def test_a_question_reaches_only_the_caller(back):
    async def scenario():
        async with proxied("http", back) as setup:
            ada, bob = await setup.client(), await setup.client()
            await bob.listen()
            if back == "http":
                await ada.listen()
                # Another credential makes the server judge the stream again.
                ada.headers["authorization"] = "Bearer refreshed"
                await ada.listen()
                assert value_of(await ada.call("journal")).count("listening") == 3
            reply = await ada.begin_call("ask", word="Drop invoices?")
            [question] = await until(lambda: ada.told("invoices"))
            if back == "stdio":
                await bob.send(id=question["id"], result={"action": "accept"})
            await ada.send(id=question["id"], result={"action": "decline"})
            assert value_of(await reply) == {"action": "decline"} and not bob.heard

    wait(scenario())


@pytest.mark.parametrize("cancels", [False, True])
def test_a_question_that_could_be_for_either_client_is_refused(cancels):
    async def scenario():
        async with proxied("http", "stdio") as setup:
            ada, bob = await setup.client(), await setup.client()
            await bob.begin_call("echo", word="slow", gate="never")
            number = bob.last_id
            await ada.wait_for_journal("waiting slow")
            if cancels:
                # A server may ignore that, and ask about the cancelled call all the same.
                await bob.cancel(number)
            refusal = value_of(await ada.call("ask", word="Drop invoices?"))
            assert "cannot tell which" in refusal["message"] and not ada.heard + bob.heard

    wait(scenario())


def test_logs_tasks_and_resource_updates_of_a_shared_process_stay_with_their_client():
    updated = {"method": "notifications/resources/updated", "params": {"uri": "db://ada/1"}}
    status = {"method": "notifications/tasks/status", "params": {"taskId": "ada's task"}}

    async def scenario():
        async with proxied("http", "stdio") as setup:
            ada, bob = await setup.client(), await setup.client()
            await asyncio.gather(ada.listen(), bob.listen())
            await ada.call("log", word="ada alone")
            await ada.call("task", word="ada's task")
            await ada.ask("resources/subscribe", uri="db://ada")
            await bob.ask("resources/unsubscribe", uri="db://ada")
            # To the proxy this looks like work of Ada's that logs during a call of Bob's.
            await bob.call("log", word="ada late")
            for message in (updated, status, {"method": TOOLS_CHANGED}):
                await bob.call("notify", **message)
            await until(lambda: ada.told(TOOLS_CHANGED) and bob.told(TOOLS_CHANGED))
            assert len(bob.heard) == 1 and len(ada.told("ada")) == 3
            assert "resources/unsubscribe" not in value_of(await ada.call("journal"))
            assert (await bob.ask("tasks/list"))["result"]["tasks"] == []
            assert len((await ada.ask("tasks/list"))["result"]["tasks"]) == 1
            for method in ("tasks/get", "tasks/result", "tasks/cancel"):
                assert "error" in await bob.ask(method, taskId="ada's task")
                assert "result" in await ada.ask(method, taskId="ada's task")

    wait(scenario())


@BOTH_BACKS
def test_every_listener_and_the_handler_hear_that_the_tools_changed(back):
    async def scenario():
        async with proxied("http", back, probe={}) as setup:
            clients = [await setup.client() for _ in range(3)]
            await asyncio.gather(*(client.listen() for client in clients))
            await clients[0].call("notify", method=TOOLS_CHANGED)
            await until(lambda: all(client.told(TOOLS_CHANGED) for client in clients))
            assert (await clients[0].call("echo"))["probe"]["changes"]
            subscriber = await setup.client(stateless=True)
            await subscriber.begin("subscriptions/listen", notifications={"toolsListChanged": True})
            await until(lambda: subscriber.heard)
            await clients[0].call("announce")
            await until(lambda: all(len(client.heard) == 2 for client in [*clients, subscriber]))
            stamps = [list(message["params"]["_meta"].values()) for message in subscriber.heard]
            assert stamps == [[1], [1]]

    wait(scenario())


def test_the_handler_hears_of_a_change_though_no_client_listens():
    async def scenario():
        async with proxied("http", "http", probe={}) as setup:
            client = await setup.client()
            await client.call("notify", method=TOOLS_CHANGED)

            async def changes():
                return (await client.call("echo"))["probe"]["changes"]

            assert await until(changes) == 1

    wait(scenario())


@pytest.mark.parametrize("modes", [("legacy", "2026-07-28"), ("2026-07-28", "legacy")])
def test_sdk_clients_of_both_eras_use_a_server_that_keeps_to_the_first_it_meets(modes):
    async def scenario():
        async with proxied("http", "stdio", server=[sys.executable, shop.__file__]) as setup:
            for mode in (*modes, "auto"):
                async with Client(setup.url, cache=None, mode=mode) as client:
                    result = await client.call_tool("stock", {"item": "nut"})
                    assert result.structured_content["units"] == 100

    wait(scenario())


def test_a_handlers_question_is_answered_by_the_caller_alone():
    async def scenario():
        async with proxied("http", "stdio", probe={}) as setup:
            ada, bob = await setup.client(), await setup.client()
            reply = await ada.begin_call("confirm")
            [question] = await until(lambda: ada.heard)
            await bob.send(id=question["id"], result={"action": "accept"})
            await ada.send(id=question["id"], result={"action": "decline"})
            assert (await reply)["probe"]["answer"] == {"action": "decline"}
            stateless = await setup.client(stateless=True)
            assert (await stateless.call("confirm"))["probe"]["answer"] is None

    wait(scenario())


def test_stale_reads_and_the_guards_budget_are_kept_for_each_client(tmp_path):
    (rules := tmp_path / "guard.yaml").write_text("budget: 2\n")

    async def scenario():
        flags = ["--faults", 1, "--kinds", "stale", "--guard", rules]
        async with proxied("http", "http", *flags) as setup:
            for stateless in (False, True):
                ada = await setup.client({"x-api-key": "ada"}, stateless)
                bob = await setup.client({"x-api-key": "bob"}, stateless)
                for client, key in ((ada, "ada"), (bob, "bob")):
                    assert value_of(await client.call("whoami"))["x-api-key"] == key
                for _ in range(2):
                    await ada.call("refuse", status=500)
                assert "Guard: 2 calls" in str(await ada.call("refuse", status=500))
                assert "HTTP 500" in str(await bob.call("refuse", status=500))
                for _ in range(3):
                    assert (await ada.call("sign_in"))["error"]["code"] == -32042

    wait(scenario())


def test_a_strike_comes_once_and_what_it_leaves_follows_the_user_and_nobody_else():
    async def scenario():
        async with proxied("http", "stdio", "--strike", "echo:renamed") as setup:
            ada, again, bob = [await setup.client({"x-api-key": key}) for key in "aab"]
            results = [(await user.call("echo", word="hi"))["result"] for user in (ada, again, bob)]
            assert [bool(result.get("isError")) for result in results] == [True, True, False]

    wait(scenario())


def test_each_client_has_its_own_connection_in_the_transcript(tmp_path):
    async def scenario():
        async with proxied("http", "stdio", "--transcript", tmp_path / "t.jsonl") as setup:
            await asyncio.gather(setup.client(), setup.client())

    wait(scenario())
    lines = (tmp_path / "t.jsonl").read_text().splitlines()
    assert len({json.loads(line)["connection"] for line in lines}) == 2


@BOTH_BACKS
def test_the_handler_is_told_who_calls_and_asks_the_server_as_that_client(back):
    async def scenario():
        async with proxied("http", back, probe={}) as setup:
            ada = await setup.client({"authorization": bearer(iss="a", sub="ada", exp=1)})
            later = await setup.client({"authorization": bearer(iss="a", sub="ada", exp=2)}, True)
            first, second = await ada.call("look"), await later.call("look")
            one, other = first["probe"], second["probe"]
            assert one["subject"] == other["subject"] != ""
            assert one["credential"] != other["credential"] and one["session"] != other["session"]
            assert (one["has_own_state"], other["has_own_state"]) == (back == "http", False)
            if back == "http":
                assert ada.headers.items() <= value_of(first).items()
                assert value_of(second)["mcp-name"] == "whoami"

    wait(scenario())


def test_our_own_headers_and_a_servers_variables_are_part_of_the_credential(monkeypatch):
    async def credential(back, **options):
        async with proxied("stdio", back, probe=options) as setup:
            return (await (await setup.client()).call("echo"))["probe"]["credential"]

    found = set()
    for key in ("first-secret", "second-secret"):
        monkeypatch.setenv("SHOP_TOKEN", key)
        found |= {wait(credential("stdio")), wait(credential("http", headers={"X-Key": key}))}
    assert len(found) == 4 and "secret" not in str(found)


def test_only_headers_that_say_who_calls_make_the_credential():
    assert caller(user_agent="a", idempotency_key="1", mcp_param_key="2").credential == ""
    names = ("authorization", "x_api_key", "cookie", "x_shop_token", "x_user_id", "x_tenant")
    assert len({caller(**{name: text}).credential for name in names for text in "ab"}) == 12
    team = bearer(iss="a", sub="team")
    assert caller(authorization=team, x_api_key="ada") != caller(authorization=team, x_api_key="b")
    assert caller(authorization=team).subject != caller(authorization=bearer(sub="team")).subject
    for token in ("Bearer opaque", "Bearer eyJx.y.z", bearer(iss="a")):
        assert caller(authorization=token).subject == ""
