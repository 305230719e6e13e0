"""Runs τ²-Bench with its own agent, user simulator, evaluators and metrics."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

from .job import Access, Grades, Job

# The harness files an empty turn as an infrastructure error, though it is the agent's doing.
EMPTY_TURN = "AssistantMessage must have either content or tool_calls"


def grade(job: Job, access: Access) -> Grades:
    """Play the job's tasks and return their grades."""
    os.environ.update(
        TAU2_DATA_DIR=str(Path(job.source) / "data"),
        # The judge has no settings of its own, and reads these.
        OPENAI_BASE_URL=access.url,
        OPENAI_API_KEY=access.user_key,
    )
    client = {"api_base": access.url, "num_retries": 0}
    config = import_module("tau2.data_model.simulation").TextRunConfig(
        domain=job.subset,
        num_tasks=job.tasks,
        llm_agent="openai/agent",
        llm_args_agent=client | {"api_key": access.agent_key},
        llm_user="openai/user",
        llm_args_user=client | {"api_key": access.user_key},
        num_trials=1,
        max_concurrency=job.concurrency,
        # A second try at an episode would be a second chance for the agent.
        max_retries=0,
        save_to=str(Path.cwd()),
    )
    harness = import_module("tau2.run")
    results = harness.run_domain(config)
    grades = read([simulation.model_dump(mode="json") for simulation in results.simulations])
    all_tasks = harness.get_tasks(job.subset, task_split_name=config.task_split_name)
    grades.tasks_left_out = len(all_tasks) - len(all_tasks[: job.tasks])
    metrics = import_module("tau2.metrics.agent_metrics").compute_metrics(results)
    grades.score = metrics.pass_hat_ks.get(1)
    return grades


def read(simulations: list[dict[str, Any]]) -> Grades:
    """Return the simulations' grades. Infrastructure errors are excluded, but empty turns fail."""
    grades = Grades()
    for simulation in simulations:
        task = simulation["task_id"]
        if simulation["termination_reason"] != "infrastructure_error":
            grades.results.append((task, simulation["reward_info"]["reward"]))
        elif EMPTY_TURN in simulation["info"]["error"]:
            grades.results.append((task, 0.0))
        else:
            grades.excluded.append((task, simulation["info"]["error"]))
    return grades
