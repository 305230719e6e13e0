"""Half the text is missing, or half the values are null. Read again."""

from reflex_factory.faults.quiet import FalseResult
from reflex_factory.schemas.registry import register


@register
class Incomplete(FalseResult):
    name, order = "incomplete", 10
    ways = dict.fromkeys(("truncated", "blank"), "doubtful")
