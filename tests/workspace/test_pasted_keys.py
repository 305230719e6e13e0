"""A key that is typed into params.yaml or env.yaml is refused before anything is written."""

import json

import pytest

from reflex_factory.envs.migrations import read_spec
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.settings import Settings
from reflex_factory.store.user_files import read_yaml
from reflex_factory.workspace.create import create_workspace
from tests.support.command import run_command
from tests.support.stages import replace_in

KEY = "q7Zt0planted9x41Lm"
URL = "https://llm.test/v1"
ROLES_WITH_A_KEY = [
    *(
        {"api_base": f"{URL}?api-version=1&{name}={KEY}"}
        for name in ("key", "apiKey", "access_token", "subscription-key", "code", "X-Amz-Signature")
    ),
    {"api_base": f"https://me:{KEY}@llm.test/v1"},
    {"api_base": f"https://{KEY}@llm.test/v1"},
    {"api_base": f"{URL}?key=${{MY_KEY:-{KEY}}}"},
    {"api_base": f"https://llm.test/sk-{KEY}00/v1"},
    {"extra_body": {"api_key": KEY}},
    {"extra_body": {"aws_secret_access_key": KEY}},
    {"extra_body": {"provider": {"keys": [KEY]}}},
    {"extra_body": {"fallbacks": [{"model": "m", "apiKey": KEY}]}},
    {"extra_body": {"callback": f"{URL}?token={KEY}"}},
    {"extra_body": {"extra_headers": {"Authorization": f"Bearer {KEY}"}}},
    {"extra_body": {"extra_headers": {"Helicone-Auth": KEY}}},
    {"extra_body": {"extra_headers": {"X-Gateway": KEY}}},
]
HARMLESS_ROLES = [
    {"api_base": f"{URL}?api-version=2030-01-01-preview&key=${{MY_KEY}}"},
    {"api_base": "https://me:${MY_PASSWORD}@llm.test/v1"},
    {"api_base": "https://gateway.test/v1/0123456789abcdef0123456789abcdef/team/openai"},
    {"api_key_env": "TEAM_KEY", "revision": "0123456789abcdef0123456789abcdef01234567"},
    {"extra_body": {"api_key": "EMPTY", "extra_headers": {"Authorization": "Bearer ${MY_KEY}"}}},
    {"extra_body": {"stop_token_ids": [7], "eos_token": "<|im_end|>", "max_tokens": "512"}},
    {"extra_body": {"prompt_cache_key": "run-2030", "extra_headers": {"X-Title": "My app 2"}}},
    {"extra_body": {"guided_json": {"properties": {"password": {"type": "string"}}}}},
    {"extra_body": {"vertex_credentials": "keys/service-account.json"}},
]


def settings_from(folder, document):
    (folder / "params.yaml").write_text(json.dumps(document, indent=1))
    return read_yaml(folder / "params.yaml", Settings)


def spec_from(folder, server):
    spec = {"description": "Rooms.", "mcp": {"servers": {"rooms": server}}}
    (folder / "env.yaml").write_text(json.dumps(spec, indent=1))
    return read_spec(folder)


def refusal(read, *arguments):
    with pytest.raises(FactoryError, match=r"yaml:\d+: .* holds a key.*\.env") as refused:
        read(*arguments)
    assert KEY not in str(refused.value)
    return str(refused.value)


@pytest.mark.parametrize("fields", ROLES_WITH_A_KEY)
def test_a_key_in_any_role_is_refused(tmp_path, fields):
    role = {"name": "openai/m"} | fields
    roles = dict.fromkeys(["policy", "analyzer", "judge", "builder", "user"], role)
    said = refusal(settings_from, tmp_path, {"models": roles | {"pool": [role]}})
    assert all(f"models.{name}." in said for name in (*roles, "pool.0"))


