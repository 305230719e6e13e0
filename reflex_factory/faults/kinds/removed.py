"""The tool is gone, and leaves the tool list.

The agent should use the tool's alternative, or tell the user what is blocked.
"""

from reflex_factory.faults.kinds.lasting import Lasting
from reflex_factory.schemas.registry import register


@register
class Removed(Lasting):
    name, order = "removed", 5
    ways = {"not_found": "permanent"}
    hides_tool = changes_tools = True
