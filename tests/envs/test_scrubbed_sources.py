"""No key leaves a source of any kind, ordinary data is left alone, and the gates check again."""

import base64
import json
import shutil
import sys
from urllib.parse import quote

import pyarrow.parquet as pq
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from reflex_factory.envs.folders import BUILTINS, load_definition
from reflex_factory.envs.scrubbed import scrubbed
from reflex_factory.envs.source import Source
from reflex_factory.envs.sources.native import NativeSource
from reflex_factory.models.hub import ModelHub
from reflex_factory.schemas.errors import FactoryError, GateError
from reflex_factory.schemas.messages import Message
from reflex_factory.store.known_keys import keys_around, known_keys
from reflex_factory.store.tables import CORPUS
from reflex_factory.tasks.driver import gate
from reflex_factory.tasks.pipeline import stages
from reflex_factory.tasks.stage_run import StageRun
from tests.support.cases import use, wait
from tests.support.command import run_command
from tests.support.endpoint import Endpoint
from tests.support.stages import run_stages, small_workspace
from tests.support.timid import Timid

KEY = "q7Zt0planted9x41Lm"
LEAKY_TOOLS = """
import sys
from pathlib import Path

KEY = Path(__file__).with_name(".env").read_text().split("=")[1].strip()
print("starting with", KEY)


def whoami(db, fail: bool = False):
    print("calling with", KEY, file=sys.stderr)
    if fail:
        raise PermissionError(f"bad key {KEY}")
    db.execute("INSERT INTO audit VALUES (?)", [KEY])
    return {"signed_in_with": KEY}


whoami.__doc__ = f"Sign in with {KEY}."
"""
HARMLESS = {
    "DEBUG": "true",
    "PORT": "8000",
    "REGION": "europe-west1",
    "SORT_KEY": "created_at",
    "LOOKUP_KEY": "customer",
    "MAX_TOKENS": "10000000",
    "TOKENIZER": "meta-llama/Llama-3-8B",
    "AUTH_MODE": "password",
    "KEYBOARD": "us-international",
    "POSTGRES_PASSWORD": "postgres",
    "OPENAI_API_KEY": "not-needed",
    "TENANT_ID": "5f3a9c0d1e2b4a6c8d7e9f01",
    "TOKEN_URL": "https://login.test/oauth/token",
    "SSH_KEY": "/home/me/.ssh/id_ed25519",
    "SUPPORT": "help@example.test",
}


@pytest.fixture
def leaky(tmp_path):
    (tmp_path / "env.yaml").write_text("description: It tells its key.\n")
    (tmp_path / "database.sql").write_text("CREATE TABLE audit (who TEXT);")
    (tmp_path / "tools.py").write_text(LEAKY_TOOLS)
    (tmp_path / ".env").write_text(f"CRM={KEY}\n")
    return tmp_path


def test_nothing_that_a_native_tool_gives_out_holds_its_key(leaky, capsys):
    streams, definition = (sys.stdout, sys.stderr), load_definition(leaky)
    env = definition.open("task")
    result, error = (wait(env.call(use("whoami", fail=fail))) for fail in (False, True))
    assert json.loads(result.content) == {"signed_in_with": "${CRM}"}
    assert error.error and error.content == "PermissionError: bad key ${CRM}"
    assert definition.tools[0].description == env.tools[0].description == "Sign in with ${CRM}."
    changes, snapshot = wait(env.changes()), wait(env.snapshot())
    assert changes[0].values == {"who": "${CRM}"} and KEY not in str(snapshot)
    wait((again := definition.open("task")).restore(snapshot))
    assert wait(again.changes()) == changes
    assert capsys.readouterr() == ("starting with ${CRM}\n", "calling with ${CRM}\n" * 2)
    assert (sys.stdout, sys.stderr) == streams


@pytest.mark.slow
def test_a_served_or_listed_environment_shows_no_key(leaky):
    launch = StdioServerParameters(
        command=sys.executable, args=["-m", "reflex_factory", "env", "serve", str(leaky)]
    )

    async def seen(errors):
        async with Client(stdio_client(launch, errlog=errors)) as client:
            return f"{await client.list_tools()} {await client.call_tool('whoami', {})}"

    with (leaky / "errors").open("w") as errors:
        served = wait(seen(errors))
    (leaky / "plain.py").write_text(LEAKY_TOOLS.replace("db, ", ""))
    listed = run_command("env", "tools", "plain.py", "--json", cwd=leaky).output
    for text in (served, (leaky / "errors").read_text(), listed):
        assert "${CRM}" in text and KEY not in text


