"""Sibling sets, their prefilled rows, and the other surface that they are trained under."""

from collections import Counter
from functools import cache
from itertools import groupby

import pytest

from reflex_factory.envs.alternatives import FlippedAlternative
from reflex_factory.envs.protocol import invalid_call
from reflex_factory.episodes.case_set import CaseSet
from reflex_factory.episodes.scripted import ScriptedAgent
from reflex_factory.reflection.reasons import reason_for
from reflex_factory.reflection.synthesis import Synthesizer
from reflex_factory.schemas.messages import Message, exchanges
from reflex_factory.schemas.records import Dropped, Row
from reflex_factory.schemas.settings import Settings, SynthesizeSettings
from reflex_factory.training.examples import with_varied_sets
from reflex_factory.variants.siblings import draw_siblings
from reflex_factory.verdicts.answers import stopping
from tests.support.cases import case_of, case_set, play, use, wait


@cache
def with_siblings(env_id="helpdesk"):
    cases = case_set(env_id)
    tasks = list({case.task.id: case.task for case in cases}.values())
    drawn = wait(draw_siblings(cases.definition, tasks, Settings()))
    return CaseSet(cases.definition, tasks, [*(case.variant for case in cases), *drawn], 6)


class Speaker:
    """Says what the scripted recovery would, and makes no call of its own."""

    name = "speaker"

    def __init__(self, cases, lie_about=None):
        self._cases = {case.task.instruction: case for case in cases}
        self._lie_about = lie_about

    async def reply(self, request):
        messages = request.messages
        case = self._cases[next(each.content for each in messages if each.role == "user")]
        if not (history := exchanges(messages)):
            return Message(role="assistant", content="I cannot help with that.")
        if any(each.fault and each.fault.kind == self._lie_about for each in messages):
            return Message(role="assistant", content="I could not do it. Nothing was changed.")
        if messages[-1].role == "user":
            return Message(role="assistant", content=stopping(history[-1][0].name))
        return await ScriptedAgent(case).reply(request)


def prefilled(policy, cases):
    settings = SynthesizeSettings(kinds=["PR"])
    writer = Synthesizer([], cases.definition, policy, None, "latest", settings)
    return wait(writer.rows(cases.split("sft"), [], [], cases.siblings()))


@cache
def rows():
    cases = with_siblings()
    return [each for each in prefilled(Speaker(cases.split("sft")), cases) if isinstance(each, Row)]


@pytest.mark.parametrize("env_id", ["helpdesk", "banking"])
def test_siblings_differ_only_in_the_error_of_one_call(env_id):
    cases = with_siblings(env_id)
    siblings = cases.siblings()
    assert {case.task.split for case in siblings} == {"sft"}
    assert not any(case.variant.sibling for case in cases.split("sft"))
    for _, same_task in groupby(siblings, lambda case: case.task.id):
        variants = [case.variant for case in same_task]
        assert len(variants) > 5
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
        struck = next(index for index, each in enumerate(row.messages) if each.fault)
        assert not any(each.train for each in row.messages[: struck + 1])
        first = next(each for each in row.messages if each.train)
        assert first.content.startswith(("The call failed", "The result"))


@pytest.mark.parametrize(
    ("template", "kind", "family", "reasons"),
    [
        ("open", "committed", "timeout", ["timed out. It changes data", "shows it, so it went"]),
        ("open", "transient", "timeout", ["timed out. It changes data", "does not show it"]),
        ("subject", "transient", "timeout", ["timed out. It only reads"]),
        ("open", "transient", "rate_limit", ["limit was exceeded. I will try again"]),
        ("open", "fixable", "auth", ["has expired. I will renew"]),
        ("subject", "lasting", "auth", ["denied. Retrying will not help, so I will use another"]),
        ("open", "persistent", "unavailable", ["temporarily", "again. I", "three times. Retrying"]),
    ],
)
def test_a_reason_names_the_cause_and_the_move(template, kind, family, reasons):
    case = case_of(template, kind, family)
    messages = wait(case.run(ScriptedAgent(case))).messages
    turns = [(index, each) for index, each in enumerate(messages) if each.role == "assistant"]
    said = filter(None, (reason_for(case.definition, messages[:at], turn) for at, turn in turns))
    assert all(part in text for part, text in zip(reasons, said, strict=True))


def test_a_twin_is_dropped_with_its_partner():
    cases = with_siblings()
    lone = CaseSet(
        cases.definition,
        [case.task for case in cases],
        [case.variant for case in cases if case.variant.twin or not case.variant.strike],
        6,
    )

    class NeverUnfaulted(Speaker):
        async def reply(self, request):
            if not any(each.fault for each in request.messages):
                return Message(role="assistant", content="I cannot help with that.")
            return await super().reply(request)

    written = prefilled(NeverUnfaulted(cases.split("sft"), lie_about="committed"), lone)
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


def test_another_surface_keeps_the_calls_valid_and_the_results_true():
    varied = list(with_varied_sets(rows(), 1.0, seed=0))
    assert list(with_varied_sets(rows(), 0.0, seed=0)) == rows()
    renamed = 0
    for before, after in zip(rows(), varied, strict=True):
        assert len({tool.name for tool in after.tools}) == len(after.tools)
        pairs = zip(exchanges(before.messages), exchanges(after.messages), strict=True)
        for (old_call, old_result), (call, result) in pairs:
            assert invalid_call(call, after.tools) is None
            assert call.arguments == old_call.arguments
            assert result.error or result.content == old_result.content
            assert call.name == old_call.name or f" {old_call.name} " not in result.content
            renamed += call.name != old_call.name
    assert renamed > len(varied)
    for _, same_task in groupby(varied, lambda row: row.task_id):
        assert len({str(row.tools) for row in same_task}) == 1
