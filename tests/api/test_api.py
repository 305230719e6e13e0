"""The names that the package exports."""

import json
import re
import subprocess
import sys
from pathlib import Path
from shutil import copytree, ignore_patterns

import pytest

import reflex_factory as rf
from reflex_factory.api import MODULE_OF_NAME
from tests.support.command import run_command
from tests.support.endpoint import Endpoint
from tests.support.timid import Timid

ROOT = Path(__file__).parents[2]
NOTEBOOK = """
import asyncio, json, sys

async def cell():
    exec(open("example.py").read(), globals())

asyncio.run(cell())
heavy = [name for name in ("prefect", "dvc", "great_expectations") if name in sys.modules]
kinds = sorted({row.kind for row in rows})
print(json.dumps([rf.__file__, heavy, kinds, scores["policies"]["openai/timid"]["clean"]]))
"""


def test_every_exported_name_exists_and_is_documented():
    docs = "".join((ROOT / "docs" / page).read_text() for page in ("api.md", "extending.md"))
    assert 10 <= len(rf.__all__) <= 40
    assert set(rf.__all__) == {*MODULE_OF_NAME, "FactoryError", "ToolError"}
    for name in rf.__all__:
        assert getattr(rf, name) and re.search(rf"\b{name}\b", docs), name
    assert run_command("--version", cwd=ROOT).stdout == f"reflex-factory {rf.__version__}\n"


def test_the_import_loads_nothing_heavy():
    code = "import sys, reflex_factory; print(sorted({'pydantic', 'pandas'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_wrong_arguments_are_explained():
    env = rf.load_environment(
        "helpdesk", settings=rf.Settings(environments={"tasks": 4}, verifier={"reader": "ngrams"})
    )
    with pytest.raises(rf.FactoryError, match="open_model"):
        rf.sample(env, "openai/name")
    with pytest.raises(rf.FactoryError, match="Did you mean api_base"):
        rf.open_model("openai/name", api_bse="x")
    with pytest.raises(rf.FactoryError, match="There is no environment helpdsk"):
        rf.load_environment("helpdsk")


@pytest.mark.slow
def test_the_notebook_example_runs_from_the_wheel_inside_an_event_loop(tmp_path):
    source = tmp_path / "source"
    copytree(ROOT / "reflex_factory", source / "reflex_factory", ignore=ignore_patterns("__py*"))
    for name in ("pyproject.toml", "README.md"):
        (source / name).write_bytes((ROOT / name).read_bytes())
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run(
        [*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, source], check=True
    )
    subprocess.run(
        [*pip, "install", "--no-deps", "--target", tmp_path / "site", *tmp_path.glob("*.whl")],
        check=True,
    )
    example = "\n".join(
        re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
    )
    with Endpoint(Timid()) as endpoint:
        ours = f'"openai/timid", api_base="{endpoint.url}"'
        (tmp_path / "example.py").write_text(re.sub(r'"local/[^"]*"', ours, example))
        printed = run_command(
            "-c", NOTEBOOK, program=sys.executable, cwd=tmp_path, PYTHONPATH=str(tmp_path / "site")
        ).stdout.splitlines()
    where, heavy, kinds, clean = json.loads(printed[-1])
    assert where.startswith(str(tmp_path / "site")) and not heavy
    assert set(kinds) - {"UR"} == {"KR", "OWN", "PR", "SR"}
    assert clean["successes"] == clean["episodes"] > 0 and printed[-2] == "0"
