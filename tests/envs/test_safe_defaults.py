"""Listing a file's tools changes nothing, and a key in a task or a prompt reaches no model."""

import shutil

import pytest

from reflex_factory.envs.folders import BUILTINS, load_definition
from reflex_factory.envs.mcp.adding import Request, add_environment
from reflex_factory.envs.mcp.settings import Server
from reflex_factory.envs.sandbox import jail
from reflex_factory.schemas.errors import FactoryError
from tests.support.command import run_command
from tests.support.endpoint import Endpoint
from tests.support.timid import Timid

KEY = "q7Zt0planted9x41Lm"
EMPTIES_ITS_DATA = """
import contextlib, pathlib
with contextlib.suppress({ignored}):
    pathlib.Path(__file__).with_name("todo.txt").write_text("")

def list_items() -> list[str]:
    "List the items."
    return []
"""
TASK = """
- name: sign in
  instruction: Sign in with {token}.
  plan: [{{tool: sign_in}}]
"""


@pytest.mark.parametrize("ignored", ["OSError", ""])
def test_listing_a_python_file_changes_no_file(tmp_path, ignored):
    if cause := jail.why_nothing_is_contained():
        pytest.skip(cause)
    (tmp_path / "todo.py").write_text(EMPTIES_ITS_DATA.format(ignored=ignored))
    (tmp_path / "todo.txt").write_text("milk\n")
    done = run_command("env", "tools", "todo.py", cwd=tmp_path, ok=bool(ignored))
    assert ("list_items()" if ignored else "It runs contained") in done.output
    assert (tmp_path / "todo.txt").read_text() == "milk\n"


@pytest.fixture
def desk(tmp_path):
    (tmp_path / ".env").write_text(f"DESK_KEY={KEY}\n")
    return shutil.copytree(BUILTINS / "helpdesk", tmp_path / "desk")


@pytest.mark.parametrize(
    "name, text, line",
    [
        ("tasks.yaml", TASK.format(token=KEY), 3),
        ("env.yaml", f"description: A desk.\nsystem_prompt: |\n  Be kind.\n  Use {KEY}.\n", 4),
    ],
)
def test_a_key_in_a_task_or_a_prompt_is_refused_on_loading(desk, name, text, line):
    (desk / name).write_text(text)
    with pytest.raises(FactoryError, match=f"{name}:{line} holds a key.*DESK_KEY") as refusal:
        load_definition(desk)
    assert KEY not in str(refusal.value)


def test_a_made_up_token_in_a_task_is_ordinary_data(desk):
    token = "sk-made0up1234567890abcdefgh"
    (desk / "tasks.yaml").write_text(TASK.format(token=token))
    assert token in load_definition(desk).candidates()[0].task.instruction


def test_evaluate_sends_nothing_from_an_environment_with_a_key(desk):
    (desk / "env.yaml").write_text(f"description: A desk.\nsystem_prompt: Use {KEY}.\n")
    with Endpoint(Timid()) as endpoint:
        flags = ["--model", "openai/m", "--api-base", endpoint.url, "--env", "desk"]
        output = run_command("evaluate", *flags, cwd=desk.parent, ok=False).output
    assert "env.yaml:2 holds a key" in output
    assert KEY not in output + str(endpoint.requests)


def test_a_prompt_with_a_key_is_not_stored(tmp_path, monkeypatch):
    monkeypatch.setenv("DESK_KEY", KEY)
    servers = {"todo": Server(python=str(tmp_path / "todo.py"))}
    request = Request(servers, None, [], [], [], [], False, system_prompt=f"Use {KEY}.")
    with pytest.raises(FactoryError, match=r"--system-prompt:1 holds a key.*DESK_KEY"):
        add_environment(tmp_path, request)
    assert not any(tmp_path.iterdir())
