"""No entry to the package contacts anything but loopback. Attempts are noted and blocked."""

import json
import os
import sys

import pytest

from reflex_factory.models.endpoints import open_endpoint
from reflex_factory.models.refusals import explained
from reflex_factory.runtime.telemetry import NO_TELEMETRY
from reflex_factory.schemas.model_settings import ModelSettings
from tests.support.command import run_command, watching_hosts
from tests.support.endpoint import Endpoint, Raw

THROUGH_THE_API = """
import asyncio, sys
import reflex_factory as rf

model = rf.open_model("hosted_vllm/llama-3-8b", api_base=sys.argv[1])
print(asyncio.run(model.reply(rf.Request([rf.Message(role="user", content="Hi")]))).content)

import datasets.config, fastmcp, huggingface_hub.constants, litellm.utils
from prefect._internal.analytics.enabled import is_telemetry_enabled

assert fastmcp.settings.check_for_updates == "off"
assert huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY
assert not datasets.config.HF_UPDATE_DOWNLOAD_COUNTS and not is_telemetry_enabled()
assert litellm.utils.is_offline_mode()
"""


def python(*arguments, cwd, **variables):
    return run_command(*arguments, program=sys.executable, cwd=cwd, **variables).stdout


def test_the_watch_notes_an_attempt_and_blocks_it(tmp_path):
    # Only the audit event is raised: no socket is made, even if the watch were broken.
    attempt = (
        "import sys\n"
        "try: sys.audit('socket.connect', None, ('elsewhere.invalid', 80))\n"
        "except PermissionError: print('blocked')"
    )
    said = python("-c", attempt, cwd=tmp_path, **watching_hosts(log := tmp_path / "hosts"))
    assert (said.split(), log.read_text().split()) == (["blocked"], ["elsewhere.invalid"])


@pytest.mark.parametrize("entry", ["reflex_factory", "reflex_factory.cli.main", "benchmarks"])
def test_every_entry_turns_telemetry_off_for_itself_and_its_children(entry, pytestconfig):
    show = f"import json, os, {entry}; print(json.dumps(dict(os.environ)))"
    variables = json.loads(python("-c", show, cwd=pytestconfig.rootpath))
    assert {name: variables.get(name) for name in NO_TELEMETRY} == NO_TELEMETRY


@pytest.mark.slow
def test_the_python_api_contacts_only_its_endpoint(tmp_path):
    # With no usage in the reply, LiteLLM may count tokens with a tokenizer for the model's name.
    message = {"role": "assistant", "content": "Hello."}
    reply = Raw(200, json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}))
    with Endpoint(lambda body: reply) as server:
        watched = watching_hosts(log := tmp_path / "hosts")
        said = python("-c", THROUGH_THE_API, server.url, cwd=tmp_path, **watched)
    assert said.strip() == "Hello." and set(log.read_text().split()) == {"127.0.0.1"}


@pytest.mark.parametrize(
    "name, switch, said",
    [
        (
            "bedrock/amazon.nova-lite-v1:0",
            "AWS_EC2_METADATA_DISABLED",
            "Unable to locate credentials",
        ),
        ("vertex_ai/gemini-2.5-flash", "NO_GCE_CHECK", "Your default credentials were not found."),
    ],
)
def test_a_clouds_metadata_is_asked_only_if_the_user_says_so(name, switch, said, monkeypatch):
    monkeypatch.delenv(switch, raising=False)
    open_endpoint(settings := ModelSettings(name=name))
    assert os.environ[switch] == "true"
    assert f"{switch}=false" in str(explained(settings, Exception(), said, None, withheld=False))
    monkeypatch.setenv(switch, "false")
    open_endpoint(settings)
    assert os.environ[switch] == "false"
