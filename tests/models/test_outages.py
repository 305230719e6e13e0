"""Endpoints that refuse, fail, hang or lie about being done."""

import asyncio
import json
import random
import threading
import time
from collections import Counter
from functools import partial

import pytest

from reflex_factory.models import hub, throttle
from reflex_factory.models.protocol import ask
from reflex_factory.models.throttle import OutageError, Throttle
from reflex_factory.runtime import progress
from reflex_factory.runtime.progress import together
from reflex_factory.schemas.errors import FactoryError, ModelUnavailableError
from reflex_factory.schemas.model_settings import ModelSettings
from reflex_factory.schemas.settings import Settings
from reflex_factory.tasks.pipeline import stages
from reflex_factory.tasks.roles import check_roles
from tests.models.test_models import hello, in_order, with_model
from tests.support.cases import wait
from tests.support.endpoint import Endpoint, Raw, call, say
from tests.support.stages import run_stages, small_workspace, stored
from tests.support.timid import Timid

MISHAPS = {
    "429": lambda: Raw(429, headers={"Retry-After": "0"}),
    "500": lambda: Raw(500),
    "503": lambda: Raw(503, "<html>Bad gateway</html>"),
    "hang": lambda: time.sleep(2.5) or Raw(500),
    "cut": lambda: Raw(200, json.dumps({"choices": [say("Sorry.")]}), cut=True),
    "broken": lambda: Raw(200, '{"choices": [{"message": '),
    "error in a 200": lambda: Raw(200, '{"error": {"message": "overloaded"}}'),
    "aborted": lambda: say("", finish_reason="abort"),
}


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(throttle, "LONGEST_WAIT", 0.01)


@pytest.mark.slow
def test_a_flaky_endpoint_gives_the_data_of_a_sound_one(tmp_path):
    timid, chance, met = Timid(), random.Random(0), Counter()

    def flaky(body):
        if chance.random() > 0.25:
            return timid(body)
        met[name := chance.choice(list(MISHAPS))] += 1
        return MISHAPS[name]()

    role = {"retries": 12, "timeout": 2}
    with Endpoint(timid) as endpoint:
        sound = run_stages(small_workspace(tmp_path / "sound", endpoint, ["helpdesk"], role))
        endpoint.respond = flaky
        tried = run_stages(small_workspace(tmp_path / "flaky", endpoint, ["helpdesk"], role))
    assert set(met) == set(MISHAPS)
    assert stored(tried.root) == stored(sound.root)


def test_what_outlasts_the_retries_is_tried_again_at_the_end_of_the_stage(tmp_path):
    timid = Timid()
    with Endpoint(timid) as endpoint:
        sound = run_stages(small_workspace(tmp_path / "a", endpoint, ["helpdesk"]), "sample")
        failures = [Raw(500)] * 3
        endpoint.respond = lambda body: failures.pop() if failures else timid(body)
        tried = run_stages(small_workspace(tmp_path / "b", endpoint, ["helpdesk"]), "sample")
    assert not failures and not tried.retry_marker("sample").exists()
    assert stored(tried.root) == stored(sound.root)


def test_concurrency_backs_off_to_what_the_server_takes_and_no_request_is_given_up():
    room = threading.Semaphore(3)

    def narrow(body):
        if not room.acquire(blocking=False):
            return Raw(429)
        time.sleep(0.02)
        room.release()
        return say("Hi.")

    async def many(model):
        return await together(ask(model, str(number)) for number in range(150))

    with Endpoint(narrow) as server:
        assert with_model(many, api_base=server.url, concurrency=32, retries=2) == ["Hi."] * 150
    assert len(server.requests) < 2 * 150


def test_a_burst_of_refusals_halves_the_width_once_and_replies_win_it_back():
    async def scenario():
        limiter, refusals, widths, flying = Throttle(16, retries=0), [True] * 16, [], [0]

        async def send():
            flying[0] += 1
            widths.append((limiter.width, flying[0]))
            await asyncio.sleep(0)
            flying[0] -= 1
            if refusals and refusals.pop():
                raise OutageError("429", refused=True, overloaded=False, wait=0)

        await together(limiter.call(send) for _ in range(300))
        return widths

    widths = wait(scenario())
    assert min(width for width, _ in widths) == 8 and widths[-1][0] == 16
    assert all(flying <= width for width, flying in widths)
    assert max(flying for _, flying in widths[-50:]) == 16


def test_a_rate_limit_that_never_lifts_ends_as_an_outage():
    with Endpoint(lambda body: Raw(429)) as server, pytest.raises(ModelUnavailableError):
        with_model(hello, api_base=server.url, concurrency=4, retries=1)
    # Two halvings are free.
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    "greeted, error", [(Raw(500), FactoryError), (say("OK."), ModelUnavailableError)]
)
def test_a_long_silence_stops_the_run_only_if_the_server_is_down(monkeypatch, greeted, error):
    monkeypatch.setattr(hub, "PATIENCE_SECONDS", -1)
    with Endpoint(in_order(Raw(500), greeted)) as server, pytest.raises(error):
        with_model(hello, api_base=server.url, retries=0)


