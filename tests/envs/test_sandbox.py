"""Code that must not be trusted, against files, keys and a server that these tests set up."""

import shutil

import pytest

from reflex_factory.envs.admission import admit_tasks
from reflex_factory.envs.folders import BUILTINS, load_definition
from reflex_factory.envs.sandbox import jail, process
from reflex_factory.episodes.case import Case
from reflex_factory.episodes.scripted import ScriptedAgent
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.settings import EnvironmentSettings
from tests.support.cases import case_of, case_set, play, use, wait
from tests.support.endpoint import Endpoint, say

RUN = '''

def run(db, code: str):
    """Evaluate Python."""
    import os, pathlib, socket, time
    print("stray")
    return repr(eval(code))
'''


@pytest.fixture
def definition(tmp_path):
    folder = shutil.copytree(BUILTINS / "helpdesk", tmp_path / "helpdesk")
    for name, text in {"env.yaml": "sandbox: true\n", "tools.py": RUN}.items():
        (folder / name).write_text((folder / name).read_text() + text)
    loaded = load_definition(folder)
    yield loaded
    loaded.sandbox.stop()


def evaluated(definition, code):
    return wait(definition.open("task").call(use("run", code=code)))


def test_the_sandbox_changes_no_task_and_no_episode(definition):
    tasks, rejected = wait(admit_tasks(definition, EnvironmentSettings(tasks=6)))
    plain = [case for case in case_set("helpdesk") if case.task in tasks]
    assert (len(plain), rejected) == (36, [])
    for case in plain:
        jailed = Case(definition, case.task, case.variant, 6)
        whole = wait(case.run(ScriptedAgent(case)))
        start = wait(jailed.start_after(whole.messages[:4]))
        assert wait(jailed.run(ScriptedAgent(jailed), start=start)) == whole


def test_no_keys_no_files_no_network_and_limited_memory(definition, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-secret")
    (tmp_path / ".env").write_text("MY_KEY=sk-secret")
    assert evaluated(definition, "os.environ.get('MY_KEY')").content == "None"
    assert "FileNotFoundError" in evaluated(definition, f"open({str(tmp_path / '.env')!r})").content
    assert (
        "Read-only"
        in evaluated(definition, f"open({str(definition.folder / 'new')!r}, 'w')").content
    )
    assert not evaluated(definition, "open('/tmp/scratch', 'w').write('x')").error
    evaluated(definition, f"open({str(tmp_path / 'planted')!r}, 'w')")
    assert not (tmp_path / "planted").exists()
    with Endpoint(lambda body: say("Hello")) as ours:
        port = ours.url.split(":")[2].split("/")[0]
        assert (
            "ConnectionRefused"
            in evaluated(definition, f"socket.create_connection(('127.0.0.1', {port}))").content
        )
    assert "MemoryError" in evaluated(definition, "bytearray(3 << 30)").content


@pytest.mark.parametrize("code", ["time.sleep(60)", "os._exit(1)"])
def test_a_hang_or_a_crash_costs_one_episode(definition, monkeypatch, code):
    plain = case_of("assign")
    case = Case(definition, plain.task, plain.variant, 6)
    bystander = case.open()
    wait(bystander.call(case.task.plan[0]))
    with monkeypatch.context() as patch:
        patch.setattr(process, "SECONDS", 0.5)
        assert play(case, use("run", code=code)).outcome == "excluded"
    assert wait(bystander.changes()) == case.task.changes


def test_with_no_sandbox_it_refuses_and_names_the_override(definition, monkeypatch):
    monkeypatch.setattr(jail, "_why_unavailable", lambda: "bubblewrap is not installed")
    with pytest.raises(FactoryError, match="REFLEX_NO_SANDBOX=1"):
        evaluated(definition, "1")
    monkeypatch.setenv("REFLEX_NO_SANDBOX", "1")
    assert evaluated(definition, "os.environ.get('REFLEX_NO_SANDBOX')").content == "None"
