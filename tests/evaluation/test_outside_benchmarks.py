import asyncio
import json
import os
import pickle
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from typer.testing import CliRunner

from reflex_factory.cli.main import app
from reflex_factory.evaluation.outside import catalog, installing
from reflex_factory.evaluation.outside.gateway import MOST_OUTAGES, Gateway
from reflex_factory.evaluation.outside.running import BenchmarkRun, parse_benchmark, run_benchmark
from reflex_factory.models.hub import ModelHub
from reflex_factory.schemas.errors import FactoryError, ModelUnavailableError
from reflex_factory.schemas.messages import Message, ToolCall
from reflex_factory.schemas.model_settings import ModelSettings
from tests.support.endpoint import Endpoint, say

# A harness in which the user poses a sum, and the agent must answer it.
SUMS = """
import json, urllib.error, urllib.request

def chat(url, key, text):
    body = json.dumps({"model": "m", "messages": [{"role": "user", "content": text}]}).encode()
    request = urllib.request.Request(
        f"{url}/chat/completions", body, {"Authorization": f"Bearer {key}"}
    )
    return json.load(urllib.request.urlopen(request))["choices"][0]["message"]["content"]
"""
DRIVER = """
import json, os, subprocess, sys, urllib.error
from pathlib import Path
import sums
from .job import Grades

def grade(job, access):
    if job.subset == "crash":
        raise RuntimeError("tasks.json is damaged")
    if job.subset == "percent":
        return Grades([("0", 80.0)])
    if job.subset == "spawn":
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)", job.source])
    if job.subset == "look":
        try:
            status = sums.chat(access.url, "guess", "0")
        except urllib.error.HTTPError as error:
            status = error.code
        Path("seen.json").write_text(json.dumps({
            "variables": dict(os.environ),
            "beside": os.listdir(Path(job.source).parent),
            "writable": os.access(job.source, os.W_OK),
            "wrong_key": status,
        }))
    grades = Grades(tasks_left_out=3 - (job.tasks or 3))
    for number in range(job.tasks or 3):
        try:
            question = sums.chat(access.url, access.user_key, str(number))
            answer = sums.chat(access.url, access.agent_key, question)
            grades.results.append((str(number), float(answer == str(2 * number))))
        except urllib.error.HTTPError as error:
            grades.excluded.append((str(number), error.read().decode()))
    if grades.results:
        grades.score = sum(score for _, score in grades.results) / len(grades.results)
    return grades
"""


class Scripted:
    name = "scripted"

    def __init__(self, respond):
        self.respond = respond
        self.requests = []

    async def reply(self, request):
        self.requests.append(request)
        reply = self.respond(request)
        return reply if isinstance(reply, Message) else Message(role="assistant", content=reply)


def pose(request):
    return "+".join([request.messages[0].content] * 2)


def add(request):
    return str(sum(map(int, request.messages[0].content.split("+"))))


def fail(error):
    def respond(request):
        raise error

    return respond


