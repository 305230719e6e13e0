"""Recovery around plain Python functions."""

import asyncio
import inspect
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from reflex_factory import FactoryError, ToolError, recover
from tests.support.cases import wait

PROGRAM = """
import os, sys
from reflex_factory import recover

def charge(amount, idempotency_key=None):
    print(idempotency_key, flush=True)
    if sys.argv[1] == "dies":
        os.kill(os.getpid(), 9)

recover([charge])[0](5)
"""


@pytest.mark.parametrize("commits", [True, False])
@pytest.mark.parametrize("asynchronous", [True, False])
def test_functions_are_read_back_although_an_equal_record_was_there(commits, asynchronous):
    orders, failures = [{"id": "O-1", "item": "nut"}], [TimeoutError("no reply")]

    def list_orders() -> list:
        return orders

    def order(item: str) -> dict:
        """Order one."""
        if commits or not failures:
            orders.append({"id": f"O-{len(orders) + 1}", "item": item})
        if failures:
            raise failures.pop()
        return orders[-1]

    async def order_later(item: str) -> dict:
        await asyncio.sleep(0)
        return order(item)

    write = order_later if asynchronous else order
    safe, _ = recover([write, list_orders], read_back={write.__name__: "list_orders"}, settle=0.2)
    assert inspect.signature(safe) == inspect.signature(write) and safe.__doc__ == write.__doc__
    run = (lambda: wait(safe("nut"))) if asynchronous else (lambda: safe(item="nut"))
    if commits:
        assert "O-2" in run()
    else:
        with pytest.raises(ToolError, match="It is not known"):
            run()
        assert run() is orders[-1]
    assert len(orders) == 2


def test_an_untouched_error_is_raised_as_it_was_and_a_wrong_name_is_refused():
    def pay(amount):
        raise ValueError("invalid amount")

    with pytest.raises(ValueError, match="invalid amount"):
        recover([pay])[0](1)
    with pytest.raises(FactoryError, match="no tool balance"):
        recover([pay], read_only=["balance"])


def test_the_key_of_a_write_survives_kill_9(tmp_path):
    (tmp_path / "shop.py").write_text(PROGRAM)
    keys = [
        subprocess.run([sys.executable, tmp_path / "shop.py", end], capture_output=True).stdout
        for end in ("dies", "lives", "lives")
    ]
    assert keys[0] == keys[1] != keys[2] and len(keys[0]) > 30


def test_a_cancelled_coroutine_leaves_a_hold():
    sent = []

    async def mail(to):
        sent.append(to)
        await asyncio.sleep(60)

    async def scenario():
        [safe] = recover([mail])
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(safe("ada"), 0.05)
        with pytest.raises(ToolError, match="This call was not sent"):
            await safe("ada")

    wait(scenario())
    assert sent == ["ada"]


def test_equal_calls_made_at_once_all_run_and_each_gets_its_own_result():
    together = threading.Barrier(4, timeout=30)

    def take_ticket():
        return together.wait()

    [safe] = recover([take_ticket])
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(lambda _: safe(), range(4))) == [0, 1, 2, 3]


def test_an_iterator_is_not_used_up():
    def export():
        return iter([1, 2])

    assert list(recover([export])[0]()) == [1, 2]
