"""A provider's key goes to another endpoint only if the user named it for that endpoint."""

import json
from contextlib import suppress

import pytest

from reflex_factory.evaluation.outside.gateway import Gateway
from reflex_factory.models.credentials import api_key, is_home_of
from reflex_factory.models.endpoints import open_endpoint
from reflex_factory.schemas.errors import FactoryError, ModelUnavailableError
from reflex_factory.schemas.model_settings import ModelSettings
from tests.models.test_models import PROVIDERS, hello, with_model
from tests.support.endpoint import Endpoint, Raw, say

KEY = "planted-0123456789"
VARIABLES = [
    *(f"{name}_API_KEY" for name in ("OPENAI", "ANTHROPIC", "GROQ", "MISTRAL", "AZURE", "GEMINI")),
    *(f"{name}_API_KEY" for name in ("DEEPSEEK", "OPENROUTER", "TOGETHERAI", "XAI", "OLLAMA")),
    *("ANTHROPIC_AUTH_TOKEN", "AZURE_AD_TOKEN"),
]


@pytest.fixture(autouse=True)
def planted(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway-Key: {KEY}")
    for name in VARIABLES:
        monkeypatch.setenv(name, KEY)


def refusing():
    return Endpoint(lambda body: Raw(401, '{"error": {"message": "Who are you?"}}'))


def received(server):
    assert server.requests
    return f"{server.last_path} {server.last_headers} {server.requests}"


@pytest.mark.parametrize(
    "name",
    [
        *("openai/m", "gpt-4.1-mini", "anthropic/m", "groq/m", "mistral/m", "azure/m", "xai/m"),
        *("deepseek/m", "openrouter/a/m", "together_ai/m", "deepinfra/m", "custom_openai/m"),
    ],
)
def test_a_custom_endpoint_gets_no_key_and_its_401_says_so(name):
    with refusing() as server, pytest.raises(FactoryError, match=r"sent none.*api_key_env"):
        with_model(hello, name=name, api_base=server.url, retries=0)
    assert KEY not in received(server)


def test_an_address_in_extra_body_is_a_custom_endpoint_too():
    with refusing() as server, pytest.raises(FactoryError, match="sent none"):
        with_model(hello, name="groq/m", extra_body={"base_url": server.url}, retries=0)
    assert KEY not in received(server)


@pytest.mark.parametrize("name, prefix", [("openai/m", "OPENAI"), ("groq/m", "GROQ")])
def test_a_key_that_is_named_for_the_endpoint_is_sent(name, prefix, monkeypatch):
    with Endpoint(lambda body: say("Hi."), KEY) as server:
        role = {"name": name, "api_base": server.url}
        assert with_model(hello, **role, api_key_env=f"{prefix}_API_KEY").content == "Hi."
        monkeypatch.setenv(f"{prefix}_API_BASE", server.url)
        assert with_model(hello, **role).content == "Hi."


@pytest.mark.parametrize("name", ["deepinfra/m", "litellm_proxy/m", "hosted_vllm/m"])
def test_a_provider_with_no_key_does_not_get_openais(name, monkeypatch):
    with refusing() as server, suppress(FactoryError, ModelUnavailableError):
        monkeypatch.setenv("DEEPINFRA_API_BASE", server.url)
        with_model(hello, name=name, api_base=server.url, retries=0)
    assert KEY not in received(server)


@pytest.mark.parametrize(
    "provider, url, is_own",
    [
        ("openai", "https://api.openai.com/v1", True),
        ("openai", "https://eu.api.openai.com:443/v1", True),
        ("openai", "http://api.openai.com/v1", False),
        ("openai", "https://api.openai.com.example.test/v1", False),
        ("openai", "https://example.test/api.openai.com", False),
        ("azure", "https://team.openai.azure.com", True),
        ("bedrock", "https://bedrock-runtime.us-east-1.amazonaws.com", True),
        ("bedrock", "https://bedrock.s3.amazonaws.com", False),
        ("anthropic", "https://api.openai.com/v1", False),
    ],
)
def test_a_providers_own_address_is_known_by_its_whole_host(provider, url, is_own):
    assert is_home_of(provider, url) == is_own
    if provider == "openai":
        assert (api_key(ModelSettings(name="openai/m", api_base=url)) == KEY) == is_own


def test_a_sign_in_that_cannot_be_held_back_is_refused():
    with pytest.raises(FactoryError, match="set VERTEX_AI_API_BASE"):
        open_endpoint(ModelSettings(name="vertex_ai/m", api_base="http://127.0.0.1:1"))


def test_a_benchmarks_gateway_sends_no_key_and_stops_with_the_cure():
    async def through_gateway(model):
        gateway = Gateway({"user": model}, 0)
        body = json.dumps({"messages": [{"role": "user", "content": "Hi"}]})
        await gateway.answer(json.dumps({"role": "user", "body": body}).encode())
        return str(gateway.fatal.result())

    with refusing() as server:
        assert "sent none" in with_model(through_gateway, api_base=server.url)
    assert KEY not in received(server)


@PROVIDERS
def test_variables_in_extra_body_are_filled_in_and_not_shown(name, monkeypatch):
    monkeypatch.setenv("TEAM", "blue-team-7")
    extra = {"labels": {"team": ["${TEAM}"], "template": "${name}"}}
    quoting = Raw(500, '{"error": {"message": "no blue-team-7"}}')
    with Endpoint(lambda body: quoting) as server, pytest.raises(ModelUnavailableError) as outage:
        with_model(hello, name=name, api_base=server.url, extra_body=extra, retries=0)
    assert server.requests[0]["labels"] == {"team": ["blue-team-7"], "template": "${name}"}
    assert "blue-team-7" not in str(outage.value)


def test_a_password_in_a_url_comes_from_a_variable(monkeypatch):
    monkeypatch.setenv("GATE_PASSWORD", "sesame")
    with Endpoint(lambda body: say("Hi.")) as server:
        with_model(hello, api_base=server.url.replace("://", "://me:${GATE_PASSWORD}@"))
    assert server.last_headers["Authorization"] == "Basic bWU6c2VzYW1l"
