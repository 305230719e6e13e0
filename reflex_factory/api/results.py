"""What the API returns: plain lists and mappings that can also be pandas frames."""

from collections.abc import Iterable
from typing import Any, TypeVar

from reflex_factory.schemas.records import Dropped, Stored, Trajectory

R = TypeVar("R", bound=Stored)


class Records(list[R]):
    """A list of records. `dropped` has what was left out, each with its reason."""

    def __init__(self, records: Iterable[R] = (), dropped: Iterable[Dropped] = ()) -> None:
        super().__init__(records)
        self.dropped = list(dropped)
        # Of pairs: the runs that they name.
        self.trajectories: list[Trajectory] = []

    def to_frame(self) -> Any:
        """A pandas frame, with a row for each record and a column for each field."""
        import pandas as pd

        return pd.DataFrame([each.model_dump(mode="json") for each in self])


class Scores(dict[str, Any]):
    """What `reflex-factory evaluate --json` prints. `trajectories` has the runs."""

    trajectories: Records[Trajectory]

    def to_frame(self) -> Any:
        """A pandas frame, with a row for each policy and condition."""
        import pandas as pd

        return pd.DataFrame(
            {"policy": policy, "condition": condition, **counts}
            for policy, conditions in self["policies"].items()
            for condition, counts in conditions.items()
        )
