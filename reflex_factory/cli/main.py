"""The `reflex-factory` command. Heavy imports wait until a command needs them."""

import errno
import io
import os
import sys
from typing import Annotated

import typer

import reflex_factory
from reflex_factory import warm
from reflex_factory.cli import demo, env, evaluate, export, init, logs, pipeline, proxy, report
from reflex_factory.processes import collect_seldom
from reflex_factory.schemas.errors import FactoryError, ModelUnavailableError

# Set before any library is imported, and inherited by DVC and the stages.
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "DVC_NO_ANALYTICS": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}

app = typer.Typer(
    help="Turn tool failures into verified training data, and train an agent that recovers.",
    no_args_is_help=True,
    add_completion=False,
    # Loading Rich would be half of what --help takes.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    init.init,
    pipeline.run,
    pipeline.stage,
    pipeline.status,
    pipeline.serve,
    pipeline.join,
    evaluate.evaluate,
    export.export,
    report.report,
    logs.logs,
    logs.guard,
    proxy.proxy,
):
    app.command()(command)
app.add_typer(env.app, name="env")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"reflex-factory {reflex_factory.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    for name, value in NO_TELEMETRY.items():
        os.environ.setdefault(name, value)
    collect_seldom()
    # Under an ASCII locale, here and in DVC and the stages.
    os.environ.setdefault("PYTHONUTF8", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if handed_over := warm.wait_for_commands():
        return handed_over()
    try:
        app(prog_name="reflex-factory")
    except (FactoryError, ModelUnavailableError, OSError) as error:
        full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        print(f"{error}" + ". Free some space, and run again." * full, file=sys.stderr)
        sys.exit(1)
