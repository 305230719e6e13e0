"""Runs ToolSandbox with its own agent and user roles, scenarios and milestone similarity."""

import json
import random
import re
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from multiprocessing import get_context
from os import environ
from pathlib import Path
from typing import Any

from .job import Access, Grades, Job

# This is the harness's own seed, which fixes the order of each scenario's tools.
SEED = 42
VARIANT = re.compile(r"_(\d+_distraction_tools.*|all_tools)$")
Entry = dict[str, Any]


def grade(job: Job, access: Access) -> Grades:
    """Play the job's scenarios and return their grades."""
    scenarios = _scenarios(job.subset)
    chosen = scenarios[: job.tasks]
    play = partial(_play, access)
    workers = min(job.concurrency, len(chosen))
    if workers > 1:
        # A scenario's state is global to its process, and polars can deadlock after a fork.
        with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
            played = list(pool.map(play, chosen))
    else:
        played = [play(scenario) for scenario in chosen]
    grades, graded = read(played)
    grades.tasks_left_out = len(scenarios) - len(chosen)
    if graded:
        by_category = import_module("tool_sandbox.cli.utils").get_category_summary(graded)
        import_module("tool_sandbox.cli").write_result_summary(played, by_category, Path.cwd())
        summary = json.loads(Path("result_summary.json").read_bytes())
        grades.score = summary["category_aggregated_results"]["ALL_CATEGORIES"]["similarity"]
    return grades


def _scenarios(subset: str) -> list[tuple[str, Any]]:
    """Return the subset's scenarios that can be solved without RapidAPI, with their names."""
    backend = import_module("tool_sandbox.common.tool_discovery").ToolBackend.DEFAULT
    resolve = import_module("tool_sandbox.cli.utils").resolve_scenarios
    random.seed(SEED)
    scenarios = resolve(None, backend)
    module = import_module("tool_sandbox.tools.rapid_api_search_tools")
    online = {
        name
        for name, value in vars(module).items()
        if getattr(value, "__module__", None) == module.__name__
    }
    return [
        (name, scenario)
        for name, scenario in scenarios.items()
        # A variant adds distractions to the tools that its plain scenario needs.
        if not online & set(scenarios[VARIANT.sub("", name)].starting_context.tool_allow_list)
        and (subset == "offline" or subset.upper() in map(str, scenario.categories))
    ]


def _play(access: Access, scenario: tuple[str, Any]) -> Entry:
    """Play one scenario against our endpoint, and return the harness's record of it."""
    harness = import_module("tool_sandbox.cli.utils")
    agents = import_module("tool_sandbox.roles.openai_api_agent")
    users = import_module("tool_sandbox.roles.openai_api_user")
    # A role first builds a client for OpenAI's own address, which needs a key and is never used.
    environ["OPENAI_API_KEY"] = "unused"

    def role(kind: Any, name: str, key: str) -> Any:
        made = kind()
        made.model_name = name
        made.openai_client = made.openai_client.copy(base_url=access.url, api_key=key)
        return made

    agent = partial(role, agents.OpenAIAPIAgent, "agent", access.agent_key)
    user = partial(role, users.OpenAIAPIUser, "user", access.user_key)
    harness.AGENT_TYPE_TO_FACTORY["agent"], harness.USER_TYPE_TO_FACTORY["user"] = agent, user
    entry: Entry = harness.run_scenario(
        scenario, agent_type="agent", user_type="user", output_directory=Path.cwd()
    )
    if entry["traceback"]:
        print(entry["traceback"])
    return entry


def read(played: list[Entry]) -> tuple[Grades, list[Entry]]:
    """Return the grades, and the entries that were graded.

    The harness scores every exception 0. That stands if the agent's reply caused the exception, and
    otherwise the scenario is excluded.
    """
    grades, graded = Grades(), []
    for entry in played:
        trace = entry["traceback"]
        if trace and ("openai_api_agent.py" not in trace or "in model_inference" in trace):
            grades.excluded.append((entry["name"], trace.strip().splitlines()[-1]))
        else:
            grades.results.append((entry["name"], float(entry["similarity"])))
            graded.append(entry)
    return grades, graded
