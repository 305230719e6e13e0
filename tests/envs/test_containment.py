"""A user's tools, against files, sockets and a server that these tests set up."""

import json
import select
import shutil
import socket
import sys
import tarfile
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from reflex_factory.envs.admission import admit_tasks
from reflex_factory.envs.folders import load_definition
from reflex_factory.envs.mcp import launchers
from reflex_factory.envs.mcp.folder import pack, unpack
from reflex_factory.envs.sandbox import jail
from reflex_factory.schemas.settings import EnvironmentSettings
from reflex_factory.workspace.create import STAND_IN, git
from tests.support import servers
from tests.support.cases import use, wait
from tests.support.command import run_command

OFFICE = """
import pathlib, socket, sys
NOTES = pathlib.Path(sys.argv[1] if __name__ == "__main__" else ".")

def list_notes() -> list[str]:
    "List the notes."
    return sorted(path.name for path in NOTES.iterdir())

def read_note(name: str) -> str:
    "Read a note."
    return (NOTES / name).read_text()

def write_note(title: str) -> str:
    "Write a note."
    (NOTES / title.replace("/", "-")).write_text(title)
    return "Saved."

def send_email(text: str) -> str:
    "Send an email."
    socket.create_connection(("127.0.0.1", PORT)).close()
    return "Sent."

def print_page(text: str) -> str:
    "Print a page."
    try:
        socket.socket(socket.AF_UNIX).connect(OUTSIDE + "/printer")
    except OSError as error:
        return f"Sorry, the printer said {error}"
    return "Printed."

def log_event(text: str) -> str:
    "Log an event."
    socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b"x", OUTSIDE + "/log")
    return "Logged."

def export_note(text: str) -> str:
    "Export a note."
    pathlib.Path(OUTSIDE, "exported").write_text(text)
    return "Exported."

if __name__ == "__main__":
    from mcp.server.mcpserver import MCPServer
    server = MCPServer("office", log_level="CRITICAL")
    for tool in (list_notes, read_note, write_note, send_email, print_page, log_event, export_note):
        server.add_tool(tool, structured_output=False)
    server.run()
"""
REACHING_OUT = {"send_email", "print_page", "log_event", "export_note"}
TODO = """
import pathlib
STORE = pathlib.Path(__file__).with_name("todo.txt")
def reset():
    STORE.write_text("")
def list_items() -> list[str]:
    "List the items."
    return STORE.read_text().splitlines()
def add_item(text: str) -> str:
    "Add an item."
    STORE.write_text(STORE.read_text() + text + "\\n")
    return "Added."
"""
APPEND_TASK = (
    "- {name: add, instruction: Add eggs., plan: [{tool: append, arguments: {name: todo, "
    "text: eggs}}]}"
)
KEY = "sk-notes-0123456789abcdefghij"


@pytest.fixture
def notes(tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "todo").write_text("milk\n")
    (folder / "plans").write_text("Visit Zanzibar\n")
    return folder


@pytest.fixture
def office(tmp_path, notes):
    """Writes office.py, and yields a function that lists what its tools have reached."""
    with ExitStack() as stack:
        # A socket's path must be short.
        outside = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        mail = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        printer = stack.enter_context(
            socket.create_server(str(outside / "printer"), family=socket.AF_UNIX)
        )
        log = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        log.bind(str(outside / "log"))
        places = f"PORT, OUTSIDE = {mail.getsockname()[1]}, {str(outside)!r}"
        (tmp_path / "office.py").write_text(places + OFFICE)

        def reached():
            names = {mail: "send_email", printer: "print_page", log: "log_event"}
            found = {names[ready] for ready in select.select(names, [], [], 0)[0]}
            return found | {"export_note" for _ in outside.glob("exported")}

        yield reached


def call_all(folder, tools):
    with closing(load_definition(folder)) as definition:
        return {tool: wait(definition.open("").call(use(tool, text="a"))) for tool in tools}


@pytest.mark.slow
@pytest.mark.parametrize(
    "source", [["--keep-running", "--", sys.executable, "office.py", "notes"], ["office.py"]]
)
def test_tools_that_reach_out_fail_and_are_left_out_by_name(tmp_path, notes, office, source):
    added = run_command("env", "add", "own", "--folder", "notes", *source, cwd=tmp_path)
    assert "own runs contained" in added.stdout
    results = call_all(tmp_path / "own", REACHING_OUT)
    assert all(result.error or "unreachable" in result.content for result in results.values())
    explored = run_command("env", "explore", "./own", "--tasks", 2, cwd=tmp_path).stdout
    assert all(f"Left out {tool}, since" in explored for tool in REACHING_OUT)
    with closing(load_definition(tmp_path / "own")) as definition:
        assert [tool.name for tool in definition.tools] == ["list_notes", "read_note", "write_note"]
    assert "mcp.left_out" in call_all(tmp_path / "own", ["send_email"])["send_email"].content
    assert office() == set()
    assert sorted(path.name for path in notes.iterdir()) == ["plans", "todo"]


