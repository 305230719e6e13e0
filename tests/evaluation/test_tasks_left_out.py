"""The drivers that take a benchmark's first tasks count the rest, here with stand-in harnesses."""

import os
from types import SimpleNamespace

import pytest

from reflex_factory.evaluation.outside.drivers import tau2, toolsandbox, vitabench
from reflex_factory.evaluation.outside.drivers.job import Access, Job

TASKS = [SimpleNamespace(id=str(number)) for number in range(5)]
NOTHING_GRADED = SimpleNamespace(simulations=[])
HARNESS = SimpleNamespace(
    TextRunConfig=lambda **given: SimpleNamespace(task_split_name="base", **given),
    get_tasks=lambda domain, **options: TASKS,
    run_domain=lambda config: NOTHING_GRADED,
    run_tasks=lambda **given: NOTHING_GRADED,
    compute_metrics=lambda results: SimpleNamespace(pass_hat_ks={}),
    **dict.fromkeys(
        f"DEFAULT_{name}"
        for name in (
            *("AGENT_IMPLEMENTATION", "USER_IMPLEMENTATION", "EVALUATION_TYPE"),
            *("MAX_STEPS", "MAX_ERRORS", "SEED"),
        )
    ),
)


@pytest.mark.parametrize("driver", [tau2, toolsandbox, vitabench])
@pytest.mark.parametrize(("cap", "left_out"), [(2, 3), (5, 0), (9, 0), (None, 0)])
def test_a_driver_counts_the_tasks_beyond_the_cap(driver, cap, left_out, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(driver, "import_module", lambda name: HARNESS)
    monkeypatch.setattr(vitabench, "_name_models", lambda access: None)
    monkeypatch.setattr(toolsandbox, "_scenarios", lambda subset: TASKS)
    outage = {"name": "task", "traceback": "ConnectionError"}
    monkeypatch.setattr(toolsandbox, "_play", lambda access, scenario: outage)
    grades = driver.grade(Job("source", "subset", cap, 1), Access("url", "agent", "user"))
    assert grades.tasks_left_out == left_out
