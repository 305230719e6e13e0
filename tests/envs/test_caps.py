"""A cap draws evenly and says what it left out, and a task that is admitted can be played."""

import json
from collections import Counter

import pytest

from reflex_factory.envs.admission import admit_tasks
from reflex_factory.envs.folders import load_definition
from reflex_factory.episodes.variants.drawing import load_cases
from reflex_factory.evaluation.selection import select_cases, unscored_note
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.settings import EnvironmentSettings, Settings
from reflex_factory.tasks.driver import Driver
from reflex_factory.tasks.pipeline import stages
from reflex_factory.workspace.paths import Workspace
from tests.support.cases import wait
from tests.support.command import run_command
from tests.support.endpoint import Endpoint
from tests.support.stages import run_stage, small_workspace
from tests.support.timid import Timid

TOOLS = [f"read_{letter}" for letter in "abcdefghijkl"]


def template(name, *tools, keys=(100,)):
    return {
        "name": name,
        "rows": [{"key": key} for key in keys],
        "instruction": "What is stored under {key}?",
        "plan": [{"tool": tool, "arguments": {"key": "{key}"}} for tool in tools],
        "answer": "{result.value}",
    }


def folder_with(root, templates):
    (folder := root / "store").mkdir(parents=True)
    body = '(db, key: int):\n    "Read."\n    return {"value": f"V-{key * 7}"}\n'
    (folder / "tools.py").write_text("".join(f"def {tool}{body}" for tool in TOOLS))
    (folder / "database.sql").write_text("CREATE TABLE unused (x);")
    traits = {tool: {"read_only": True} for tool in TOOLS}
    (folder / "env.yaml").write_text(json.dumps({"description": "A store.", "tools": traits}))
    (folder / "tasks.yaml").write_text(json.dumps(templates, ensure_ascii=False), "utf-8")
    return folder


def admitted(folder, most=60):
    return wait(admit_tasks(load_definition(folder), EnvironmentSettings(tasks=most)))[0]


def test_a_tool_with_many_templates_does_not_crowd_out_the_others(tmp_path):
    templates = [template(f"a{number}", "read_a") for number in range(100)]
    templates += [template("b", "read_b", keys=range(100, 140)), template("c", "read_c")]
    tasks = admitted(folder_with(tmp_path, templates), 21)
    assert Counter(task.plan[0].name for task in tasks) == {"read_a": 10, "read_b": 10, "read_c": 1}
    assert {task.plan[0].name for task in tasks[:3]} == {"read_a", "read_b", "read_c"}


def test_tools_that_follow_one_common_lookup_are_all_covered(tmp_path):
    templates = [template(f"{tool}-{n}", "read_a", tool) for tool in TOOLS[1:] for n in range(2)]
    tasks = admitted(folder_with(tmp_path, templates), 11)
    assert [task.plan[1].name for task in tasks] == TOOLS[1:]


def test_the_templates_of_one_tool_take_turns(tmp_path):
    templates = [template(name, "read_a", keys=range(100, 120)) for name in "wxyz"]
    tasks = admitted(folder_with(tmp_path, templates), 8)
    assert "".join(task.id.removeprefix("store/")[0] for task in tasks) == "wxyzwxyz"


def test_what_each_cap_leaves_out_is_counted_with_its_cure(tmp_path, capsys):
    folder = folder_with(tmp_path, [template("a", "read_a", keys=range(100, 110))])
    settings = Settings.model_validate({"environments": {"tasks": 4, "held_out": ["store"]}})
    note = "6 of 10 tasks are left out by environments.tasks. To use them all, set it to 10"
    cases = wait(load_cases(folder, settings))
    assert f"store: {note}" in capsys.readouterr().err
    for limit, said in ((3, "3 of 4 variants are scored. For the rest, raise it."), (4, None)):
        assert unscored_note([cases], select_cases([cases], "test", {"clean": limit}), "it") == said


def test_the_commands_and_stages_say_what_their_caps_left_out(tmp_path):
    with Endpoint(Timid()) as endpoint:
        root = small_workspace(tmp_path / "work", endpoint, ["store"], sample={"tasks": 1})
        folder_with(root / "environments", [template("Найти всё", "read_a", keys=range(100, 120))])
        note = "4 of 20 tasks are left out by environments.tasks"
        assert note in run_command("env", "list", cwd=root).stderr
        assert note in run_command("env", "check", "store", "--reader", "ngrams", cwd=root).stdout
        run_stage(root, "probe")
        said = {
            name: wait(Driver(stages()[name], Workspace(root)).drive())
            for name in ("environments", "faults", "sample")
        }
    assert note in said["environments"]
    assert "sft tasks are left out by sample.tasks" in said["sample"]


def test_a_task_that_is_longer_than_max_calls_is_played_with_faults(tmp_path):
    folder = folder_with(tmp_path, [template("long", *TOOLS[:7]), template("short", "read_a")])
    cases = wait(load_cases(folder, Settings()))
    limits = {(len(case.task.plan), case.variant.condition): case.call_limit for case in cases}
    assert (limits[7, "clean"], limits[7, "faults"], limits[1, "faults"]) == (9, 9, 6)


@pytest.mark.parametrize(
    ("name", "slug"),
    [
        ("Réserver l'été", "Réserver-l-été"),
        ("Найти заказ", "Найти-заказ"),
        ("आदेश_खोजें", "आदेश_खोजें"),
        ("주문 조회", "주문-조회"),
        ("in/out #2", "in-out--2"),
    ],
)
def test_a_name_may_be_any_words_in_any_script(tmp_path, name, slug):
    [task] = admitted(folder_with(tmp_path, [template(name, "read_a")]))
    assert task.id.rpartition("-")[0] == f"store/{slug}"


def test_two_names_that_would_share_their_ids_are_refused(tmp_path):
    folder = folder_with(tmp_path, [template("a b", "read_a"), template("a-b", "read_b")])
    with pytest.raises(FactoryError, match="a-b is used twice"):
        admitted(folder)


def test_a_template_with_a_query_keeps_its_rows_too(tmp_path):
    both = template("a", "read_a") | {"query": "SELECT 101 AS key"}
    tasks = admitted(folder_with(tmp_path, [both]))
    assert {task.plan[0].arguments["key"] for task in tasks} == {100, 101}
