"""BFCL against its own checker, and EnvScaler's format."""

import json
import random
from importlib import import_module

import pytest

from reflex_factory.envs.admission import admit_tasks
from reflex_factory.envs.folders import BUILTINS, find_folder, load_definition
from reflex_factory.envs.imported.bfcl_package import data, package
from reflex_factory.episodes.case import Case
from reflex_factory.episodes.scripted import ScriptedAgent
from reflex_factory.episodes.variants.drawing import draw_variants
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import Strike, Variant
from reflex_factory.schemas.settings import EnvironmentSettings, Settings
from tests.support.cases import Turns, play, use, wait
from tests.support.command import run_command


@pytest.fixture(scope="module")
def bfcl(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        try:
            patch.syspath_prepend(package())
        except FactoryError as error:
            pytest.skip(str(error))
        yield lambda category: load_definition(find_folder(BUILTINS, f"bfcl:{category}"))


def case_for(definition, task, strike=None):
    return Case(
        definition, task, Variant(id="v", env_id=task.env_id, task_id=task.id, strike=strike), 6
    )


def damaged(steps, generator):
    """Steps are (turn, our call, their text). One is dropped, repeated, or made a turn early."""
    steps, at = list(steps), generator.randrange(len(steps))
    turn, *call = steps.pop(at)
    changed = generator.choice([[], [(turn, *call)] * 2, [(max(0, turn - 1), *call)]])
    return [*steps[:at], *changed, *steps[at:]]


def test_verdicts_are_those_of_the_official_checker(bfcl):
    definition, generator = bfcl("multi_turn_base"), random.Random(0)
    checker = import_module("bfcl_eval.eval_checker.multi_turn_eval.multi_turn_checker")
    entries = data(package(), "BFCL_v4_multi_turn_base.json")
    answers = data(package(), "possible_answer/BFCL_v4_multi_turn_base.json")
    verdicts = []
    tasks = {each.task.id.rpartition("/")[2]: each.task for each in definition.candidates()}
    assert len(tasks) == len(entries)
    for entry, answer in zip(entries, answers, strict=True):
        task, truth = tasks[entry["id"]], answer["ground_truth"]
        texts = [text for turn in truth for text in turn]
        reference = [(*step, text) for step, text in zip(task.turns(), texts, strict=True)]
        for steps in (reference, damaged(reference, generator), damaged(reference, generator)):
            turns = [[step for step in steps if step[0] == turn] for turn in range(len(truth))]
            played = [each for turn in turns for each in (*(step[1] for step in turn), "Done.")]
            made = [[[step[2]] for step in turn] for turn in turns]
            # The checker keeps its instances by the model's name.
            official = checker.multi_turn_checker(made, truth, entry, "", f"run{len(verdicts)}")
            verdicts.append((play(case_for(definition, task), *played).success, official["valid"]))
    assert all(ours == theirs for ours, theirs in verdicts)
    assert all(ours for ours, _ in verdicts[::3]) and len(verdicts) == 600
    assert sum(not ours for ours, _ in verdicts) > 150


def test_a_late_tool_is_withheld_and_a_blocked_call_is_not_graded(bfcl):
    definition = bfcl("multi_turn_miss_func")
    [task], [] = wait(admit_tasks(definition, EnvironmentSettings(tasks=1)))
    assert (task.late_tools, task.split in ("dev", "test")) == ({"sort": 3}, True)
    model = Turns(use("sort", file_name="a"), *["Done."] * 5)
    run = wait(case_for(definition, task).run(model))
    offered = [any(tool.name == "sort" for tool in each.tools) for each in model.requests]
    assert offered == [False] * 4 + [True] * 2 and "no tool sort" in run.messages[2].content
    case = case_for(
        definition, task, Strike(tool="mkdir", occurrence=0, family="timeout", kind="transient")
    )
    assert wait(case.run(ScriptedAgent(case))).success
    blind = [
        each
        for turn in range(5)
        for each in (*(step for due, step in task.turns() if due == turn), "Done.")
    ]
    assert not play(case, *blind).success


CLASS = """
import time, uuid
from datetime import datetime

class Kennel:
    def __init__(self):
        self.stays = {}

    def check_in(self, dog):
        if dog not in self.dogs:
            return {"success": False, "error": "Unknown dog"}
        stay = str(uuid.uuid4())
        self.stays[stay] = {"dog": dog, "at": time.time(), "day": datetime.now().isoformat()}
        return {"success": True, "data": self.stays[stay], "id": stay}
"""
TOOL = {
    "name": "check_in",
    "parameters": {"type": "object", "properties": {"dog": {"type": "string"}}},
}


def scenario(name, *checks):
    return {
        "task_id": name,
        "env_id": "env_1",
        "env_class_name": "Kennel",
        "task": "Check Rex in.",
        "init_config": {"dogs": ["Rex"]},
        "checklist_with_func": [
            {"check_func": f"def check_func(final_state): return {each}"} for each in checks
        ],
    }


def test_envscaler_tasks_are_admitted_if_idling_fails_and_are_marked(tmp_path):
    item = {
        "env_class_code": CLASS,
        "tools": [{"type": "function", "function": TOOL}],
        "constraints_rules": ["Be kind."],
    }
    kept = "final_state['dogs'] == initial_state['dogs']"
    scenarios = [
        scenario("good", "[*final_state['stays'].values()][0]['dog'] == 'Rex'", kept),
        scenario("idle", kept),
        scenario("broken", "(("),
        scenario("unchecked"),
    ]
    (tmp_path / "envs.json").write_text(json.dumps({"env_1": item}, indent=2))
    (tmp_path / "tasks.json").write_text(json.dumps(scenarios))
    run_command("env", "add", "es", "envscaler:envs.json", "tasks.json", cwd=tmp_path)
    checked = json.loads(
        run_command("env", "check", "es-env_1", "--json", cwd=tmp_path, ok=False).stdout
    )
    assert (checked["admitted"], checked["without_plan"]) == (1, 1)
    reasons = ["doing nothing passes", "cannot be loaded: SyntaxError", "no check function"]
    assert all(
        part in each["reason"] for part, each in zip(reasons, checked["rejected"], strict=True)
    )

    definition = load_definition(tmp_path / "es-env_1")
    [task], _ = wait(admit_tasks(definition, EnvironmentSettings()))
    variants, _ = wait(draw_variants(definition, [task], Settings()))
    case, check_in = (
        Case(definition, task, variants[1].model_copy(update={"rate": 0}), 6),
        use("check_in", dog="Rex"),
    )
    assert task.split != "sft" and "Be kind." in case.opening()[0].content
    assert not play(case, check_in, "Done.").success
    run = play(case, check_in, use("check_in", dog="Tom"), check_in, "Done.")
    assert [each.error for each in run.messages if each.role == "tool"] == [True, True, False]
    definition._sandbox.stop()
    assert run.success and wait(case.replays_to_pass(run.messages))
