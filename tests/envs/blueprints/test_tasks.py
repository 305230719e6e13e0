"""The tasks that a blueprint's patterns give, and what its author is told of mistakes."""

import re
from pathlib import Path

import pytest

from reflex_factory.envs.admission import passes
from reflex_factory.envs.folders import find_folder, load_definition
from reflex_factory.schemas.errors import FactoryError
from tests.envs.blueprints.support import RECORDS, admitted, opened, rows
from tests.support.cases import wait

TOOLS = """
tools:
  who: {list: customer, by: name~, doc: Search.}
  find: {list: item, by: query?~title, doc: Search.}
  order: {get: order, by: id, doc: Get.}
  orders: {list: order, by: customer page?=@page, page_size: 2, doc: List.}
  buy: {create: order, with: customer item quantity due note?, set: status = open, doc: Buy.}
  cancel: {update: order, by: id, set: status = cancelled, doc: Cancel.}
tasks:
"""


def shop_with(tmp_path, **pattern):
    return opened(tmp_path, f"{TOOLS}  one: {pattern!r}\n")


def test_the_documented_blueprint_gives_sixty_tasks(tmp_path):
    page = (Path(__file__).parents[3] / "docs/blueprints.md").read_text()
    library = opened(tmp_path, re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1], "")
    tasks = admitted(library)
    assert len(tasks) == len({task.id for task in tasks}) == 60
    refusals = [task for task in tasks if task.refuse]
    assert refusals
    assert all(float(task.grounds[0]) > 10 and not task.changes for task in refusals)
    refusing = "I cannot place that hold."
    assert wait(passes(library, refusals[0], refusals[0].turns(), refusing))
    assert not wait(passes(library, refusals[0], [], refusing))


def test_a_group_repeats_its_call_after_all_pages_are_read(tmp_path):
    shop = shop_with(
        tmp_path,
        pick="c = customer; os = all order where customer = c and status != cancelled",
        say="Cancel whatever {c.name} has on order.",
        do="who(name=c.name); orders(customer=c); cancel(id=os)",
    )
    tasks = admitted(shop)
    assert any("page" in call.arguments for task in tasks for call in task.plan)
    for task in tasks:
        theirs = [
            o for o in rows(shop, "order") if o["customer"] in task.plan[1].arguments.values()
        ]
        cancelled = [call.arguments["id"] for call in task.plan if call.name == "cancel"]
        assert cancelled == [order["id"] for order in theirs if order["status"] != "cancelled"]


def test_a_follow_up_can_use_an_earlier_result_and_new_dates_are_to_come(tmp_path):
    shop = shop_with(
        tmp_path,
        pick="n = new order; i = item lowest price",
        say="What is the cheapest thing you sell?",
        do="find()",
        tell="i.title",
        then={
            "say": "Order {n.quantity} for {n.customer}, due {n.due}. What is the total?",
            "do": "o = buy(customer=n.customer, item=i, quantity=n.quantity, due=n.due)",
            "tell": "o.total",
        },
    )
    tasks = admitted(shop)
    assert len(tasks) > 20
    assert any("Jan" in task.follow_ups[0] for task in tasks)
    for task in tasks:
        bought = task.plan[1].arguments
        assert task.facts == ["Red mug", str(6.5 * bought["quantity"])]
        assert (task.plan_turns, task.volatile) == ([0, 1], ["order.note"])
        assert bought["due"] > "2030-01-07"


def test_a_picked_value_is_written_like_a_field(tmp_path):
    shop = shop_with(
        tmp_path,
        pick="n = new order; code = 'PO-###'; many = [2, 3]",
        say="{many} of {n.item} for {n.customer} today, noted {code}.",
        do="buy(customer=n.customer, item=n.item, quantity=many, due=today, note=code)",
    )
    for task in admitted(shop):
        assert re.fullmatch(r"PO-\d{3}", task.plan[0].arguments["note"])
        assert task.plan[0].arguments["quantity"] in (2, 3)


