"""The report, opened from disk in a real browser."""

import json
import re

import pytest
from playwright.sync_api import expect, sync_playwright

from reflex_factory.store.shards import read_shard, write_shard
from reflex_factory.store.tables import TRAJECTORIES
from tests.support.browser import CHROMIUM
from tests.support.command import run_command

HOSTILE = '</script><img src=x onerror="document.title=1">\u2028"); NaN'
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")


@pytest.fixture
def page():
    """Fails the test on a script's error, a blocked load, or any request that leaves the disk."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.set_default_timeout(60_000)
        expect.set_options(timeout=30_000)
        problems = []
        page.on("pageerror", problems.append)
        page.on("console", lambda said: said.type == "error" and problems.append(said.text))
        page.on(
            "request",
            lambda sent: sent.url.startswith(("file:", "data:")) or problems.append(sent.url),
        )
        yield page
        assert problems == []


def opened(page, finished):
    page.goto((finished.root / "data/report/index.html").as_uri())
    return page


def test_the_overview_leads_to_the_records_behind_its_figures(page, finished):
    expect(opened(page, finished).locator(".forest .dot")).to_have_count(3 * 4)
    expect(page.locator("#training polyline").first).to_be_visible()
    cell = page.locator(".heat td a").nth(1)
    episodes = cell.inner_text().split("/")[1]
    cell.click()
    expect(page.locator("#found")).to_contain_text(f"{episodes} of ")
    drop = opened(page, finished).locator("#funnel a", has_text="fails the verifier").first
    count = drop.inner_text().split()[0]
    drop.click()
    expect(page.locator("#found")).to_contain_text(f"{count} of ")


def test_a_row_leads_back_to_its_skill_its_pair_and_their_trajectories(page, finished):
    opened(page, finished).get_by_role("link", name=re.compile("^Training rows")).click()
    page.select_option("select[name=row]", "SR")
    page.locator(".list a").first.click()
    expect(page.locator(".turn.trained").first).to_be_visible()
    pair_id = page.locator("h2").inner_text().removeprefix("SR/")
    page.locator(".to-skills a").click()
    expect(page.locator("dl")).to_contain_text("without")
    page.go_back()
    expect(page.locator("h2")).to_have_text(f"SR/{pair_id}")
    page.locator(".to-pairs a").click()
    expect(page.locator("h2")).to_have_text(pair_id)
    failure, success = page.locator(".sides > section").all()
    expect(failure.locator(".t-star")).to_contain_text("Sorry.")
    expect(failure.locator(".fault").first).to_contain_text("injected")
    expect(success.locator("h3").first).to_contain_text("passed")
    page.locator(".to-runs a").first.click()
    expect(page.locator(".to-pairs")).to_be_visible()


def test_a_failures_state_diff_is_marked(page, finished):
    page.goto(
        (finished.root / "data/report/browse.html").as_uri()
        + "#pairs?kind=transient&q=create+ticket"
    )
    page.locator(".list a").first.click()
    expect(page.locator(".change.missing")).to_contain_text("insert tickets")
    expect(page.locator(".change.wanted")).to_contain_text("insert tickets")


def test_the_data_docs_are_linked_and_load_nothing(page, finished):
    opened(page, finished).locator("#funnel tr", has_text="corpus").get_by_role(
        "link", name="met"
    ).click()
    expect(page.locator("body")).to_contain_text("free_of_skill")
    opened(page, finished).get_by_role("link", name="Data Docs").click()
    page.get_by_role("link", name="mine", exact=True).click()
    expect(page.locator("body")).to_contain_text("replay_gain")


def test_text_stays_text_and_search_finds_it_among_many(page, copied):
    path = TRAJECTORIES.shard(copied / "data/sample", "helpdesk")
    runs = read_shard(path, TRAJECTORIES.record_type)
    messages = [
        each.model_copy(update={"content": HOSTILE + " needle" * (each.role == "tool")})
        for each in runs[0].messages
    ]
    many = [runs[0].model_copy(update={"id": f"copy#{n}"}) for n in range(600)]
    write_shard(
        path,
        [
            *runs,
            *many,
            runs[0].model_copy(update={"id": HOSTILE, "model": HOSTILE, "messages": messages}),
        ],
        type(runs[0]),
        "",
    )
    site = json.loads(
        run_command("report", "--include", copied / "data/evaluate", "--json", cwd=copied).stdout
    )["path"]
    page.goto(f"file://{site}")
    expect(page.locator(".heat th", has_text="onerror")).to_have_count(1)
    page.get_by_role("link", name=re.compile("^Trajectories")).click()
    page.get_by_label("Search").fill("NEEDLE")
    expect(page.locator("#found")).to_contain_text("0 of ")
    page.get_by_label("in every turn").check()
    expect(page.locator("#found")).to_have_text(re.compile(r"^1 of .* 1$"))
    page.locator(".list a").click()
    expect(page.locator(".turn").last).to_contain_text("</script><img")
    assert page.locator("img").count() == 0 and page.title() == "reflex-factory report"
    assert (
        "holds other files"
        in run_command("report", "--output", "data", cwd=copied, ok=False).stderr
    )
