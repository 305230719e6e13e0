"""Defines and serves the two scheduled Prefect deployments, `factory` and `remine`."""

import re
from datetime import timedelta
from typing import Any

from prefect import serve
from prefect.schedules import Cron, Interval, Schedule
from prefect.types.entrypoint import EntrypointType
from pydantic import ValidationError

from reflex_factory.flows.factory import factory, remine
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.hashing import digest
from reflex_factory.workspace.paths import Workspace


def _schedule(when: int | str | None, timezone: str) -> list[Schedule]:
    """Return the schedule for a number of seconds or a cron expression, or none for None."""
    if isinstance(when, int):
        return [Interval(timedelta(seconds=when))]
    return [Cron(when, timezone=timezone)] if when else []


def deployments(workspace: Workspace) -> list[Any]:
    """Return the workspace's two deployments, scheduled as params.yaml says."""
    settings, root = workspace.settings.schedules, workspace.root
    # Workspaces with one folder name may share a server.
    name = f"{re.sub(r'[^A-Za-z0-9_-]+', '-', root.name)}-{digest(str(root))[:4]}"
    found = []
    for flow in (factory, remine):
        try:
            found.append(
                flow.to_deployment(
                    name,
                    schedules=_schedule(getattr(settings, flow.name), settings.timezone),
                    parameters={"root": str(root)},
                    entrypoint_type=EntrypointType.MODULE_PATH,
                )
            )
        except ValueError as error:
            cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
            raise FactoryError(
                f"params.yaml: schedules.{flow.name} or schedules.timezone is wrong: {cause}"
            ) from None
    return found


def serve_deployments(served: list[Any]) -> None:
    """Serve the deployments until stopped. One runs at a time, and those that wait show as late."""
    serve(*served, limit=1, print_starting_message=False)
