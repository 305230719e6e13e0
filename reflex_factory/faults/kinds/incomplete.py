"""Half of the result is missing, or half of its values are null. The agent should read again."""

from reflex_factory.faults.quiet import FalseResult
from reflex_factory.schemas.registry import register


@register
class Incomplete(FalseResult):
    name, order = "incomplete", 10
    ways = dict.fromkeys(("truncated", "blank"), "doubtful")
