"""The `reflex-factory` command. Heavy imports wait until a command needs them."""

import os
import sys

import typer

from reflex_factory.cli import env, evaluate, export, logs, pipeline, proxy, report
from reflex_factory.schemas.errors import FactoryError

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
    pretty_exceptions_enable=False,
)
for command in (
    pipeline.init,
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


def main() -> None:
    for name, value in NO_TELEMETRY.items():
        os.environ.setdefault(name, value)
    try:
        app(prog_name="reflex-factory")
    except (FactoryError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(1)
