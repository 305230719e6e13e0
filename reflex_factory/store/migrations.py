"""What today's code needs in order to replay the runs that the first release stored.

A stored run is reused only if its calls still give exactly the same results, and it is looked up by
a hash of its variant. So these variants cannot be rewritten: they are played as they were drawn.
"""

from functools import cache
from pathlib import Path

from reflex_factory.schemas.messages import Cue, Family
from reflex_factory.schemas.records import Variant, WordingPool
from reflex_factory.store.user_files import read_yaml

WordingTable = dict[Family, dict[Cue, dict[WordingPool, list[str]]]]


def is_from_first_release(variant: Variant) -> bool:
    """Return whether a variant's faults must be played as the first release played them.

    That release had its own error texts, and did not shuffle read-backs. It could refuse free text,
    and time out a write at random. It also admitted variants without two later fairness checks.
    """
    return variant.rules == 1


@cache
def first_release_wordings() -> WordingTable:
    """Return the first release's error texts. Any edit to them stops stored runs from replaying."""
    return read_yaml(Path(__file__).with_name("first_release_wordings.yaml"), WordingTable)
