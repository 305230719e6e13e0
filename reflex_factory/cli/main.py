"""The `reflex-factory` command. Heavy imports wait until a command needs them."""

import errno
import io
import os
import sys
from typing import Annotated

import typer

import reflex_factory
from reflex_factory.cli import (
    demo,
    env,
    evaluate,
    export,
    holds,
    init,
    logs,
    pipeline,
    proxy,
    report,
)
from reflex_factory.runtime import warm
from reflex_factory.runtime.processes import collect_seldom
from reflex_factory.schemas.errors import FactoryError, ModelUnavailableError
from reflex_factory.store.secrets import without_keys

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
app.add_typer(holds.app, name="holds")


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
        cure = ". Free some space, and run again." if full else ""
        print(without_keys(f"{error}{cure}"), file=sys.stderr)
        sys.exit(1)
