"""serve, on a real Prefect server and in a real browser; and a teammate's pull."""

import json
import re
import signal
import socket
import time
import urllib.request

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from reflex_factory.store.tables import CORPUS
from reflex_factory.workspace.create import git
from reflex_factory.workspace.paths import Workspace
from tests.support.browser import CHROMIUM
from tests.support.command import run_command, start_command
from tests.support.stages import edit_settings, replace_in

AUTHOR = {
    f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
}


def until(found, seconds=600):
    deadline = time.monotonic() + seconds
    while not (value := found()):
        assert time.monotonic() < deadline
        time.sleep(1)
    return value


@pytest.mark.slow
@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
def test_a_scheduled_run_mines_again_and_a_run_from_the_ui_waits_its_turn(
    finished, copied, monkeypatch
):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    site = f"http://127.0.0.1:{port}"

    def api(path, body=None, method="POST"):
        request = urllib.request.Request(
            f"{site}/api/{path}",
            json.dumps(body or {}).encode(),
            {"Content-Type": "application/json"},
            method=method,
        )
        with urllib.request.urlopen(request) as reply:
            return json.loads(reply.read() or "null")

    def runs(flow, *states):
        found = api(
            "flow_runs/filter",
            {"flows": {"name": {"any_": [flow]}}, "sort": "EXPECTED_START_TIME_ASC"},
        )
        return [each for each in found if each["deployment_id"] and each["state_type"] in states]

    edit_settings(copied, lambda each: each["schedules"].update(factory=None, remine=15))
    tools = copied / "environments/helpdesk/tools.py"
    replace_in(
        tools,
        "Connection, ticket_id: str, agent: str) -> Any:",
        "Connection, ticket_id: str, owner: str) -> Any:",
    )
    replace_in(
        tools,
        "    get_ticket(db, ticket_id)\n    db.exec",
        "    agent = owner\n    get_ticket(db, ticket_id)\n    db.exec",
    )
    timid = finished.policy.respond
    monkeypatch.setattr(
        finished.policy,
        "respond",
        lambda body: (
            json.loads(json.dumps(timid(body)).replace('\\"agent\\":', '\\"owner\\":'))
            if '"owner"' in json.dumps(body.get("tools"))
            else timid(body)
        ),
    )
    log = copied.parent / "serve.log"
    with (
        log.open("w") as output,
        start_command("serve", "--port", port, cwd=copied, output=output) as server,
    ):
        try:
            until(lambda: "Serving factory and remine" in log.read_text() or server.poll())
            assert "being served already" in run_command("serve", cwd=copied, ok=False).stderr
            first = until(lambda: runs("remine", "RUNNING", "COMPLETED", "FAILED"))[0]
            assert first["auto_scheduled"]
            api(f"deployments/{first['deployment_id']}/pause_deployment")
            [factory] = [
                each for each in api("deployments/filter") if each["id"] != first["deployment_id"]
            ]
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
                # The UI draws only what is in view.
                page.set_viewport_size({"width": 1280, "height": 1600})
                page.route(re.compile(rf"^(?!{re.escape(site)})"), lambda route: route.abort())
                page.set_default_timeout(120_000)
                page.goto(f"{site}/deployments/deployment/{factory['id']}")
                page.get_by_role("button", name="Run", exact=True).first.click()
                page.get_by_text("Quick run").click()
                page.get_by_role("dialog").get_by_role("button", name="Run", exact=True).click()
                [clicked] = until(lambda: runs("factory", "COMPLETED", "FAILED", "CRASHED"))
                page.goto(f"{site}/runs/flow-run/{first['id']}")
                page.get_by_role("tablist").get_by_text("Artifacts").click()
                expect(page.get_by_text("tool-changes").first).to_be_visible(timeout=120_000)
            first = api(f"flow_runs/{first['id']}", method="GET")
            assert (first["state_type"], clicked["state_type"]) == ("COMPLETED", "COMPLETED"), (
                log.read_text()
            )
            assert clicked["created"] < first["end_time"] <= clicked["start_time"]
            children = api(
                "flow_runs/filter", {"flow_runs": {"parent_flow_run_id": {"any_": [first["id"]]}}}
            )
            assert {each["name"] for each in children} >= {"sample", "corpus", "recheck"}
            assert "resft" not in {each["name"] for each in children}
            keys = {
                each["key"]
                for each in api(
                    "artifacts/filter",
                    {"flow_runs": {"id": {"any_": [each["id"] for each in children]}}},
                )
            }
            assert keys >= {"corpus-gate", "mine-summary", "recheck-scores-1"}
        finally:
            started = psutil.Process(server.pid).children(recursive=True)
            server.send_signal(signal.SIGTERM)
    psutil.wait_procs(started, 20)
    assert [each for each in started if each.is_running() and each.status() != "zombie"] == []
    assert "Traceback" not in log.read_text()
    assert '"owner"' in str(
        [row.model_dump_json() for row in Workspace(copied).read(CORPUS, "helpdesk")]
    )
    assert (
        json.loads((copied / "metrics/recheck.json").read_text())["policies"]["previous orpo"][
            "faults"
        ]["episodes"]
        == 8
    )
    assert "agent is now owner" in (copied / "data/report/index.html").read_text()
    assert list(json.loads(run_command("status", "--json", program="dvc", cwd=copied).stdout)) == [
        "probe"
    ]
    assert "Everything is up to date." in run_command("status", cwd=copied).stdout


@pytest.mark.slow
def test_a_teammate_who_pulls_recomputes_nothing(finished, copied, tmp_path):
    run_command(
        "remote", "add", "--default", "team", tmp_path / "remote", program="dvc", cwd=copied
    )
    run_command("push", program="dvc", cwd=copied)
    git(copied, "add", "--all")
    run_command("commit", "-m", "Results", program="git", cwd=copied, **AUTHOR)
    git(tmp_path, "clone", str(copied), "teammate")
    calls = len(finished.policy.requests)
    run_command("pull", program="dvc", cwd=tmp_path / "teammate")
    assert (
        run_command("repro", program="dvc", cwd=tmp_path / "teammate").output.count("Running stage")
        == 1
    )
    assert len(finished.policy.requests) == calls
