"""Inspect AI's own tool loop. It runs in a virtual environment of its own, with URL and SAMPLES."""

import sys
import tempfile
from typing import Any

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import tool


@tool
def get_weather() -> Any:
    async def execute(city: str) -> str:
        """Get the current weather in a city.

        Args:
            city: The city's name.
        """
        return "19 degrees"

    return execute


if __name__ == "__main__":
    url, count = sys.argv[1:]
    samples = [Sample(f"{number}: try get_weather.", target="Mild") for number in range(int(count))]
    with tempfile.TemporaryDirectory() as logs:
        [log] = eval(
            Task(samples, solver=[use_tools(get_weather()), generate()], scorer=includes()),
            model="openai-api/local/m0",
            model_base_url=url,
            model_args={"api_key": "unused"},
            max_connections=64,
            log_dir=logs,
            display="none",
        )
    sys.exit(log.status != "success")
