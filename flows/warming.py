"""What the warm process of a run imports, and the variables that it and the stages get."""

import os
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from reflex_factory.flows.server import QUIET
from reflex_factory.models.memory import UNFRAGMENTED
from reflex_factory.runtime.warm import ADDRESS, warm_process
from reflex_factory.tasks.pipeline import stages, stages_through
from reflex_factory.tasks.stage import DRIVER
from reflex_factory.verdicts.readers.opening import named_reader
from reflex_factory.workspace.code_version import code_version
from reflex_factory.workspace.paths import Workspace

FOR_STAGES = ["reflex_factory.flows.stages", "great_expectations", "aiohttp"]
FOR_MODELS = "reflex_factory.models.embedded.preloading:preload"


def stage_variables(url: str) -> dict[str, str]:
    # A runner names this flow's run in variables that the stages' flows must not take for theirs.
    environment = QUIET | {
        name: value for name, value in os.environ.items() if not name.startswith("PREFECT__")
    }
    # The stages must find this installation's command, also when its environment is not active.
    path = [sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)]
    return environment | {"PATH": os.pathsep.join(path), "PREFECT_API_URL": url}


def preload() -> None:
    for module in FOR_STAGES:
        import_module(module)
    for stage in stages().values():
        code_version(stage.__module__, DRIVER)


@contextmanager
def warming(workspace: Workspace, last: str | None, url: str) -> Iterator[None]:
    """Unless this process has one already."""
    if ADDRESS in os.environ:
        yield
        return
    settings, due = workspace.settings, stages_through(last)
    roles = [role for stage in due for role in stage.roles(settings).values()]
    trains = any(stage.weights(settings) for stage in due)
    reads = named_reader(settings) == "encoder"
    loads = trains or reads or any(role and role.embedded for role in roles)
    environment = (UNFRAGMENTED if trains else {}) | stage_variables(url)
    with warm_process(environment, [f"{__name__}:preload", *[FOR_MODELS] * loads]) as found:
        os.environ.update(found)
        try:
            yield
        finally:
            os.environ.pop(ADDRESS, None)
