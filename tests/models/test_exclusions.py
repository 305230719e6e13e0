"""An episode with no verdict says why, and a model's own bad call is no exclusion."""

import itertools
import json

import pytest

from reflex_factory.models.hub import ModelHub
from reflex_factory.schemas.model_settings import ModelSettings
from tests.support.cases import case_of, wait
from tests.support.command import run_command
from tests.support.endpoint import Endpoint, Raw, say
from tests.support.timid import Timid


def error(status, **fields):
    return Raw(status, json.dumps({"error": fields}))


def episode_against(reply):
    async def run(url):
        async with ModelHub() as models:
            model = models.get(ModelSettings(name="openai/m", api_base=url, retries=0))
            return await case_of("subject").run(model)

    with Endpoint(lambda body: reply) as endpoint:
        return wait(run(endpoint.url))


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (error(503, message="Overloaded"), "model outage"),
        (error(400, message="Unknown field: seed"), "request refused"),
        (error(400, code="context_length_exceeded"), "context exceeded"),
    ],
)
def test_an_exclusion_carries_its_cause(reply, cause):
    run = episode_against(reply)
    assert (run.success, run.cause, run.dropped("work").reason) == (None, cause, cause)


@pytest.mark.parametrize(
    "reply",
    [
        error(400, code="tool_use_failed", failed_generation='<function=get_ticket{"id": T'),
        error(500, message="error parsing tool call: unexpected end of JSON input"),
        say(None, "malformed_function_call"),
    ],
)
def test_a_call_that_the_server_could_not_parse_counts_against_the_model(reply):
    run = episode_against(reply)
    assert (run.success, run.exclusion) == (False, None)
    assert all(each.error for each in run.messages if each.role == "tool")


@pytest.mark.slow
def test_fail_under_fails_when_too_many_episodes_are_excluded(tmp_path):
    timid, openings = Timid(), itertools.count()

    def respond(body):
        opening = body["messages"][-1]["role"] == "user" and "Lima" not in json.dumps(body)
        return error(400, message="No.") if opening and next(openings) % 3 else timid(body)

    with Endpoint(respond) as endpoint:
        flags = ["evaluate", "--model", "openai/m", "--api-base", endpoint.url, "--json"]
        flags += ["--conditions", "clean", "--episodes", "15", "--fail-under", "0.1"]
        refused = run_command(*flags, cwd=tmp_path, ok=False)
        run_command(*flags, "--max-excluded", "0.7", cwd=tmp_path)
    assert "10 of 15 episodes excluded on clean, over 5.0%" in refused.stderr
    counts = json.loads(refused.stdout)["policies"]["openai/m"]["clean"]
    assert counts["exclusions"] == {"request refused": 10}