def test_uncontained_tools_run_for_real_only_if_they_are_named(tmp_path, office):
    named = REACHING_OUT - {"send_email"}
    flags = ["--folder", "notes", "--uncontained", "--allow-writes", ",".join(named)]
    added = run_command("env", "add", "own", "office.py", *flags, cwd=tmp_path).stdout
    assert "runs contained" not in added and "Called for real" in added
    assert "mcp.allow_writes" in call_all(tmp_path / "own", REACHING_OUT)["send_email"].content
    assert office() == named


@pytest.mark.parametrize(
    ("reset", "missing", "cause"),
    [([], "bubblewrap is not installed", "bubblewrap"), (["echo"], None, "a reset script")],
)
def test_a_stored_environment_that_cannot_be_contained_opens_with_its_reads(
    tmp_path, notes, monkeypatch, reset, missing, cause
):
    monkeypatch.setattr(jail, "why_nothing_is_contained", lambda: missing)
    (folder := tmp_path / "own").mkdir()
    pack(notes, folder / "state.tar")
    (folder / "tasks.yaml").write_text(APPEND_TASK)

    def admitted(**more):
        server = {"command": sys.executable, "args": [servers.__file__, "{folder}"]}
        mcp = {"servers": {"own": server}, "folder": "state.tar", "reset": reset, **more}
        spec = {"description": "Notes.", "tools": {"notes_read": {"read_only": True}}}
        (folder / "env.yaml").write_text(json.dumps(spec | {"mcp": mcp | {"keep_running": True}}))
        with closing(load_definition(folder)) as definition:
            names = [tool.name for tool in definition.tools]
            return names, *wait(admit_tasks(definition, EnvironmentSettings()))

    names, tasks, [rejected] = admitted()
    assert (names, tasks) == (["notes_read"], [])
    assert cause in rejected.detail and "mcp.allow_writes" in rejected.detail
    names, tasks, _ = admitted(allow_writes=["append"])
    assert names == ["notes_read", "append"] and len(tasks) == 1


@pytest.mark.slow
def test_a_function_is_a_reset_only_if_the_user_says_so(tmp_path):
    (home := tmp_path / "home").mkdir()
    (home / "todo.py").write_text(TODO)
    (home / "todo.txt").write_text("milk\n")
    listed = run_command("env", "tools", "home/todo.py", cwd=tmp_path).stdout
    assert "list_items()" in listed and "reset" not in listed
    for name, flags, items in (
        ("plain", [], '["milk"]'),
        ("live", ["--read-only", "list_items"], '["milk"]'),
        ("told", ["--folder", "home", "--reset-function", "reset"], "[]"),
    ):
        run_command("env", "add", name, "home/todo.py", *flags, cwd=tmp_path)
        with closing(load_definition(tmp_path / name)) as definition:
            env = definition.open("")
            assert wait(env.call(use("list_items"))).content == items
            assert wait(env.call(use("add_item", text="eggs"))).error == (name != "told")
    assert (home / "todo.txt").read_text() == "milk\n"


def test_a_stored_reset_function_is_not_called_outside_the_sandbox(tmp_path, monkeypatch):
    monkeypatch.setattr(jail, "why_nothing_is_contained", lambda: "bubblewrap is not installed")
    (tmp_path / "todo.py").write_text(TODO)
    (tmp_path / "todo.txt").write_text("milk\n")
    mcp = {"servers": {"own": {"python": str(tmp_path / "todo.py"), "reset_hook": "reset"}}}
    spec = {"description": "Items.", "tools": {"list_items": {"read_only": True}}, "mcp": mcp}
    (tmp_path / "env.yaml").write_text(json.dumps(spec))
    with closing(load_definition(tmp_path)) as definition:
        assert wait(definition.open("").call(use("list_items"))).content == '["milk"]'


