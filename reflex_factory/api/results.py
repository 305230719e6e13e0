"""The API returns these lists and mappings, which can also be turned into pandas frames."""

from collections.abc import Iterable
from typing import Any, TypeVar

from reflex_factory.schemas.records import Dropped, Stored, Trajectory

R = TypeVar("R", bound=Stored)


class Records(list[R]):
    """A list of records. `dropped` has what was left out, each with its reason."""

    def __init__(self, records: Iterable[R] = (), dropped: Iterable[Dropped] = ()) -> None:
        super().__init__(records)
        self.dropped = list(dropped)
        # When the records are pairs, these are the runs that the pairs refer to.
        self.trajectories: list[Trajectory] = []

    def to_frame(self) -> Any:
        """Return a pandas frame with a row for each record and a column for each field."""
        import pandas as pd

        return pd.DataFrame([record.model_dump(mode="json") for record in self])


class Scores(dict[str, Any]):
    """The scores that `reflex-factory evaluate --json` prints. `trajectories` has the runs."""

    trajectories: Records[Trajectory]

    def to_frame(self) -> Any:
        """Return a pandas frame with a row for each policy and condition."""
        import pandas as pd

        return pd.DataFrame(
            {"policy": policy, "condition": condition, **counts}
            for policy, conditions in self["policies"].items()
            for condition, counts in conditions.items()
        )