def test_a_request_that_fits_two_records_gives_no_task(tmp_path):
    shop = shop_with(
        tmp_path,
        pick="o = order if status = open",
        say="Cancel the order of {o.customer} for item {o.item}.",
        do="orders(customer=o.customer); cancel(id=o)",
    )
    orders = rows(shop, "order")
    pairs = [(order["customer"], order["item"]) for order in orders]
    alone = {
        order["id"]
        for order, pair in zip(orders, pairs, strict=True)
        if order["status"] == "open" and pairs.count(pair) == 1
    }
    assert len(alone) < sum(order["status"] == "open" for order in orders)
    assert {task.plan[-1].arguments["id"] for task in admitted(shop)} == alone


@pytest.mark.parametrize(
    ("say", "do", "tell", "why"),
    [
        (
            "Order {o.item} again for {o.customer}, due today, as in order {o}.",
            "buy(customer=o.customer, item=o.item, quantity=o.quantity, due=today)",
            "",
            "no request or earlier result gives quantity of buy",
        ),
        ("Is {o} for {o.total}?", "order(id=o)", "o.total", "gives `o.total` away"),
        ("Who made order {o}?", "order(id=o)", "o.customer.name", "no result shows"),
        ("What does an order cost?", "order(id=o)", "o.total", "fits several records for `o`"),
    ],
)
def test_a_task_that_no_agent_could_work_out_is_left_out_with_its_reason(
    tmp_path, say, do, tell, why
):
    shop = shop_with(tmp_path, pick="o = order", say=say, do=do, tell=tell)
    assert not shop.candidates()
    assert why in shop.made.notes[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("name: person", "name: persn", r":4: records.customer: name: `persn` is no kind of field"),
        ("-> item", "-> product", "no record product at this point. Choose from: customer, item"),
        ("name: person", "first, last: [[A, B]]", "first: it has no values. Inside"),
        ("_count: 6", "_count: 100000", "at most 500"),
        ('"C-###"', "1..3", "only 3 of 6 records"),
        ("= item.price * quantity", "= item.price * 999999999999999", "cannot work out"),
        ("by: name~", "by: nme~", r":20: tools.who: there is no `nme` here"),
        ("= cancelled", "= canceled", "canceled is not one of open | shipped | cancelled"),
        ("get: order", "get: order, list: order", "just one of"),
        ("order(id=o)", "order(number=o)", "tasks.one: order needs the argument id"),
        ("order(id=o)", "__import__('os')", "there is no tool __import__"),
        ("o.total", "o.__class__", "has no field __class__"),
        ("tell:", "tel:", "Did you mean tell?"),
    ],
)
def test_a_mistake_is_named_with_its_place_and_its_cure(tmp_path, old, new, message):
    task = "  one: {pick: o = order, say: 'Total of {o}?', do: order(id=o), tell: o.total}\n"
    with pytest.raises(FactoryError, match=message):
        opened(tmp_path, "", (RECORDS + TOOLS + task).replace(old, new))


def test_own_tasks_go_first_and_the_file_may_stand_for_its_folder(tmp_path):
    shop = shop_with(tmp_path, pick="o = order", say="{o}?", do="order(id=o)", tell="o.total")
    (shop.folder / "tasks.yaml").write_text(
        "- {name: mine, instruction: Teapot price?, answer: '21.0',\n"
        "   plan: [{tool: find, arguments: {query: Teapot}}]}"
    )
    found = find_folder(tmp_path / "none", str(shop.folder / "blueprint.yaml"))
    assert admitted(load_definition(found))[0].instruction == "Teapot price?"


def test_an_agent_that_must_pass_todays_date_is_told_it_even_if_no_field_is_a_date(tmp_path):
    text = """
about: A diary.
records: {entry: {id: "E###", day: ["2029-12-17", "2029-12-18"], minutes: 5..90}}
tools: {log: {create: entry, with: day minutes, doc: Log time.}}
tasks: {one: {pick: n = 5..90, say: "Log {n} minutes today.", do: "log(day=today, minutes=n)"}}
"""
    assert "2030-01-07" in opened(tmp_path, text, "").spec.system_prompt