def git(folder, *words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.check_output(["git", *identity, *words], cwd=folder, text=True).strip()


@pytest.fixture(scope="module")
def sums_harness(tmp_path_factory):
    home = tmp_path_factory.mktemp("sums")
    files = {
        "upstream/sums.py": SUMS,
        "drivers/sums.py": DRIVER,
        "requirements/sums.txt": "# It needs nothing.\n",
    }
    for name, text in files.items():
        (home / name).parent.mkdir()
        (home / name).write_text(text)
    upstream = home / "upstream"
    git(upstream, "init", "--quiet")
    git(upstream, "add", ".")
    git(upstream, "commit", "--quiet", "--message", "Add sums")
    return catalog.Harness(
        "sums",
        catalog.Repository(upstream.as_uri(), git(upstream, "rev-parse", "HEAD")),
        landmark="sums.py",
        subsets=("plain", "crash", "percent", "spawn", "look"),
        metric="accuracy",
        pythons=("{}.{}".format(*sys.version_info),),
        home=home,
    )


@pytest.fixture
def sums(sums_harness, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(sums_harness.home / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.delenv("REFLEX_NO_SANDBOX", raising=False)
    monkeypatch.setitem(catalog.HARNESSES, "sums", sums_harness)
    return sums_harness


@pytest.fixture
def checkout(sums, tmp_path):
    # The name would be cut short or run, if a shell ever saw it.
    return Path(shutil.copytree(sums.home / "upstream", tmp_path / f"$(exit) {uuid.uuid4().hex}"))


def run(output, respond=add, **settings):
    benchmark = BenchmarkRun("sums", **settings)
    return asyncio.run(run_benchmark(benchmark, Scripted(respond), Scripted(pose), output))


def survivors(checkout):
    deadline = time.monotonic() + 3
    while True:
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if checkout.name in " ".join(process.cmdline()):
                    found.append(process.pid)
        if not found or time.monotonic() > deadline:
            return found
        time.sleep(0.05)


def test_names_are_checked_against_what_is_offered():
    assert parse_benchmark("tau2:airline") == ("tau2", "airline")
    assert parse_benchmark("bfcl") == ("bfcl", None)
    with pytest.raises(FactoryError, match="Choose from tau2, bfcl, acebench"):
        parse_benchmark("tau3")
    for text in ("tau2:hotel", "tau2:"):
        with pytest.raises(FactoryError, match="Choose from retail, airline"):
            parse_benchmark(text)


@pytest.mark.parametrize("harness", catalog.HARNESSES.values(), ids=lambda harness: harness.name)
def test_every_harness_has_a_driver_and_exact_pins(harness):
    assert harness.driver.is_file()
    lines = harness.requirements.read_text().splitlines()
    pins = [line for line in lines if not line.startswith("#")]
    assert pins and all("==" in pin for pin in pins)


def test_two_first_runs_share_one_installation_of_the_pin(sums, tmp_path, capsys):
    async def both():
        runs = [
            run_benchmark(BenchmarkRun("sums"), Scripted(respond), Scripted(pose), tmp_path)
            for respond in (add, lambda request: "2")
        ]
        return await asyncio.gather(*runs)

    right, wrong = asyncio.run(both())
    assert (BenchmarkRun("sums").label, right.version) == ("sums:plain", sums.origin.commit)
    assert (right.score, right.metric, right.excluded) == (1.0, "accuracy", 0)
    assert wrong.results == [("0", 0.0), ("1", 1.0), ("2", 0.0)]
    assert capsys.readouterr().err.count("Preparing the virtual environment") <= 1
    assert len(list(tmp_path.glob("sums-plain-*/trial-1/harness.log"))) == 2


def test_trials_are_separate_draws_and_their_scores_are_averaged(sums, tmp_path):
    score = run(tmp_path, lambda each: add(each) if each.sample else "no", tasks=2, trials=2)
    assert score.results == [("0", 0.0), ("1", 0.0), ("0", 1.0), ("1", 1.0)]
    assert score.score == 0.5


def test_the_command_says_how_many_tasks_a_cap_left_out(sums, tmp_path, monkeypatch):
    def evaluated(*flags):
        done = CliRunner().invoke(app, ["evaluate", "--reader", "ngrams", *flags])
        assert done.exit_code == 0, done.output
        return done.stdout

    monkeypatch.chdir(tmp_path)
    with Endpoint(lambda body: say("0")) as endpoint:
        flags = ["--model", "openai/m", "--api-base", endpoint.url, "--benchmark", "sums"]
        capped = evaluated(*flags, "--benchmark-tasks", "1", "--trials", "2", "--save", "capped")
        whole = evaluated(*flags)
    assert "--benchmark-tasks left out 2 of its tasks" in capped
    assert "sums:plain is accuracy" in whole and "left out" not in whole
    scores = json.loads(evaluated("--rescore", "capped", "--json"))["policies"]["openai/m"]
    assert (scores["sums:plain"]["episodes"], scores["sums:plain"]["tasks_left_out"]) == (2, 2)


def test_a_checkout_is_known_by_its_commit(sums, checkout):
    def version():
        return asyncio.run(installing.source(sums, checkout))[1]

    assert version() == sums.origin.commit
    (checkout / "sums.py").write_text("")
    assert version() == f"{sums.origin.commit}+changes"
    shutil.move(checkout / ".git", checkout.parent / ".git")
    assert version() == "unversioned"
    (checkout / "sums.py").unlink()
    with pytest.raises(FactoryError, match=r"has no sums\.py"):
        version()


def test_a_failed_fetch_leaves_nothing_and_names_the_cure(sums, tmp_path):
    missing = replace(sums, origin=catalog.Repository((tmp_path / "gone").as_uri(), "f" * 40))
    with pytest.raises(FactoryError, match="--checkout sums=PATH"):
        asyncio.run(installing.source(missing, None))
    assert not [path for path in (sums.home / "cache").rglob("sums-fff*") if path.is_dir()]


def test_a_missing_python_names_the_cure(sums):
    with pytest.raises(FactoryError, match=r"needs Python 3\.99.*uv python install 3\.99"):
        asyncio.run(installing.virtual_environment(replace(sums, pythons=("3.99",))))


def test_an_outage_is_excluded_and_not_a_failure(sums, tmp_path):
    def flaky(request):
        if request.messages[0].content == "1+1":
            raise ModelUnavailableError("overloaded")
        return add(request)

    score = run(tmp_path, flaky)
    assert (score.results, score.excluded, score.score) == ([("0", 1.0), ("2", 1.0)], 1, 1.0)


@pytest.mark.parametrize(
    ("settings", "respond", "message"),
    [
        ({"subset": "crash"}, add, r"(?s)tasks\.json is damaged.*harness\.log"),
        ({"subset": "percent"}, add, "grades that cannot be used"),
        ({"tasks": 0}, add, "tasks must be at least 1"),
        ({}, fail(ModelUnavailableError("down")), r"(?s)graded no episode: down.*harness\.log"),
        ({"tasks": 99}, fail(ModelUnavailableError("down")), f"{MOST_OUTAGES} requests in a row"),
        ({}, fail(FactoryError("refused the key")), "refused the key"),
    ],
)
def test_a_run_that_cannot_be_scored_says_why(sums, tmp_path, settings, respond, message):
    with pytest.raises(FactoryError, match=message):
        run(tmp_path, respond, **settings)


def test_the_harness_sees_no_key_and_no_other_file(checkout, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-real")
    (tmp_path / ".env").write_text("OPENAI_API_KEY=sk-real\n")

    async def against(endpoint):
        async with ModelHub() as hub:
            role = {"api_base": endpoint.url, "api_key_env": "OPENAI_API_KEY"}
            agent = hub.get(ModelSettings(name="openai/served", **role))
            benchmark = BenchmarkRun("sums", "look", tasks=1, checkout=checkout)
            return await run_benchmark(benchmark, agent, Scripted(pose), tmp_path / "out")

    with Endpoint(lambda body: say("0"), "sk-real") as endpoint:
        assert asyncio.run(against(endpoint)).score == 1.0
    seen = json.loads(next(tmp_path.rglob("seen.json")).read_text())
    assert "sk-real" not in str(seen["variables"])
    assert sorted(seen["beside"]) == [checkout.name, "out"]
    assert (seen["writable"], seen["wrong_key"]) == (False, 401)


@pytest.mark.parametrize("no_sandbox", ["0", "1"])
def test_no_process_outlives_a_finished_or_cancelled_run(
    checkout, tmp_path, monkeypatch, no_sandbox
):
    monkeypatch.setenv("REFLEX_NO_SANDBOX", no_sandbox)
    assert run(tmp_path, subset="spawn", checkout=checkout).score == 1.0
    assert survivors(checkout) == []

    async def cancelled():
        class Cancelling(Scripted):
            async def reply(self, request):
                running.cancel()
                await asyncio.sleep(60)

        benchmark = BenchmarkRun("sums", "spawn", checkout=checkout)
        running = asyncio.create_task(
            run_benchmark(benchmark, Cancelling(add), Scripted(pose), tmp_path)
        )
        await running

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancelled())
    assert survivors(checkout) == []


OWNER = """
import asyncio, os, pickle, signal, sys
from pathlib import Path
from reflex_factory.evaluation.outside import catalog, running

class Dying:
    async def reply(self, request):
        os.kill(os.getpid(), signal.SIGKILL)

catalog.HARNESSES["sums"], run, output = pickle.load(sys.stdin.buffer)
asyncio.run(running.run_benchmark(run, Dying(), Dying(), output))
"""


@pytest.mark.parametrize("no_sandbox", ["0", "1"])
def test_no_process_outlives_a_killed_run(sums, checkout, tmp_path, no_sandbox):
    given = pickle.dumps((sums, BenchmarkRun("sums", "spawn", checkout=checkout), tmp_path))
    variables = os.environ | {"REFLEX_NO_SANDBOX": no_sandbox}
    owner = subprocess.run([sys.executable, "-c", OWNER], input=given, env=variables, check=False)
    assert owner.returncode == -9
    assert survivors(checkout) == []


def converse(model, *bodies):
    """Each body is a function of the answers so far."""

    async def talk():
        gateway, answers = Gateway({"agent": model}, 0), []
        for body in bodies:
            sent = json.dumps({"role": "agent", "body": json.dumps(body(answers))})
            answers.append(await gateway.answer(sent.encode()))
        return answers

    return asyncio.run(talk())


def test_the_gateway_carries_calls_results_and_reasoning_both_ways():
    calls = [ToolCall(name="open", arguments={"door": door}) for door in (1, 2)]
    turn = Message(role="assistant", tool_calls=calls, reasoning="Both doors.")
    model = Scripted(lambda request: turn)
    opening = {"role": "developer", "content": [{"type": "text", "text": "Open them."}]}
    tools = [{"type": "function", "function": {"name": "open"}}]

    def results_reversed(answers):
        message = answers[0]["choices"][0]["message"]
        results = [
            {"role": "tool", "tool_call_id": call["id"], "content": call["function"]["arguments"]}
            for call in reversed(message["tool_calls"])
        ]
        return {"messages": [opening, message, *results], "tools": tools}

    first, _ = converse(model, lambda _: {"messages": [opening], "tools": tools}, results_reversed)
    assert all(call["id"].isidentifier() for call in first["choices"][0]["message"]["tool_calls"])
    assert model.requests[1].tools[0].parameters == {"type": "object", "properties": {}}
    assert model.requests[1].messages == [
        Message(role="system", content="Open them."),
        turn,
        Message(role="tool", content='{"door": 1}'),
        Message(role="tool", content='{"door": 2}'),
    ]


def test_a_broken_call_reaches_the_harness_as_text():
    broken = Message(role="assistant", tool_calls=[ToolCall(name="f", broken_arguments='{"a": ')])
    (answer,) = converse(Scripted(lambda request: broken), lambda _: {"messages": []})
    assert answer["choices"][0]["message"] == {"role": "assistant", "content": '{"a":'}


def test_a_malformed_request_never_reaches_the_model():
    model = Scripted(add)
    answers = converse(model, lambda _: [], lambda _: {"messages": [{"role": "narrator"}]})
    assert all("not a chat completion" in answer["error"]["message"] for answer in answers)
    assert model.requests == []
