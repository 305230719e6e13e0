"""env build, through a scripted endpoint that writes good, broken and subtly wrong code."""

import json

import pytest

from reflex_factory.models.hub import ModelHub
from reflex_factory.onboarding.builder.drafting import (
    RejectedError,
    Topic,
    draft_database,
    draft_tools,
)
from reflex_factory.schemas.messages import ToolSpec
from reflex_factory.schemas.model_settings import ModelSettings
from reflex_factory.schemas.setting_types import CORE_KINDS
from reflex_factory.schemas.settings import Settings
from reflex_factory.workspace.create import create_workspace
from tests.support.author import Author, database
from tests.support.cases import wait
from tests.support.command import run_command
from tests.support.endpoint import Endpoint


def drafted(draft, author, folder, *rest, tools=()):
    async def scenario():
        with Endpoint(author) as endpoint:
            async with ModelHub() as hub:
                model = hub.get(ModelSettings(name="openai/author", api_base=endpoint.url))
                await draft(model, Topic("a vet", list(tools)), folder, *rest)

    wait(scenario())
    return author.feedback


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "vet").mkdir()
    (tmp_path / "vet/database.sql").write_text(database(3).split("\n", 1)[1].removesuffix("```"))
    return tmp_path / "vet"


@pytest.mark.parametrize(
    "old, new, complaint",
    [
        ("def book_visit(db,", "def book_visit(db", "- tools.py:12: SyntaxError"),
        ("day = 'never'", "day = 'later'", "test_visit fails at `assert call"),
        (
            "    return pet",
            "    db.execute(\"UPDATE pets SET vet_id = 'x'\")\n    return pet",
            "find_pet is not marked as a write",
        ),
        ("new_id('V')", "hex(randomblob(4))", "book_visit differs between two equal runs"),
        ('    assert call("list', '    call("list', "test_visit asserts nothing"),
        ('    call("cancel_visit", visit_id=visit)\n', "", "No test makes a call to cancel_visit"),
        ("    return pet", "    return pet['name']", "find_pet crashed"),
        ("    return pet", "    __import__('os')._exit(1)", "its process ended"),
        ("description:", "sandbox: false\ndescription:", "sandbox is not a known key"),
        ("```yaml", "", "exactly these fenced blocks"),
    ],
)
def test_what_is_wrong_is_fed_back_and_repaired(folder, old, new, complaint):
    [feedback] = drafted(draft_tools, Author(old, new), folder, 10)
    assert complaint in feedback
    assert "sandbox: true" in (folder / "env.yaml").read_text()


def test_the_database_grows_in_each_round_and_a_broken_key_is_fed_back(folder):
    orphan = (
        "PRAGMA foreign_keys = OFF;\nINSERT INTO visits VALUES ('V', 'P-0', 'x');\nINSERT INTO pets"
    )
    feedback = drafted(draft_database, Author("INSERT INTO pets", orphan), folder)
    assert len(feedback) == 3 and all("refers to no row of pets" in each for each in feedback)
    assert (folder / "database.sql").read_text().count("'owner") == 18


def test_a_servers_tool_that_is_left_out_rejects_the_topic(folder):
    wanted = ToolSpec(
        name="find_pet", description="", parameters={"properties": {}, "required": ["chip"]}
    )
    with pytest.raises(RejectedError, match="a tool find_pet that takes: chip"):
        drafted(draft_tools, Author(), folder, 10, tools=[wanted])


@pytest.mark.slow
def test_a_topic_becomes_a_folder_of_sixty_tasks_and_a_hopeless_one_stops_nothing(tmp_path):
    with Endpoint(Author()) as endpoint:
        arguments = [
            "hopeless case",
            "A vet",
            "--model",
            "openai/author",
            "--api-base",
            endpoint.url,
        ]
        output = run_command("env", "build", *arguments, cwd=tmp_path, ok=False).output
    assert "hopeless-case: topic rejected: still wrong after 3 repairs" in output
    assert [path.name for path in tmp_path.iterdir()] == ["a-vet"]
    checked = json.loads(run_command("env", "check", "a-vet", "--json", cwd=tmp_path).stdout)
    # Each of its results repeats the id that was asked for, so no id can go stale.
    drawn = {kind for kind in CORE_KINDS if checked["variants"][kind]}
    assert checked["admitted"] == 60 and drawn == set(CORE_KINDS) - {"fixable"}
    assert "{result.visit_id}" in (tmp_path / "a-vet/tasks.yaml").read_text()


@pytest.mark.slow
def test_the_environments_stage_builds_its_topics_once(tmp_path):
    with Endpoint(Author()) as endpoint:
        settings = {
            "models": {"builder": {"name": "openai/author", "api_base": endpoint.url}},
            "environments": {"builtins": False, "build": {"vet": "a vet"}, "tasks": 10},
            "resft": {"model": str(tmp_path / "environments/helpdesk")},
        }
        settings["models"] |= {
            "policy": {"name": "openai/unused"},
            "pool": [{"name": "openai/unused"}],
        }
        create_workspace(tmp_path, Settings.model_validate(settings))
        first, second = (
            run_command("repro", "environments", program="dvc", cwd=tmp_path).output
            for _ in range(2)
        )
    assert "environments: 10 tasks" in first
    assert "'environments' didn't change" in second
