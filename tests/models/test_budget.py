import time

import pytest

from reflex_factory.models.allowance import Allowance
from reflex_factory.models.hub import ModelHub
from reflex_factory.models.ledger import Ledger
from reflex_factory.models.protocol import ask
from reflex_factory.runtime.progress import together
from reflex_factory.schemas.errors import BudgetSpentError, FactoryError
from reflex_factory.schemas.model_settings import ModelSettings
from reflex_factory.schemas.run_settings import Budget
from reflex_factory.store.tables import CORPUS
from tests.support.cases import wait
from tests.support.endpoint import Endpoint, say
from tests.support.stages import edit_settings, run_stages, small_workspace
from tests.support.timid import Timid


@pytest.mark.slow
def test_runs_under_a_budget_add_up_to_one_run_without(tmp_path):
    timid = Timid()
    with Endpoint(lambda body: time.sleep(0.002) or timid(body)) as endpoint:
        whole = run_stages(small_workspace(tmp_path / "whole", endpoint, ["helpdesk"]))
        needed, spent = len(endpoint.requests), []
        root = small_workspace(tmp_path / "parts", endpoint, ["helpdesk"], budget={"calls": 30})
        while True:
            before = len(endpoint.requests)
            try:
                parts = run_stages(root)
                break
            except BudgetSpentError as error:
                assert "budget.calls is 30" in str(error)
                spent.append(len(endpoint.requests) - before)
        assert len(spent) >= 2 and set(spent) == {30} and len(endpoint.requests) == 2 * needed
    assert parts.read(CORPUS, "helpdesk") == whole.read(CORPUS, "helpdesk")
    edit_settings(root, lambda each: each["budget"].update(calls=0))
    run_stages(root)


def asked(count, budget, **model):
    async def scenario():
        async with ModelHub(allowance=Allowance(Ledger(budget), budget)) as hub:
            one = hub.get(
                ModelSettings(name="openai/m", api_base=endpoint.url, concurrency=2, **model)
            )
            await together(ask(one, str(n)) for n in range(count))

    with Endpoint(lambda body: say("Hi.")) as endpoint, pytest.raises(FactoryError) as stop:
        wait(scenario())
    return len(endpoint.requests), str(stop.value)


@pytest.mark.parametrize("budget", [Budget(tokens=500), Budget(dollars=0.0005)])
def test_tokens_and_dollars_are_overshot_by_no_more_than_what_is_in_flight(budget):
    # Each reply uses 110 tokens, and costs $0.00012.
    assert asked(40, budget, price=(1, 2))[0] in (5, 6)


def test_a_budget_in_dollars_needs_a_price():
    assert asked(1, Budget(dollars=1)) == (
        0,
        "budget.dollars needs a price for openai/m. Set its `price`, to [0, 0] if it is free.",
    )


def test_rate_limits_space_the_requests_to_each_endpoint(monkeypatch):
    monkeypatch.setattr(
        "reflex_factory.models.ledger.time", type("Clock", (), {"monotonic": lambda: 100.0})
    )
    ledger = Ledger(Budget())

    def wait_for(endpoint, tokens):
        return wait(ledger.wait_for(endpoint, {"requests": 1, "tokens": tokens}))

    assert [wait_for("a", 0), wait_for("a", 5), wait_for("b", 0), wait_for("a", 0.5)] == [
        0,
        1,
        0,
        6,
    ]
    wait(ledger.settle("a", 0, 0, unbooked=3))
    assert wait_for("a", 0) == 9.5
