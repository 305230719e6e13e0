import re
import runpy
from pathlib import Path

import pytest

from tests.support.command import run_command
from tests.support.endpoint import Endpoint
from tests.support.timid import Timid

DOCS = Path(__file__).parents[2] / "docs"


def test_the_reference_is_up_to_date():
    written = runpy.run_path(str(DOCS / "reference.py"))["reference"]()
    assert (DOCS / "reference.md").read_text() == written, "Run `make reference`."


def test_every_link_leads_to_a_file_and_a_heading():
    for page in (*DOCS.glob("*.md"), DOCS.parent / "README.md", DOCS.parent / "CHANGELOG.md"):
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (name or page.name)
            assert target.exists(), (page.name, name)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
            slugs = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]
            assert anchor in ["", *slugs], (page.name, name, anchor)


@pytest.mark.slow
def test_the_tutorial_ends_with_a_verified_row(tmp_path):
    steps = "".join(re.findall(r"```sh\n(.*?)```", (DOCS / "tutorial.md").read_text(), re.DOTALL))
    with Endpoint(Timid()) as endpoint:
        script = steps.replace("init demo", f"init demo --model openai/t --api-base {endpoint.url}")
        printed = run_command("-ec", script, program="bash", cwd=tmp_path).stdout
    assert re.search(
        r"^user .*\nassistant  \[.*\ntool .*\nassistant \(trained\) ", printed, re.MULTILINE
    )
    assert (tmp_path / "demo/report/index.html").is_file()
