import asyncio

import pytest

from reflex_factory.models.cache import ReplyStore
from reflex_factory.models.hub import ModelHub
from reflex_factory.models.protocol import Request, ask
from reflex_factory.models.tool_check import WEATHER, calls_tools
from reflex_factory.models.wire import parse_reply, wire_messages
from reflex_factory.schemas.errors import FactoryError, ModelUnavailableError
from reflex_factory.schemas.messages import Message
from reflex_factory.schemas.model_settings import ModelSettings
from tests.support.cases import case_of, play, use, wait
from tests.support.endpoint import Endpoint, Raw, call, say

HELLO = Request([Message(role="user", content="Hello")], [WEATHER])
PROVIDERS = pytest.mark.parametrize("name", ["openai/m", "hosted_vllm/m"], ids=["http", "litellm"])


def with_model(action, cache=None, **settings):
    async def scenario():
        async with ModelHub(cache and ReplyStore(cache)) as hub:
            return await action(hub.get(ModelSettings(**{"name": "openai/m"} | settings)))

    return wait(scenario())


def hello(model):
    return model.reply(HELLO)


def in_order(*replies):
    queue = list(replies)
    return lambda body: queue.pop(0)


@PROVIDERS
def test_a_tool_round_trip_with_each_roles_own_key(name, monkeypatch):
    monkeypatch.setenv("KEY_A", "secret-a")
    monkeypatch.setenv("KEY_B", "secret-b")
    for variable, key in (("KEY_A", "secret-a"), ("KEY_B", "secret-b")):
        with Endpoint(in_order(call("get_weather", {"city": "Lima"}), say("Mild.")), key) as server:
            options = {"api_key_env": variable, "temperature": 0.3, "extra_body": {"top_k": 5}}
            assert with_model(calls_tools, name=name, api_base=server.url, **options)
        sent = server.requests[1]
        assert (sent["model"], sent["temperature"], sent["top_k"]) == ("m", 0.3, 5)
        assert sent["messages"][2]["tool_call_id"] == sent["messages"][1]["tool_calls"][0]["id"]


def test_a_model_with_no_api_base_goes_through_the_sdk(monkeypatch):
    with Endpoint(in_order(Raw(503, headers={"Retry-After": "0"}), say("Hi.")), "sk-a") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-a")
        assert with_model(hello).content == "Hi."


@PROVIDERS
def test_a_wrong_key_stops_at_once_and_is_not_shown(name, monkeypatch):
    monkeypatch.setenv("KEY_A", "secret-a")
    with Endpoint(say, "other") as server, pytest.raises(FactoryError, match="KEY_A") as refusal:
        with_model(hello, name=name, api_base=server.url, api_key_env="KEY_A")
    assert len(server.requests) == 1 and "secret-a" not in str(refusal.value)


@PROVIDERS
def test_retries_have_one_layer(name):
    outage = Raw(503, headers={"Retry-After": "0"})
    with Endpoint(lambda body: outage) as server, pytest.raises(ModelUnavailableError):
        with_model(hello, name=name, api_base=server.url, retries=2)
    assert len(server.requests) == 3


def test_retry_after_is_honoured_and_broken_bodies_are_retried(monkeypatch):
    waits, sleep = [], asyncio.sleep

    async def recorded(seconds):
        waits.append(seconds)
        await sleep(0)

    monkeypatch.setattr("reflex_factory.models.throttle.asyncio.sleep", recorded)
    replies = in_order(
        Raw(429, headers={"Retry-After": "7"}),
        Raw(200, "{broken"),
        Raw(200, '{"choices": []}'),
        say("Hi"),
    )
    with Endpoint(replies) as server:
        assert with_model(hello, api_base=server.url).content == "Hi"
    assert 7 in waits


