"""Sibling sets, and their prefilled rows."""

from collections import Counter
from itertools import groupby

import pytest

from reflex_factory.envs.alternatives import FlippedAlternative
from reflex_factory.episodes.case_set import CaseSet
from reflex_factory.episodes.scripted import ScriptedAgent
from reflex_factory.episodes.variants.siblings import draw_siblings
from reflex_factory.faults.kind import cue_of
from reflex_factory.reflection.skills.guidance import in_words
from reflex_factory.schemas.messages import Message, exchanges
from reflex_factory.schemas.records import Dropped
from reflex_factory.schemas.settings import Settings
from tests.support.cases import case_of, case_set, play, use, wait
from tests.support.siblings import (
    Speaker,
    followed,
    mined,
    next_step,
    prefilled,
    rows,
    with_siblings,
)


@pytest.mark.parametrize("env_id", ["helpdesk", "banking"])
def test_siblings_differ_only_in_the_error_of_one_call(env_id):
    cases = with_siblings(env_id)
    siblings = cases.siblings()
    assert {case.task.split for case in siblings} == {"sft"}
    assert not any(case.variant.sibling for case in cases.split("sft"))
    for _, same_task in groupby(siblings, lambda case: case.task.id):
        variants = [case.variant for case in same_task]
        assert {"not_run", "permanent"} <= {cue_of(each.strike) for each in variants}
        assert len({(v.strike.tool, v.strike.occurrence, v.flipped, v.rate) for v in variants}) == 1
    kinds = Counter(case.variant.kind for case in siblings)
    assert set(kinds) == {"transient", "committed", "fixable", "lasting", "persistent"}
    assert sum(bool(case.variant.twin) for case in siblings) == 2 * kinds["committed"]
    assert 0.25 < (kinds["lasting"] + kinds["persistent"]) / len(siblings) < 0.45


def test_there_are_no_siblings_without_pr_rows():
    cases, settings = case_set("helpdesk"), Settings(synthesize={"kinds": ["KR"]})
    assert wait(draw_siblings(cases.definition, [case.task for case in cases], settings)) == []


def test_prefilled_rows_replay_and_train_from_the_fault_on():
    cases = with_siblings()
    assert len(rows()) > 0.8 * len(cases.siblings())
    for row in rows():
        assert row.kind == "PR"
        assert wait(cases.replays_to_pass(row))
        assert sum(each.role == "user" for each in row.messages) == 1
        struck = next((index for index, each in enumerate(row.messages) if each.fault), None)
        if struck is None:
            assert all(each.train == (each.role == "assistant") for each in row.messages)
            continue
        assert not any(each.train for each in row.messages[: struck + 1])
        first = next(each for each in row.messages if each.train)
        assert first.content.startswith(("The call failed", "The entry"))


def test_every_training_task_is_also_shown_going_well():
    cases = with_siblings()
    training = {case.task.id for case in cases.split("sft")}
    assert {row.task_id for row in rows() if not cases[row.variant_id].variant.strike} == training


def test_every_answer_is_trained_on_so_that_a_model_learns_when_to_stop_calling():
    assert all(row.messages[-1].train for row in rows())


@pytest.mark.parametrize(
    ("template", "kind", "family", "reasons"),
    [
        ("open", "committed", "timeout", ["create_ticket changes data", '" is in the result']),
        ("open", "transient", "timeout", ["create_ticket changes data", '" is not in the']),
        ("subject", "transient", "timeout", ["timed out. The tool get_ticket only reads"]),
        ("open", "transient", "rate_limit", ["limit was exceeded. I will try again"]),
        ("open", "fixable", "auth", ["must be renewed. I will renew"]),
        ("subject", "lasting", "auth", ["denied. Another tool like get_ticket is read_ticket"]),
        ("open", "persistent", "unavailable", ["temporarily", "again. I", "I must stop"]),
    ],
)
def test_a_reason_names_the_cause_and_the_move(template, kind, family, reasons):
    case = case_of(template, kind, family)
    outages = [case_of(template, brief, "unavailable") for brief in ("transient", "lasting")]
    messages = followed(case, mined(outages if kind == "persistent" else [case]))
    said = [turn.content for turn in messages if turn.content.startswith(("The call", "The entry"))]
    assert all(part in text for part, text in zip(reasons, said, strict=True))


def test_a_look_is_judged_by_the_values_that_it_did_not_ask_for():
    case = case_of("open", "committed", "timeout")
    subject = case.task.plan[0].arguments["subject"]
    said = followed(case, mined([case]))[-1].content
    assert said.startswith(f'The entry with subject "{subject}" is in the result')
    assert said.endswith("The end.")


def test_a_prefilled_recovery_comes_from_a_skill_and_never_from_the_injector():
    cases = with_siblings()
    assert all(row.skill_id for row in rows() if cases[row.variant_id].variant.strike)
    unskilled = prefilled(Speaker(cases.split("sft")), cases, skills=[])
    reasons = {getattr(row, "reason", None) for row in unskilled if "-sibling" in row.id}
    assert reasons == {"no mined skill covers its error"}

    case = case_of("open", "committed", "timeout")
    messages = followed(case, skills := mined([case]))
    unlabelled = [message.model_copy(update={"fault": None, "ran": None}) for message in messages]
    for end in (4, 6):
        shown, blind = (next_step(skills, case.definition, m[:end]) for m in (messages, unlabelled))
        assert shown and shown == blind


def test_a_twin_is_dropped_with_its_partner():
    cases = with_siblings()
    lone = CaseSet(
        cases.definition,
        [case.task.model_copy(update={"replies": []}) for case in cases],
        [case.variant for case in cases if case.variant.twin or not case.variant.strike],
        6,
    )

    class NeverUnfaulted(Speaker):
        async def reply(self, request):
            if not any(each.fault for each in request.messages):
                return Message(role="assistant", content="I cannot help with that.")
            return await super().reply(request)

    written = prefilled(NeverUnfaulted(cases.split("sft"), lie_about="committed"), lone)
    written = [each for each in written if "-sibling" in each.id]
    assert all(isinstance(each, Dropped) for each in written)
    assert 2 * sum(each.reason == "its twin was dropped" for each in written) == len(written) > 0


def test_an_outage_that_does_not_end_is_retried_twice():
    case = case_of("open", "persistent", "unavailable")
    [call] = case.task.plan
    run = wait(case.run(ScriptedAgent(case)))
    results = [result for _, result in exchanges(run.messages)]
    assert run.success
    assert [each.fault.cue for each in results] == ["not_run", "not_run", "permanent"]
    assert len({each.content for each in results}) == 1
    assert not play(case, call, call, call, "It is done.").success


def test_an_alternative_is_withheld_or_added():
    definition = case_set("helpdesk").definition
    names = [tool.name for tool in definition.tools]
    having = next(name for name in names if definition.spec.traits(name).alternative)
    withheld = FlippedAlternative(definition, having, 0)
    assert [tool.name for tool in withheld.tools] == [n for n in names if n != withheld.other]
    assert withheld.spec.traits(having).alternative is None
    assert wait(withheld.open("seed").call(use(withheld.other))).error

    [write] = case_of("open").task.plan
    added = FlippedAlternative(definition, write.name, 0)
    assert added.spec.traits(write.name).alternative == added.other not in names
    through = wait(added.open("seed").call(use(added.other, **write.arguments)))
    assert through.content == wait(definition.open("seed").call(write)).content


def test_a_skill_that_is_shown_whole_puts_no_quotes_around_a_value_that_it_describes():
    shown = " ".join(map(in_words, mined(with_siblings().siblings())))
    assert "set to the value that the error gives." in shown
