"""Tasks in which the user speaks again."""

import shutil

import pytest

from reflex_factory.envs.discovery import BUILTINS
from reflex_factory.evaluation.standalone import load_cases
from reflex_factory.schemas.messages import Message
from reflex_factory.schemas.settings import Settings
from tests.support.cases import Turns, play, wait

TASKS = """
- name: then-assign
  query: SELECT id, subject FROM tickets WHERE agent != 'Omar' LIMIT 1
  instruction: What is the subject of ticket {id}?
  follow_ups: Now assign {id} to Omar.
  plan:
    - {tool: get_ticket, arguments: {ticket_id: "{id}"}}
    - {tool: assign_ticket, arguments: {ticket_id: "{id}", agent: Omar}}
  answer: "{subject}"
"""


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    folder = shutil.copytree(BUILTINS / "helpdesk", tmp_path_factory.mktemp("envs") / "desk")
    (folder / "tasks.yaml").write_text(TASKS)
    clean, *faulted = wait(load_cases(folder, Settings()))
    assert len(faulted) == 3
    return clean


def test_the_user_follows_up_and_every_answer_counts(case):
    read, write = case.task.plan
    run = play(case, read, case.task.facts[0], write, "Assigned.")
    assert run.messages[-4].content == f"Now assign {read.arguments['ticket_id']} to Omar."
    assert run.success and wait(case.replays_to_pass(run.messages))
    assert not play(case, read, case.task.facts[0], "No.").success


def test_a_correction_is_no_follow_up_and_withdraws_the_answer_before_it(case):
    read, write = case.task.plan
    history = play(case, read, case.task.facts[0], "No.").messages[:-2]
    start = wait(case.start_after([*history, Message(role="user", content="Hm?", correction=True)]))
    run = wait(case.run(Turns("I do not know.", write, "Assigned."), start=start))
    assert run.verdict.checks == {"state": True, "no_side_damage": True, "answer": False}