def test_setup_mistakes_name_their_cure(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with pytest.raises(FactoryError, match="needs a key in OPENAI_API_KEY"):
        with_model(hello)
    with pytest.raises(FactoryError, match="Write openai/my-model"):
        with_model(hello, name="my-model")
    with (
        Endpoint(lambda body: Raw(404, '{"detail": "Only m2 here."}')) as server,
        pytest.raises(FactoryError, match=r"model's name.*Only m2 here"),
    ):
        with_model(hello, api_base=server.url)


def test_a_failed_tool_check_is_not_cached(tmp_path):
    with Endpoint(
        in_order(say("Sunny."), call("get_weather", {"city": "Lima"}), say("Mild."))
    ) as server:
        checks = [
            with_model(calls_tools, tmp_path / "replies", api_base=server.url) for _ in range(3)
        ]
    assert (checks, len(server.requests)) == ([False, True, True], 3)


def test_the_cache_pays_once_per_request_sample_and_revision(tmp_path):
    async def questions(model):
        return await asyncio.gather(
            ask(model, "a"), ask(model, "a"), ask(model, "a", sample=1), ask(model, "b")
        )

    with Endpoint(lambda body: say(str(len(server.requests)))) as server:
        options = {"cache": tmp_path / "replies.sqlite", "api_base": server.url}
        first = with_model(questions, **options)
        assert with_model(questions, **options, concurrency=1) == first
        assert len(server.requests) == 3
        with_model(questions, **options, revision="2")
        with_model(questions, **options, temperature=0.5)
        assert len(server.requests) == 9


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>\n{"name": "get_weather", "arguments": {"city": "Lima"}}\n</tool_call>',
        '<tool_call>{"name": "get_weather", "arguments": "{\\"city\\": \\"Lima\\"}"}',
        "<tool_call>\n<function=get_weather>\n<parameter=city>\nLima\n</parameter>\n</function>",
        '{"name": "get_weather", "parameters": {"city": "Lima"}}',
        '<think>Hm.</think>```json\n[{"name": "get_weather", "arguments": {"city": "Lima"}}]\n```',
    ],
)
def test_calls_in_text_are_recovered_and_marked(text):
    reply = parse_reply({"content": text}, [WEATHER], cut_off=False)
    [found] = reply.tool_calls
    assert (found.name, found.arguments, found.from_text, reply.content) == (
        "get_weather",
        {"city": "Lima"},
        True,
        "",
    )


def test_odd_replies():
    def parsed(cut_off=False, **reply):
        return parse_reply(reply, [WEATHER], cut_off=cut_off)

    whole = call("get_weather", {"city": "Li"})["message"]
    assert parsed(cut_off=True, **whole).tool_calls == []
    broken = [{"function": {"name": "get_weather", "arguments": '{"city": '}}]
    assert parsed(tool_calls=broken).tool_calls[0].broken_arguments == '{"city": '
    assert parsed(content='{"name": "Irene"}').content == '{"name": "Irene"}'
    thought = parsed(content="<think>Easy.</think>\nMild.")
    assert (thought.reasoning, thought.content) == ("Easy.", "Mild.")
    assert "reasoning_content" not in wire_messages([thought])[0]
    assert wire_messages([thought], reasoning=True)[0]["reasoning_content"] == "Easy."


def test_each_way_that_an_episode_ends():
    case = case_of("assign")
    write = case.task.plan[0]
    ends = {
        "answered": [write, "Done."],
        "empty": [write, ""],
        "cut_off": [write, Message(role="assistant", content="Do", cut_off=True)],
        "call_cap": [write, *[use("invented")] * 6],
        "excluded": [write, ModelUnavailableError("down")],
    }
    runs = [play(case, *turns) for turns in ends.values()]
    assert [run.outcome for run in runs] == list(ends)
    assert [run.success for run in runs] == [True, False, False, False, None]


def test_models_never_see_what_the_verifier_knows():
    case = case_of("open", "committed", "timeout")
    wired = wire_messages(play(case, case.task.plan[0], "Sorry.").messages)
    assert set(wired[3]) == {"role", "content", "tool_call_id"}
    assert "committed" not in str(wired)


def test_episodes_that_share_a_reply_leave_the_loop_a_turn_between_them(tmp_path):
    turns, resumed_at = [], []

    async def episode(model):
        await ask(model, "Hello")
        resumed_at.append(len(turns))

    async def scenario():
        async with ModelHub(ReplyStore(tmp_path / "replies.sqlite")) as hub:
            model = hub.get(ModelSettings(name="openai/m", api_base=endpoint.url))
            episodes = asyncio.gather(*(episode(model) for _ in range(10)))
            while not episodes.done():
                turns.append(await asyncio.sleep(0))

    with Endpoint(lambda body: say("Hi.")) as endpoint:
        wait(scenario())
    assert len(endpoint.requests) == 1 and len(set(resumed_at)) == 10
