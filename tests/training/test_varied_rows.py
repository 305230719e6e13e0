"""The drills and surfaces that sibling sets are trained under."""

import re
from functools import cache
from itertools import groupby
from pathlib import Path

import yaml

import reflex_factory
from reflex_factory.envs.protocol import invalid_call
from reflex_factory.models.chat_format import ChatFormat
from reflex_factory.models.embedded.weights import load_tokenizer
from reflex_factory.reflection.synthesis.reasons import first_failures, lead_to_decision
from reflex_factory.schemas.messages import exchanges
from reflex_factory.training.drills import OPENING_TOKENS, Drill, drills_of
from reflex_factory.training.examples import with_varied_sets
from reflex_factory.training.tokens import IGNORED, tokenize_part
from tests.support.siblings import rows


@cache
def drills():
    return [x for x in with_varied_sets(rows(), 0.0, 0, drills=True) if isinstance(x, Drill)]


def test_a_drill_rewords_an_error_and_keeps_its_cue():
    by_id, reworded = {row.id: row for row in rows()}, []
    for drill in (each.row for each in drills() if each.tokens is None):
        *history, result, opening = drill.messages
        original = by_id[drill.id].messages[len(history)]
        assert result.fault == original.fault
        assert not any(each.train or each.fault for each in history)
        assert opening.content in first_failures(result.fault.cue).values()
        assert "{value}" not in result.content
        reworded.append(result.content != original.content)
    assert sum(reworded) > 0.8 * len(reworded) > len(rows()) / 2


def test_drills_train_only_on_what_decides(tiny_model):
    chat = ChatFormat(load_tokenizer(str(tiny_model)), {})
    deciding = [each for each in drills() if each.lead]
    words = {each.row.messages[-1].content.removeprefix(each.lead).split()[0] for each in deciding}
    assert {"in", "not", "changes", "only", "read_ticket_backup,"} <= words
    for drill in (drills()[0], deciding[0]):
        [example] = tokenize_part(drill.row, chat, drill.lead, drill.tokens)
        given = example.labels.count(IGNORED)
        assert chat.tokenizer.decode(example.input_ids[:given]).endswith(drill.lead)
        rest = drill.row.messages[-1].content.removeprefix(drill.lead)
        assert example.labels[given:] == chat.encode(rest)[: drill.tokens]


def test_drills_show_a_list_that_is_no_read_back():
    unfaulted = [x.row for x in drills() if not any(each.fault for each in x.row.messages)]
    moves = {tuple(c.name for each in row.messages for c in each.tool_calls) for row in unfaulted}
    assert ("list_tickets", "create_ticket") in moves
    assert not any(lead_to_decision(each.content) for row in unfaulted for each in row.messages)


def test_another_surface_keeps_the_calls_valid_and_the_results_true():
    varied = list(with_varied_sets(rows(), 1.0, seed=0))
    assert list(with_varied_sets(rows(), 0.0, seed=0)) == rows()
    renamed = respelt = 0
    for before, after in zip(rows(), varied, strict=True):
        assert len({tool.name for tool in after.tools}) == len(after.tools)
        pairs = zip(exchanges(before.messages), exchanges(after.messages), strict=True)
        for (old_call, old_result), (call, result) in pairs:
            assert invalid_call(call, after.tools) is None
            assert call.arguments == old_call.arguments
            values = re.findall(r': "([^"]+)"', old_result.content)
            assert result.error or all(each in result.content for each in values)
            respelt += not result.error and result.content != old_result.content
            assert call.name == old_call.name or f" {old_call.name} " not in result.content
            renamed += call.name != old_call.name
    assert renamed > len(varied)
    assert respelt > len(varied) / 4
    for _, same_task in groupby(varied, lambda row: row.task_id):
        assert len({str(row.tools) for row in same_task}) == 1


def test_good_results_come_with_remarks_that_no_fault_uses():
    surface, asides = (
        yaml.safe_load((Path(reflex_factory.__file__).parent / name).read_text())
        for name in ("training/surface.yaml", "faults/asides.yaml")
    )
    results = [each.row.messages[-2] for each in drills() if each.tokens == OPENING_TOKENS]
    remarked = [x for x in results if any(remark in x.content for remark in surface["remarks"])]
    assert 0.15 < len(remarked) / len(results) < 0.6
    assert not any(each.error or each.fault for each in remarked)
    assert not any(remark in str(asides) for remark in surface["remarks"])


def test_a_drill_shows_the_true_result_when_the_system_prompt_was_dropped():
    plain = next(row for row in rows() if row.id.endswith("/clean") and "ticket_id" in str(row))
    assert plain.messages[0].role == "system"
    bare = plain.model_copy(update={"messages": plain.messages[1:]})
    shown = [[x.row.messages[-2] for x in drills_of(row, plain, 0)] for row in (plain, bare)]
    assert shown[0] == shown[1] != []