@pytest.mark.skipif(not shutil.which("npx"), reason="needs npx")
def test_npx_fetches_a_server_and_does_not_start_it(tmp_path):
    (package := tmp_path / "package").mkdir()
    manifest = {"name": "desk", "version": "1.0.0", "bin": {"desk": "desk.sh"}}
    (package / "package.json").write_text(json.dumps(manifest))
    (package / "desk.sh").write_text(f"#!/bin/sh\ntouch {tmp_path}/started\n")
    offline = {"npm_config_cache": str(tmp_path / "cache"), "npm_config_offline": "true"}
    command = ["env", "DESK=open", "npx", "-y", "file:./package", "my notes"]
    launch = launchers.fetched(command, offline, tmp_path)
    program, argument = launch.command
    assert launch.variables["DESK"] == "open"
    assert Path(program).resolve() == package / "desk.sh" and argument == "my notes"
    assert not (tmp_path / "started").exists()


@pytest.mark.parametrize(
    ("command", "fetch"),
    [
        ("uvx git-tools@1.2 --repository a", "uvx --from git-tools@1.2"),
        ("uvx -q --python 3.12 --from=kit serve a", "uvx -q --python 3.12 --from=kit"),
        ("uv run --script desk.py a", "uv run --no-project --with-requirements desk.py"),
        ("uv tool run --with six kit", "uv tool run --with six --from kit"),
        ("uv --directory app run --frozen -m desk a", "uv --directory app run --frozen"),
    ],
)
def test_uv_is_asked_for_the_environment_and_not_for_the_server(tmp_path, command, fetch):
    (tmp_path / "desk.py").write_text("# /// script\n# dependencies = []\n# ///\n")
    assert launchers._uv_fetch(command.split(), tmp_path) == [*fetch.split(), "python", "-c", ""]


def test_files_of_keys_are_not_copied(tmp_path, notes):
    (notes / "deploy").mkdir()
    secrets = {".env": KEY, "deploy/.env.local": KEY, "deploy/credentials.json": KEY}
    secrets["deploy/server.txt"] = f"-----BEGIN OPENSSH PRIVATE KEY-----\n{KEY}"
    for name, text in (secrets | {".env.example": "KEY="}).items():
        (notes / name).write_text(text)
    git(notes, "init")
    git(notes, "remote", "add", "origin", f"https://me:{KEY}@example.test/notes.git")
    archive = tmp_path / "state.tar"
    assert set(pack(notes, archive)) == set(secrets)
    assert KEY.encode() not in archive.read_bytes()
    (copy := tmp_path / "copy").mkdir()
    unpack(archive, copy)
    assert (copy / ".env.example").exists()
    assert git(copy, "remote", "get-url", "origin").stdout == "https://example.test/notes.git\n"

    with tarfile.open(archive, "w") as by_hand:
        by_hand.add(notes, ".")
    unpack(archive, copy)
    assert (copy / "todo").exists() and not (copy / ".env").exists()


@pytest.mark.slow
def test_data_stays_out_of_git_and_a_teammate_gets_it_from_dvc(tmp_path, notes, office):
    (notes / ".env").write_text(f"KEY={KEY}\n")
    source = ["office.py", "--folder", "notes", "--tools", "list_notes,read_note"]
    made = run_command("init", "mine", "--explore", *source, cwd=tmp_path).stdout
    assert "hold keys: .env" in made
    mine, theirs = tmp_path / "mine", tmp_path / "theirs"
    run_command("env", "add", "more", "../office.py", "--folder", notes, cwd=mine)
    git(mine, "add", "--all")
    git(mine, *STAND_IN, "commit", "-m", "Add more")
    tracked = {
        Path(name).name for name in git(mine, "ls-files", "environments/office").stdout.split()
    }
    assert tracked == {".gitignore", "env.yaml", "state.tar.dvc", "tasks.yaml.dvc"}
    assert "Zanzibar" in (mine / "environments/office/tasks.yaml").read_text()
    history = git(mine, "log", "--patch", "--text").stdout
    assert "Zanzibar" not in history and KEY not in history

    run_command("remote", "add", "-d", "team", tmp_path / "remote", program="dvc", cwd=mine)
    run_command("push", program="dvc", cwd=mine)
    git(tmp_path, "clone", "mine", "theirs")
    assert "dvc pull" in run_command("env", "check", "office", cwd=theirs, ok=False).stderr
    shutil.copy(mine / ".dvc/config", theirs / ".dvc/config")
    run_command("pull", "--recursive", "environments", program="dvc", cwd=theirs)
    for name in ("office/state.tar", "office/tasks.yaml", "more/state.tar"):
        path = Path("environments", name)
        assert (theirs / path).read_bytes() == (mine / path).read_bytes()
