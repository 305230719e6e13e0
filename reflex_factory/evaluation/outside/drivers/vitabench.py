"""Runs VitaBench with its own agent, user simulator, rubric judge and metrics."""

import json
import os
import tempfile
from importlib import import_module
from pathlib import Path

from .job import Access, Grades, Job


def grade(job: Job, access: Access) -> Grades:
    """Play the job's tasks and return their grades."""
    _name_models(access)
    domain = job.subset.removesuffix("_zh")
    language = "english" if domain == job.subset else "chinese"
    defaults, harness = import_module("vita.config"), import_module("vita.run")
    all_tasks = harness.get_tasks(domain, language=language)
    tasks = all_tasks[: job.tasks]
    # We avoid `run_domain`, because it crashes when no episode was graded.
    results = harness.run_tasks(
        domain=domain,
        tasks=tasks,
        agent=defaults.DEFAULT_AGENT_IMPLEMENTATION,
        user=defaults.DEFAULT_USER_IMPLEMENTATION,
        llm_agent="agent",
        llm_args_agent={},
        llm_user="user",
        llm_args_user={},
        llm_evaluator="user",
        llm_args_evaluator={},
        max_steps=defaults.DEFAULT_MAX_STEPS,
        max_errors=defaults.DEFAULT_MAX_ERRORS,
        evaluation_type=defaults.DEFAULT_EVALUATION_TYPE,
        seed=defaults.DEFAULT_SEED,
        save_to=Path("results.json").resolve(),
        max_concurrency=job.concurrency,
        log_level="WARNING",
        language=language,
    )
    rewards = {
        simulation.task_id: simulation.reward_info.reward for simulation in results.simulations
    }
    # The harness leaves out an episode that raised, and keeps the cause only in its log.
    lost = [(task.id, "the episode raised an error") for task in tasks if task.id not in rewards]
    grades = Grades(list(rewards.items()), lost, tasks_left_out=len(all_tasks) - len(tasks))
    if rewards:
        metrics = import_module("vita.metrics.agent_metrics").compute_metrics(results)
        grades.score = metrics.avg_reward
    return grades


def _name_models(access: Access) -> None:
    """Write the file of models that the harness reads on import. JSON is valid YAML."""
    models = [
        {
            "name": name,
            "base_url": f"{access.url}/chat/completions",
            "headers": {"Authorization": f"Bearer {key}"},
        }
        for name, key in (("agent", access.agent_key), ("user", access.user_key))
    ]
    path = Path(tempfile.gettempdir()) / "models.yaml"
    path.write_text(json.dumps({"models": models}))
    os.environ["VITA_MODEL_CONFIG_PATH"] = str(path)
