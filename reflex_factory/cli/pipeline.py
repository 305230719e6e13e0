"""init, run, stage and join."""

import json
import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from reflex_factory.cli.output import print_scores
from reflex_factory.schemas.errors import FactoryError

if TYPE_CHECKING:
    from reflex_factory.workspace.paths import Workspace


def init(
    directory: Annotated[Path, typer.Argument(help="The folder to make.")],
    profile: Annotated[
        Literal["local", "api", "paper"],
        typer.Option(help="Small models on this machine, hosted models, or the paper's recipe."),
    ] = "local",
    model: Annotated[str | None, typer.Option(help="Use this model in every role.")] = None,
    api_base: Annotated[str | None, typer.Option(help="The endpoint of --model.")] = None,
) -> None:
    """Make a new workspace."""
    from reflex_factory.workspace.create import create_workspace, model_from_flags, profile_settings

    if api_base and not model:
        raise FactoryError("--api-base needs --model, such as --model openai/NAME.")
    role = model_from_flags(name=model, api_base=api_base) if model else None
    create_workspace(directory, profile_settings(profile, role))
    print(
        "Made a workspace. Its settings are in params.yaml, and keys go in .env. Next:\n  cd "
        f"{shlex.quote(str(directory))} && reflex-factory run"
    )


def _enter(stage_name: str | None) -> "Workspace":
    from reflex_factory.cli.surroundings import load_keys
    from reflex_factory.workspace.paths import Workspace
    from reflex_factory.workspace.probe import STAGES

    if stage_name not in (None, *STAGES):
        raise FactoryError(f"There is no stage {stage_name}. The stages: {', '.join(STAGES)}.")
    workspace = Workspace.here()
    # Paths in params.yaml are relative to it.
    os.chdir(workspace.root)
    load_keys(workspace.root)
    return workspace


def run(stage: Annotated[str | None, typer.Argument(help="Stop after this stage.")] = None) -> None:
    """Bring the workspace up to date with `dvc repro`, and print the results."""
    from reflex_factory.flows.server import prefect_server
    from reflex_factory.workspace.create import git

    workspace = _enter(stage)
    for env_id in workspace.folders:
        workspace.definition(env_id)
    # A downloaded archive of a workspace has no repository, and DVC needs one.
    if not (workspace.root / ".git").exists() and git(workspace.root, "rev-parse").returncode:
        git(workspace.root, "init")
    with prefect_server(workspace.scratch):
        from reflex_factory.flows.factory import factory

        factory(workspace.root, stage)
    if stage in (None, "evaluate", "report"):
        print_scores(json.loads(workspace.evaluation.read_text()))
    places = {
        "Training rows": workspace.data / "corpus" / "rows",
        "Skills": workspace.data / "mine" / "skills",
        "Checkpoint": workspace.checkpoint(workspace.trained_stages[-1]),
        "Report": workspace.report,
    }
    print()
    for title, path in (places if stage is None else {"Output": workspace.data / stage}).items():
        print(f"{title + ':':15}{path}")


def stage(name: Annotated[str, typer.Argument(help="The stage's name in dvc.yaml.")]) -> None:
    """Run one stage. This is what dvc.yaml calls."""
    import asyncio

    from reflex_factory.flows.server import prefect_server
    from reflex_factory.workspace.no_logs import publish_no_logs
    from reflex_factory.workspace.probe import probe

    workspace = _enter(name)
    with workspace.locked():
        if name == "probe":
            probe(workspace)
            return
        if name == "logs" and not workspace.settings.logs.files:
            publish_no_logs(workspace)
            return
        with prefect_server(workspace.scratch):
            from reflex_factory.flows.stages import STAGE_FLOWS

            print(asyncio.run(STAGE_FLOWS[name](workspace.root)), flush=True)


def join(
    stage: Annotated[Literal["resft", "orpo"], typer.Argument(help="The stage that is waiting.")],
    machine: Annotated[int, typer.Option(min=1, help="This machine's number; the first is 0.")],
) -> None:
    """Lend this machine to a training stage that runs on several."""
    from reflex_factory.training.launch import launch

    launch(_enter(stage), stage, machine)
