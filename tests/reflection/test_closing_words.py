"""What a prefilled row tells the user at its end."""

import shutil
from dataclasses import replace

import pytest

from reflex_factory.envs.folders import BUILTINS, load_definition
from reflex_factory.episodes.case_set import CaseSet
from reflex_factory.reflection.skills.habits import bad_habit
from reflex_factory.reflection.skills.moves import due_move
from reflex_factory.reflection.skills.stops import ending_for
from reflex_factory.reflection.synthesis.prefilling import SiblingRuns
from reflex_factory.reflection.synthesis.rows import Synthesizer
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import tool_error
from reflex_factory.schemas.settings import SynthesizeSettings
from tests.envs.blueprints.support import admitted
from tests.envs.blueprints.test_tasks import shop_with
from tests.support.cases import Turns, case_of, wait
from tests.support.siblings import followed, mined, with_siblings

DUE = {"pick": "o = order", "say": "When is order {o} due?", "do": "order(id=o)", "tell": "o.due"}


def closed(case, policy, clean):
    return wait(SiblingRuns(policy, {case.task.id: clean}).run(case, mined([case]), 0))


def with_replies(case, *replies):
    return replace(case, task=case.task.model_copy(update={"replies": list(replies)}))


def test_a_tasks_reply_closes_the_row_and_the_policy_is_not_asked():
    case, policy = case_of("open", "committed", "timeout"), Turns()
    run = closed(case, policy, case_of("open"))
    [ticket], [reply] = case.task.facts, case.task.replies
    assert ticket in reply
    assert run.success and not policy.requests
    assert run.messages[-1].content.endswith(f"so it went through. {reply}")


def test_the_policy_answers_only_a_task_that_has_no_reply():
    case, clean = case_of("subject", "transient", "timeout"), case_of("subject")
    words = f"Its subject is {case.task.facts[0]}."
    run = closed(with_replies(case), Turns(words), with_replies(clean))
    assert run.success and run.messages[-1].content == words
    wrong = "The subject is Nonsense."
    assert not closed(with_replies(case, wrong), Turns(words), with_replies(clean, wrong)).success


def test_no_reply_reaches_a_model():
    cases = with_siblings()
    marked = [with_replies(case, "MARK").task for case in cases]
    cases = CaseSet(cases.definition, marked, [case.variant for case in cases], 6)
    policy = Turns(*["I cannot."] * 1000)
    writer = Synthesizer([], cases.definition, policy, None, "latest", SynthesizeSettings())
    wait(writer.rows(cases.split("sft"), [], []))
    assert policy.requests and "MARK" not in str(policy.requests)


def test_a_stop_names_the_writes_that_were_done_before_it():
    case = case_of("swap", "lasting", "auth", "registrar", step=5)
    said = closed(case, Turns(), case_of("swap", env_id="registrar")).messages[-1].content
    student, course = case.task.plan[3].arguments.values()
    assert (
        f'This part was done before the error: enrol with student "{student}" and course '
        f'"{course}"; withdraw with student "{student}" and course "ARTS100". '
        "This part was not: order_certificate with"
    ) in said
    early = case_of("swap", "lasting", "auth", "registrar", step=3)
    run = closed(early, Turns(), case_of("swap", env_id="registrar"))
    assert run.messages[-1].content.endswith("Nothing was changed.")


@pytest.mark.parametrize(
    ("error", "quoted"),
    [
        ("Only owners can do that.", "Only owners can do that."),
        ('{"code": 403, "message": "Forbidden for this account"}', "Forbidden for this account"),
        ('{"ok": false, "error": "missing_scope"}', None),
        ("<html><h1>403 Forbidden by this server</h1></html>", None),
    ],
)
def test_a_stop_passes_on_the_words_of_an_error_that_has_some(error, quoted):
    case = case_of("open", "lasting", "auth")
    messages = followed(case, skills := mined([case]))[:-1]
    move = due_move(skills, case.definition, messages)
    move = replace(move, since=[(move.since[0][0], tool_error(error))])
    said = ending_for(move, case, messages)
    assert f'says: "{quoted}"' in said if quoted else "says" not in said


def test_only_an_outage_ends_in_the_advice_to_ask_again():
    outages = [case_of("open", kind, "unavailable") for kind in ("transient", "lasting")]
    said = {}
    for kind in ("persistent", "lasting"):
        case = case_of("open", kind, "unavailable")
        runs = SiblingRuns(Turns(), {case.task.id: case_of("open")})
        said[kind] = wait(runs.run(case, mined(outages), 0)).messages[-1].content
    assert "again" in said["persistent"].partition("must stop")[2]
    assert "again" not in said["lasting"].partition("says:")[0]


def test_a_run_that_goes_back_to_a_refused_value_is_no_row():
    case = case_of("grant", "fixable", "invalid_input", "access")
    run = closed(case, Turns(), case_of("grant", env_id="access"))
    assert "told to correct" in wait(bad_habit(case, run.messages))


def test_a_tool_that_was_given_up_is_not_called_again():
    cases = with_siblings("agent_memory")
    case = next(
        case
        for case in cases.siblings()
        if case.variant.kind == "lasting"
        and "/wipe-" in case.task.id
        and case.definition.spec.traits("forget").alternative
    )
    messages = followed(case, mined([case]))
    other = case.definition.spec.traits("forget").alternative
    assert sum(message.error for message in messages) == 1
    assert sum(call.name == other for turn in messages for call in turn.tool_calls) > 1


def test_a_reply_goes_with_its_wording_and_gives_the_year_of_a_day_in_another(tmp_path):
    wordings = {"say": ["When is order {o} due?", "Wann kommt {o}?"]}
    shop = shop_with(tmp_path, **DUE | wordings, reply=["It is due {o.due}.", "Am {o.due}."])
    tasks = admitted(shop)
    assert {(task.instruction[:4], task.replies[0][:2]) for task in tasks} == {
        ("When", "It"),
        ("Wann", "Am"),
    }
    years = {(task.facts[0][:4], task.replies[0].endswith(" 2029.")) for task in tasks}
    assert years == {("2029", True), ("2030", False)}


def test_a_reply_cannot_hold_what_the_agent_has_not_seen(tmp_path):
    shop = shop_with(tmp_path, **DUE, reply="{o.customer.email} gets it {o.due}.")
    assert not shop.candidates()


def test_each_turn_needs_a_reply_if_one_has_it(tmp_path):
    then = {"say": "Cancel it.", "do": "cancel(id=o)"}
    with pytest.raises(FactoryError, match="Give one to each, or to none"):
        shop_with(tmp_path, **DUE, reply="On {o.due}.", then=then).candidates()
    folder = shutil.copytree(BUILTINS / "helpdesk", tmp_path / "helpdesk")
    (folder / "tasks.yaml").write_text("- {name: a, instruction: b, plan: [], reply: [c, d]}")
    with pytest.raises(FactoryError, match="needs one `reply` for its instruction"):
        load_definition(folder).candidates()


@pytest.mark.slow
def test_every_built_in_task_has_its_replies():
    folders = [folder for folder in BUILTINS.iterdir() if folder.is_dir()]
    tasks = [each.task for folder in folders for each in load_definition(folder).candidates()]
    assert len(tasks) > 8000
    assert not [task.id for task in tasks if len(task.replies) != len(task.follow_ups) + 1]
