"""The `budget`, `schedules` and `workers` sections of params.yaml."""

from typing import Annotated

from pydantic import AfterValidator

from reflex_factory.schemas.setting_types import Amount, Count, CountOrZero, Section


class Budget(Section):
    calls: CountOrZero | None = None
    """Model calls. Cached replies and training's own rollouts are not counted."""
    tokens: CountOrZero | None = None
    """Prompt and completion tokens. Requests that are in flight at the limit still finish."""
    dollars: Amount | None = None
    """By each model's `price`."""


def _schedule(schedule: int | str) -> int | str:
    if schedule < 10 if isinstance(schedule, int) else len(schedule.split()) != 5:
        raise ValueError('must be five cron fields, such as "0 3 * * *", or 10 or more seconds.')
    return schedule


Schedule = Annotated[int | str, AfterValidator(_schedule)] | None


class Schedules(Section):
    factory: Schedule = "0 2 * * 0"
    """The whole factory: cron fields, seconds between runs, or null for the UI only."""
    remine: Schedule = "0 * * * *"
    """The same for looking at the tools, and mining again what their changes broke."""
    remine_trains: bool = False
    """After such a change, also train and evaluate."""
    timezone: str = "UTC"
    """Of the cron fields, such as Europe/Berlin."""


class Workers(Section):
    ray_address: str | None = None
    """auto, or HOST:PORT of a Ray cluster that this machine is a node of; null works locally."""
    shards: Count = 8
    """Environments worked on at once; locally up to four times that, if endpoints would idle."""
