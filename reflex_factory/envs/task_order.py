"""Orders an environment's tasks, so that a cap on their number draws evenly."""

from collections import Counter

from reflex_factory.envs.protocol import Candidate
from reflex_factory.runtime.ordering import round_robin

# So few templates, with so few for any one tool, cover the tools just by taking turns.
FEW_TEMPLATES, FEW_FOR_A_TOOL = 10, 2


def _tools(candidate: Candidate) -> tuple[str, ...]:
    """Return the tools of a task's plan, each once, in the order of their first use."""
    return tuple(dict.fromkeys(step.name for step in candidate.task.plan))


def in_even_order(candidates: list[Candidate]) -> list[Candidate]:
    """Return the tasks in an order in which any first N cover the tools and templates evenly.

    A task counts for the rarest tool of its plan, since a common lookup is covered anyway.
    """
    kinds = {(candidate.template, _tools(candidate)) for candidate in candidates}
    uses = Counter(tool for _, tools in kinds for tool in tools)

    def rarest(tools: tuple[str, ...]) -> str:
        return min(tools, key=uses.__getitem__, default="")

    by_template = round_robin(candidates, lambda candidate: (candidate.template, _tools(candidate)))
    templates_of_tool = Counter(rarest(tools) for _, tools in kinds)
    if len(kinds) <= FEW_TEMPLATES and all(n <= FEW_FOR_A_TOOL for n in templates_of_tool.values()):
        return by_template
    return round_robin(by_template, lambda candidate: rarest(_tools(candidate)))