@pytest.mark.parametrize(
    "document",
    [
        {"evaluate": {"extra_body": {"api_key": KEY}}},
        {"orpo": {"vllm_url": f"{URL}?key={KEY}"}},
        {"models": {"pool": [{"agent": f"python agent.py --api-key {KEY}"}]}},
        {"models": {"pool": [{"agent": f"env MY_TOKEN='{KEY}' python agent.py"}]}},
    ],
)
def test_a_key_in_another_setting_is_refused(tmp_path, document):
    refusal(settings_from, tmp_path, document)


def test_a_key_of_dotenv_is_refused_under_any_name(tmp_path):
    (tmp_path / ".env").write_text(f"GATEWAY_KEY={KEY}\n")
    role = {"name": "openai/m", "api_base": f"https://llm.test/{KEY}/v1"}
    refusal(settings_from, tmp_path, {"models": {"policy": role}})


@pytest.mark.parametrize("fields", HARMLESS_ROLES)
def test_settings_with_no_key_open_unchanged(tmp_path, fields):
    document = {
        "models": {"policy": {"name": "openai/m"} | fields},
        "evaluate": {"also": {"per_token": "runs/grpo-7"}},
        "logs": {"hide": [r"api_key=\w+"]},
    }
    assert settings_from(tmp_path, document).models.policy.model_dump(include={*fields}) == fields


def test_a_repeated_field_is_not_quoted(tmp_path):
    (path := tmp_path / "params.yaml").write_text(f"api_base: {URL}?key={KEY}\n" * 2)
    with pytest.raises(FactoryError, match="duplicate") as refused:
        read_yaml(path, Settings)
    assert KEY not in str(refused.value)


@pytest.mark.parametrize(
    "server",
    [
        {"url": f"{URL}?key={KEY}"},
        {"url": URL, "headers": {"X-API-Key": KEY}},
        {"command": "rooms", "env": {"ROOMS_TOKEN": KEY}},
        {"command": "rooms", "args": ["--port", 1, "--token", KEY]},
        {"command": "rooms", "args": ["--header", f"Authorization: Bearer {KEY}"]},
        {"command": "rooms", "args": [f"postgres://me:{KEY}@db/rooms"]},
    ],
)
def test_a_key_in_env_yaml_is_refused(tmp_path, server):
    assert "${MY_KEY}" in refusal(spec_from, tmp_path, server)


def test_an_env_yaml_with_no_key_opens(tmp_path):
    arguments = ["--no-auth", "server.py", "--token", "${ROOMS_TOKEN}", "--key-field", "room_1"]
    arguments += ["postgres://postgres:postgres@localhost/rooms", "--max-tokens=4096"]
    arguments += ["-c", "get(url, headers={'Authorization': token}, api_key=os.environ['KEY'])"]
    variables = {"AUTH_MODE": "oauth2", "API_KEY": "test", "TOKEN_FILE": "/run/token"}
    spec = spec_from(tmp_path, {"command": "rooms", "args": arguments, "env": variables})
    assert spec.mcp.servers["rooms"].args == arguments


@pytest.mark.parametrize("command", [["reflex-factory", "run"], ["dvc", "repro"]])
def test_a_run_stops_before_it_writes(tmp_path, command):
    create_workspace(tmp_path, Settings())
    replace_in(tmp_path / "params.yaml", "extra_body: {}", f"extra_body: {{api_key: {KEY}}}")
    output = run_command(command[1], program=command[0], cwd=tmp_path, ok=False).output
    assert "models.policy.extra_body.api_key holds a key" in output and KEY not in output
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path.name for path in files if KEY.encode() in path.read_bytes()] == ["params.yaml"]
    assert not (tmp_path / "dvc.lock").exists() and not (tmp_path / "data").exists()


@pytest.mark.parametrize("url", [f"{URL}?key={KEY}", f"https://me:{KEY}@llm.test/v1"])
def test_init_refuses_a_key_in_its_url_and_makes_nothing(tmp_path, url):
    flags = ["--model", "openai/m", "--api-base", url]
    output = run_command("init", "work", *flags, cwd=tmp_path, ok=False).output
    assert "${MY_KEY}" in output and KEY not in output and not any(tmp_path.iterdir())
