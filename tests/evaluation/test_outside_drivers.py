"""How each harness's driver chooses its tasks and reads its results."""

import json
from pathlib import Path

from reflex_factory.evaluation.outside.drivers import acebench, bfcl, tau2, toolsandbox
from reflex_factory.evaluation.outside.drivers.job import Grades, take_in_turns


def write_lines(path, *entries):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(entry)}\n" for entry in entries))


def test_a_short_run_takes_from_every_category():
    assert take_in_turns([["a1", "a2", "a3"], ["b1"]], 3) == ["a1", "b1", "a2"]
    assert take_in_turns([["a1", "a2", "a3"], ["b1"]], None) == ["a1", "b1", "a2", "a3"]


def test_tau2_excludes_outages_but_not_the_agents_empty_turn():
    def raised(task, error):
        reason = "infrastructure_error"
        return {"task_id": task, "termination_reason": reason, "info": {"error": error}}

    grades = tau2.read(
        [
            {"task_id": "0", "termination_reason": "user_stop", "reward_info": {"reward": 1.0}},
            raised("1", "No reply from the model: down"),
            raised("2", f"{tau2.EMPTY_TURN}. Got nothing"),
            raised("3", tau2.EMPTY_TURN.replace("Assistant", "User")),
        ]
    )
    assert grades.results == [("0", 1.0), ("2", 0.0)]
    assert [task for task, _ in grades.excluded] == ["1", "3"]


def test_bfcl_never_grades_an_error_or_what_depends_on_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = Path("agent/agentic/BFCL_v4_memory_kv_result.json")
    kept = {"id": "q2", "result": "Oslo"}
    lost = {"id": "q0", "result": "Error during inference: down", "traceback": "..."}
    write_lines("result" / path, lost, {"id": "q1", "result": "Unsure"}, kept)
    entries = [{"id": "q0"}, {"id": "q1", "depends_on": ["q0"]}, {"id": "q2"}]
    grades = Grades()
    assert bfcl.set_aside_errors([("memory_kv", each) for each in entries], grades) == {
        "memory_kv": ["q2"]
    }
    assert [task for task, _ in grades.excluded] == ["q0", "q1"]
    assert json.loads(("answered" / path).read_text()) == kept


def test_bfcl_gives_an_overall_figure_only_if_every_category_ran(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    answered = {name: [f"{name}_0", f"{name}_1"] for name in bfcl.GROUPS["live"]}
    for name in answered:
        score_file = Path(f"score/agent/live/BFCL_v4_{name}_score.json")
        write_lines(score_file, {"accuracy": 0.5}, {"id": f"{name}_1", "valid": False})
    Path("score/data_live.csv").write_text("Rank,Model,Live Overall Acc\n1,agent,37.50%\n")
    whole, part, single = Grades(), Grades(), Grades()
    bfcl.read_scores("live", answered, whole)
    bfcl.read_scores("live", {"live_simple": answered["live_simple"]}, part)
    bfcl.read_scores("live_simple", {"live_simple": answered["live_simple"]}, single)
    assert (whole.score, part.score, single.score) == (0.375, None, 0.5)
    assert single.results == [("live_simple_0", 1.0), ("live_simple_1", 0.0)]


def test_acebench_keeps_the_turns_of_a_dialogue_together(tmp_path):
    category = "normal_multi_turn_user_switch"
    entries = [{"id": f"{category}_{place}"} for place in ("0_0", "0_1", "1_0")]
    write_lines(tmp_path / f"data_{category}.json", *entries)
    write_lines(tmp_path / "possible_answer" / f"data_{category}.json", *entries)
    episodes = acebench.episodes_in(tmp_path, category)
    assert [(each.id, len(each.cases), len(each.answers)) for each in episodes] == [
        (f"{category}_0", 2, 2),
        (f"{category}_1", 1, 1),
    ]


def test_toolsandbox_keeps_a_zero_only_if_the_agent_caused_it():
    traces = {
        "invented": 'File "openai_api_agent.py", line 9, in respond\nKeyError: nope',
        "outage": 'File "openai_api_agent.py", line 9, in model_inference\nBadRequestError: down',
        "user": 'File "openai_api_user.py", line 9, in respond\nKeyError: nope',
    }
    played = [{"name": name, "traceback": text, "similarity": 0} for name, text in traces.items()]
    grades, graded = toolsandbox.read(
        [{"name": "half", "traceback": None, "similarity": 0.5}, *played]
    )
    assert grades.results == [("half", 0.5), ("invented", 0.0)]
    assert grades.excluded == [("outage", "BadRequestError: down"), ("user", "KeyError: nope")]
    assert [entry["name"] for entry in graded] == ["half", "invented"]
