"""The command and the Python API run the same evaluation, and neither needs the pipeline."""

import json
import subprocess
import sys

import pytest

import reflex_factory as rf
from tests.support.cases import case_set
from tests.support.endpoint import Endpoint
from tests.support.timid import Timid

# Runs the command, and lists the modules that it loaded as the last line of standard error.
COMMAND = """
import sys
from reflex_factory.cli.main import main
try:
    main()
finally:
    print(*sys.modules, file=sys.stderr)
"""
# The command line as a whole reads two constants from the `flows` package, but none of its modules.
PIPELINE = ("prefect", "dvc", "great_expectations", "reflex_factory.tasks", "reflex_factory.flows.")


def test_the_command_agrees_with_the_api_and_loads_nothing_of_the_pipeline(tmp_path):
    settings = rf.Settings.model_validate(
        {
            "evaluate": {"episodes": 4, "conditions": ["clean", "faults"]},
            "verifier": {"reader": "ngrams"},
        }
    )
    with Endpoint(Timid()) as endpoint:
        flags = f"evaluate --model openai/m --api-base {endpoint.url} --env helpdesk --episodes 4"
        flags += " --reader ngrams --recover --json --save saved --junit junit.xml"
        command = [sys.executable, "-c", COMMAND, *flags.split()]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        model = rf.open_model("openai/m", api_base=endpoint.url)
        env = rf.load_environment("helpdesk", settings=settings)
        from_api = rf.evaluate(env, model, settings=settings)["policies"]["openai/m"]
    from_command = json.loads(done.stdout)["policies"]["openai/m"]
    assert from_command["clean"]["successes"] == 4
    for condition in ("clean", "faults"):
        for key in ("episodes", "successes", "outcomes", "measures"):
            assert from_api[condition][key] == from_command[condition][key]
    loaded = done.stderr.splitlines()[-1].split()
    assert "reflex_factory.evaluation.run" in loaded
    assert [name for name in loaded if name.startswith(PIPELINE)] == []


def test_the_api_refuses_an_empty_list_of_models():
    with pytest.raises(rf.FactoryError, match="at least one model"):
        rf.evaluate(case_set("helpdesk"), [])
