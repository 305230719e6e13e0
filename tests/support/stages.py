"""Runs the data stages in this process, with no DVC and no Prefect server."""

from reflex_factory.schemas.settings import Settings
from reflex_factory.tasks.driver import Driver, publish_if_idle
from reflex_factory.tasks.pipeline import stages
from reflex_factory.tasks.probe import probe
from reflex_factory.tasks.stage import ShardStage
from reflex_factory.workspace.create import create_workspace, render_params
from reflex_factory.workspace.paths import Workspace
from tests.support.cases import wait

DATA_STAGES = ["probe", *(name for name, each in stages().items() if isinstance(each, ShardStage))]


def small_workspace(root, endpoint, only, role=None, **sections):
    timid = {"name": "openai/timid", "api_base": endpoint.url, "retries": 0, "price": [1, 2]}
    role = timid | (role or {})
    settings = {
        "models": {"pool": [role], "policy": role},
        "environments": {"only": only, "held_out": [], "tasks": 16, "max_calls": 10},
        "pair": {"min_tasks": 2},
        "synthesize": {"sibling_sets": 1},
    }
    create_workspace(root, Settings.model_validate(settings | sections))
    return root


def edit_settings(root, change):
    settings = Workspace(root).settings.model_dump()
    change(settings)
    (root / "params.yaml").write_text(render_params(Settings.model_validate(settings)))


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def closing(workspace):
    for env_id in workspace.folders:
        workspace.close(env_id)


def probed(root):
    workspace = Workspace(root)
    workspace.spent.unlink(missing_ok=True)
    revision = wait(probe(workspace))
    closing(workspace)
    return {env_id: [*map(str, changes)] for env_id, changes in revision.items()}


def run_stage(root, name):
    """Run one stage, and return its summary. The probe has none."""
    if name == "probe":
        probed(root)
        publish_if_idle(stages()["logs"], Workspace(root))
        return None
    workspace = Workspace(root)
    try:
        return wait(Driver(stages()[name], workspace).drive())
    finally:
        closing(workspace)


def run_stages(root, last="corpus"):
    for stage in DATA_STAGES[: DATA_STAGES.index(last) + 1]:
        run_stage(root, stage)
    return Workspace(root)


def stored(root):
    """Every file that DVC would version, hidden ones too."""
    files = (path for name in ("data", "metrics") for path in (root / name).rglob("*"))
    return {str(path.relative_to(root)): path.read_bytes() for path in files if path.is_file()}