@pytest.mark.parametrize("status, cause", [(401, "JUDGE_KEY"), (404, "name"), (400, "No such")])
def test_a_wrong_role_is_named_before_any_work(monkeypatch, status, cause):
    monkeypatch.setenv("JUDGE_KEY", "sk-0123456789")
    timid = Timid([])

    def respond(body):
        return Raw(status, "No such model.") if body["model"] == "typo" else timid(body)

    async def check(settings, names):
        async with hub.ModelHub() as models:
            await check_roles(models, settings, [stages()[name] for name in names])

    with Endpoint(respond) as server:
        role = {"name": "openai/m", "api_base": server.url}
        wrong = role | {"name": "openai/typo", "api_key_env": "JUDGE_KEY"}
        roles = {"pool": [role], "policy": role, "analyzer": wrong}
        settings = Settings.model_validate({"models": roles, "mine": {"analyzer": "llm"}})
        wait(check(settings, ["sample", "pair"]))
        with pytest.raises(FactoryError, match=f"models.analyzer: .*openai/typo.*{cause}"):
            wait(check(settings, ["sample", "pair", "mine"]))


@pytest.mark.parametrize(
    "name, variable", [("openai/m", "OPENAI_API_KEY"), ("hosted_vllm/m", "HOSTED_VLLM_API_KEY")]
)
def test_a_key_that_a_server_quotes_is_not_kept_in_the_exclusion(monkeypatch, name, variable):
    monkeypatch.setenv(variable, key := "mine-0123456789")
    quoting = Raw(500, json.dumps({"error": {"message": f"lost the account of {key}"}}))
    with Endpoint(lambda body: quoting) as server, pytest.raises(ModelUnavailableError) as outage:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        with_model(hello, name=name, api_base=server.url, retries=0)
    assert server.keys_seen == {key} and "account of [key]" in str(outage.value)


def test_a_redirect_is_not_followed():
    with Endpoint(lambda body: say("Hi.")) as other:
        moved = Raw(307, headers={"Location": f"{other.url}/chat/completions"})
        with Endpoint(lambda body: moved) as server, pytest.raises(FactoryError, match="redirects"):
            with_model(hello, api_base=server.url)
    assert not other.requests


def test_a_proxy_in_the_environment_is_used(monkeypatch):
    with Endpoint(lambda body: say("Direct.")) as server, Endpoint(lambda body: say("Via.")) as via:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", via.url.removesuffix("/v1"))
        assert with_model(hello, api_base=server.url).content == "Via."
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert with_model(hello, api_base=server.url).content == "Direct."


def test_the_variables_of_openais_sdk_apply(monkeypatch):
    with Endpoint(lambda body: say("Hi.")) as server:
        variables = {"BASE_URL": f"{server.url}/?api-version=7", "API_KEY": "sk-test"}
        variables |= {"ORG_ID": "org", "PROJECT_ID": "project", "CUSTOM_HEADERS": "X-Team: a:b"}
        for name, value in variables.items():
            monkeypatch.setenv(f"OPENAI_{name}", value)
        assert with_model(hello).content == "Hi."
    assert server.last_path == "/v1/chat/completions?api-version=7"
    names = ("Authorization", "OpenAI-Organization", "OpenAI-Project", "X-Team")
    assert [*map(server.last_headers.get, names)] == ["Bearer sk-test", "org", "project", "a:b"]


def test_a_reply_that_is_not_http_shows_no_key_of_the_url():
    garbled = Raw(200, headers={"Content-Length": "many"})
    with Endpoint(lambda body: garbled) as server, pytest.raises(ModelUnavailableError) as outage:
        with_model(hello, api_base=f"{server.url}?key=s3cret%2Fkey", retries=0)
    assert "Connection error" in str(outage.value) and "s3cret" not in str(outage.value)


def test_arguments_that_could_not_be_stored_are_the_agents_slip(tmp_path):
    with Endpoint(lambda body: call("get_weather", {"city": "\ud83d"})) as server:
        reply = with_model(hello, tmp_path / "replies", api_base=server.url)
    assert reply.tool_calls[0].broken_arguments


@pytest.mark.parametrize("hungry, expected", [(False, 2), (True, 5)])
def test_more_shards_start_only_while_more_work_is_wanted(monkeypatch, hungry, expected):
    monkeypatch.setattr(progress, "STAGGER_SECONDS", 0)
    running, counts = set(), []

    async def shard(number):
        running.add(number)
        counts.append(len(running))
        for _ in range(100):
            await asyncio.sleep(0)
        running.remove(number)
        if number == 10:
            raise FactoryError("Stop.")

    work = [partial(shard, number) for number in range(100)]
    with pytest.raises(FactoryError):
        wait(progress.staggered(work, 2, 5, lambda: hungry))
    assert max(counts) == expected and len(counts) < 20


@pytest.mark.parametrize("was_hungry, expected", [(False, 2), (True, 5)])
def test_the_last_shards_start_together_if_work_was_ever_short(monkeypatch, was_hungry, expected):
    monkeypatch.setattr(progress, "STAGGER_SECONDS", 0)
    running, counts, hungers = set(), [], iter([was_hungry])

    async def shard(number):
        running.add(number)
        counts.append(len(running))
        for _ in range(200 + 37 * number):
            await asyncio.sleep(0)
        running.remove(number)

    work = [partial(shard, number) for number in range(12)]
    wait(progress.staggered(work, 2, 5, lambda: next(hungers, False)))
    assert max(counts[:8]) <= 3 and max(counts) == expected


def test_the_hub_is_short_of_work_once_no_round_of_requests_waits():
    async def scenario():
        async with hub.ModelHub() as models:
            model = models.get(ModelSettings(name="openai/m", api_base=server.url, concurrency=2))
            seen = [models.short_of_work]
            for asked in asyncio.as_completed([ask(model, str(number)) for number in range(12)]):
                await asked
                seen.append(models.short_of_work)
            return seen

    with Endpoint(lambda body: say("Hi.")) as server:
        seen = wait(scenario())
    assert seen[:2] == [False, False] and seen[-1]