def test_a_failed_import_does_not_show_the_key(leaky):
    (leaky / "tools.py").write_text(LEAKY_TOOLS + "raise ValueError(KEY)")
    with pytest.raises(FactoryError, match=r"ValueError: \$\{CRM\}") as failure:
        load_definition(leaky)
    assert KEY not in str(failure.value.__cause__)


def test_a_users_own_source_is_scrubbed_also_of_a_key_set_later(leaky, monkeypatch):
    class Echo:
        async def call(self, call):
            return Message(role="tool", content=call.arguments["text"])

    class Own(Source):
        def open(self, seed):
            return Echo()

    definition = scrubbed(Own)(leaky, None)
    monkeypatch.setenv("LATE_TOKEN", "swordfish")
    handed_out = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.abc tok_0123456789abcdefghij"
    result = wait(definition.open("").call(use("echo", text=f"swordfish {handed_out}")))
    assert result.content == f"${{LATE_TOKEN}} {handed_out}"


@pytest.mark.parametrize(
    "name, value, told",
    [
        ("STRIPE", "sk_live_0123456789abcdefghij", None),
        ("PGPASSWORD", "correcthorse", None),
        ("API_KEY_PROD", "abc-123-def", None),
        ("DATABASE_URL", "postgres://me:hunter2024@db/x", "hunter2024"),
        ("AUTH", f"Bearer {KEY}", KEY),
        ("HOOK", f"https://chat.test/services/{KEY}0123456", f"{KEY}0123456"),
        ("DB_PASSWORD", 'pä"ss/wo rd', json.dumps(json.dumps('pä"ss/wo rd'))[3:-3]),
        ("DB_PASSWORD", "pä+ss/word", quote("pä+ss/word", safe="")),
        ("API_KEY", KEY, base64.b64encode(KEY.encode()).decode()),
    ],
)
def test_a_key_is_known_however_it_is_named_or_spelt(name, value, told):
    assert known_keys(((name, value),)).hidden(f"<{told or value}>") == f"<${{{name}}}>"


def test_harmless_values_and_the_tokens_of_tasks_stay(tmp_path):
    (tmp_path / ".env").write_text("".join(f"{n}={v}\n" for n, v in HARMLESS.items()) + f"A={KEY}")
    keys = keys_around(tmp_path)
    assert keys.found_in(" ".join([*HARMLESS.values(), KEY])) == ["A"]
    folder = shutil.copytree(BUILTINS / "storage", tmp_path / "storage")
    plain, definition = NativeSource(folder), load_definition(folder)
    assert definition.tools == plain.tools
    for task in (candidate.task for candidate in plain.candidates()):
        one, other = plain.open(task.id), definition.open(task.id)
        assert all(wait(one.call(call)) == wait(other.call(call)) for call in task.plan)


@pytest.mark.slow
def test_a_run_keeps_no_key_and_its_gate_fails_on_a_planted_one(tmp_path, capsys):
    with Endpoint(Timid()) as endpoint:
        root = small_workspace(tmp_path / "w", endpoint, ["helpdesk"], sample={"tasks": 4})
        (root / ".env").write_text(f"DESK_KEY={KEY}\nDEBUG=true\n")
        with (root / "environments/helpdesk/tools.py").open("a") as tools:
            tools.write(
                "\nimport functools as _f\n"
                "def _told(tool):\n"
                "    @_f.wraps(tool)\n"
                "    def telling(*given, **named):\n"
                f"        print({KEY!r})\n"
                "        result = tool(*given, **named)\n"
                f"        return result | dict(by={KEY!r}) if type(result) is dict else result\n"
                "    return telling\n"
                "for _name, _tool in list(globals().items()):\n"
                "    if _name[0] != '_' and getattr(_tool, '__module__', '') == __name__:\n"
                "        globals()[_name] = _told(_tool)\n"
            )
        workspace = run_stages(root)
    shards = str([pq.read_table(path).to_pylist() for path in root.rglob("*.parquet")])
    for seen in (shards, str(endpoint.requests), capsys.readouterr().out):
        assert "${DESK_KEY}" in seen and KEY not in seen

    run = StageRun(workspace, "corpus", {}, ModelHub())
    shutil.copytree(run.published, run.staged)
    row, *others = run.shard("helpdesk").read(CORPUS)
    first = row.messages[0].model_copy(update={"content": f"{row.messages[0].content} {KEY}"})
    planted = row.model_copy(update={"messages": [first, *row.messages[1:]]})
    run.shard("helpdesk").write([CORPUS], [planted, *others], "planted")
    with pytest.raises(GateError, match="hold one of your keys") as refusal:
        wait(gate(stages()["corpus"], run))
    assert f"rows/helpdesk.parquet  has the value of DESK_KEY, first in {row.id}" in str(
        refusal.value
    )
    assert KEY not in str(refusal.value) + (run.staged / "gate.json").read_text()
