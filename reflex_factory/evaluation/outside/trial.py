"""Runs one pass of a harness over its tasks: starts its driver, serves it, reads its grades."""

import asyncio
import json
import os
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from reflex_factory.envs.sandbox.jail import OVERRIDE, bubblewrap_prefix, require_sandbox
from reflex_factory.evaluation.outside.catalog import HERE, Harness
from reflex_factory.evaluation.outside.children import last_line, run_logged
from reflex_factory.evaluation.outside.drivers.job import GRADES, Job
from reflex_factory.evaluation.outside.gateway import Gateway
from reflex_factory.models.protocol import Model
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import Record

LOG = "harness.log"
PACKAGE = "reflex_drivers"
Score = Annotated[float, Field(ge=0, le=1)]


class TrialGrades(Record):
    """Validates a driver's `Grades`, whose numbers come from other people's code."""

    results: list[tuple[str, Score]]
    excluded: list[tuple[str, str]]
    score: Score | None
    tasks_left_out: int


@dataclass(frozen=True)
class Installed:
    """A harness that is ready to run, with its source and its virtual environment."""

    harness: Harness
    source: Path
    venv: Path


def _variables(installed: Installed, scratch: Path) -> dict[str, str]:
    """Return all the environment variables that the harness gets. None holds a key of ours."""
    imports = [scratch, installed.source / installed.harness.import_root]
    return {
        "PATH": os.pathsep.join([str(installed.venv / "bin"), os.defpath]),
        "HOME": str(scratch),
        "TMPDIR": str(scratch),
        "PYTHONPATH": os.pathsep.join(map(str, imports)),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONUNBUFFERED": "1",
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",
        "PYTHON_DOTENV_DISABLED": "1",
        "OMP_NUM_THREADS": "1",
        "DO_NOT_TRACK": "1",
        "HF_HUB_OFFLINE": "1",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }


async def run_trial(
    installed: Installed, job: Job, models: Mapping[str, Model], sample: int, folder: Path
) -> tuple[TrialGrades, str | None]:
    """Run the harness once in the sandbox, and return its grades and the last outage, if any.

    `folder` must not exist yet. It gets the harness's log and raw results.
    """
    harness, log = installed.harness, folder / LOG
    folder.mkdir(parents=True)
    gateway = Gateway(models, sample)
    with tempfile.TemporaryDirectory(prefix="reflex-") as temporary:
        scratch = Path(temporary).resolve()
        # The drivers are copied, because our own folder on the path would expose our libraries.
        (scratch / PACKAGE).mkdir()
        for file in (*(HERE / "drivers").glob("*.py"), harness.driver):
            shutil.copyfile(file, scratch / PACKAGE / file.name)
        socket = scratch / "models"
        # ACEBench and BFCL pass what the model wrote to `eval`; ToolSandbox runs it in a console.
        require_sandbox()
        base_python = (installed.venv / "bin" / "python").resolve().parents[1]
        sandbox_command = bubblewrap_prefix(
            [base_python, installed.venv, installed.source], [scratch, folder]
        )
        command: list[str | Path] = [
            *([] if os.environ.get(OVERRIDE) == "1" else sandbox_command),
            *(installed.venv / "bin" / "python", "-P", "-m", f"{PACKAGE}.main"),
            *(harness.name, socket, json.dumps(asdict(job))),
        ]
        async with gateway.listening(socket):
            child = asyncio.create_task(
                run_logged(command, _variables(installed, scratch), folder, log)
            )
            endings: list[asyncio.Future[Any]] = [child, gateway.fatal]
            try:
                await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
            finally:
                child.cancel()
                await asyncio.wait([child])
    if gateway.fatal.done():
        raise gateway.fatal.result()
    if (status := child.result()) or not (folder / GRADES).is_file():
        cause = last_line(log)
        cure = (
            f"Add the missing package with `{installed.venv}/bin/python -m pip install`."
            if cause.startswith("ModuleNotFoundError")
            else "If you named a checkout, check that it is whole, or use the pinned version."
        )
        raise FactoryError(
            f"{harness.name} stopped with status {status}: {cause}\n{cure} The log is {log}."
        )
    try:
        return TrialGrades.model_validate_json((folder / GRADES).read_bytes()), gateway.last_outage
    except ValidationError as error:
        first = error.errors()[0]
        raise FactoryError(
            f"{harness.name} left grades that cannot be used: {first['msg']}, at {first['loc']} in "
            f"{folder / GRADES}. Use the pinned version. The log is {log}."
        ) from None
