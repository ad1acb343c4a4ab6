"""The page in headless Chromium."""

import shutil

import pytest

import cfdata
import toy
from benchmarks.chromium import CHROMIUM, launched
from cfdata.report import browser as store
from cfdata.report import page as report
from tests.helpers import reviews, write_jsonl

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")

MARKUP = "😀 </script><script>window.ran = 1</script> <img src=x onerror='window.ran = 1'> A good film."
GROWING = "Good plot. Good cast. Great score."
LONG = f"A good start. {'Nothing happens here. ' * 60}A needle (1+1). {'Nothing happens here. ' * 60}"
LABEL = "<i>liked</i>"


def one_then_all(self, task):
    """Makes a small edit of a positive text and a large one of a negative text."""
    edits = yield from SEARCH(self, task)
    if task.text == GROWING:
        return edits[:2]
    return edits if isinstance(edits, str) or "score" not in task.text else [(0, 3, "Good"), (10, 13, "Fine big old")]


SEARCH = toy.Toy.search


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    texts = [*(row["text"] for row in reviews(20)), MARKUP, GROWING, LONG, "hello", ""]
    labels = {f"{role}_labels": ["negative", LABEL] for role in ("predictor", "verifier")}
    options = {"editor": "toy", "predictor": toy.keywords, "verifier": toy.second_opinion, "steps": 2, **labels}
    source = write_jsonl(folder / "rows.jsonl", [{"text": text} for text in texts])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(toy.Toy, "search", one_then_all)
        for module in (store, report):
            patch.setattr(module, "BLOCK", 4)
        for limit in (None, 3):
            cfdata.build(
                source, out=folder / "corpus", cache_dir=folder / "cache", name=f"n-{limit}", limit=limit, **options
            )
        page = report.write_report(
            folder / "corpus", out=folder / "report.html", title="<script>window.ran = 1</script>"
        ).page
    shutil.rmtree(folder / "report-files")
    return page


@pytest.fixture(scope="module")
def chromium():
    with launched() as browser:
        yield browser


@pytest.fixture
def page(chromium, file):
    page, faults = chromium.new_page(offline=True), []
    page.on("pageerror", faults.append)
    page.on("console", faults.append)
    page.on("request", lambda request: request.url == file.as_uri() or faults.append(request.url))
    page.goto(file.as_uri())
    yield page
    assert page.evaluate("window.ran") is None
    assert faults == []
    page.close()


def shown(page, selector):
    page.wait_for_selector("#list[aria-busy=false]", state="attached")
    return page.locator(selector).all_text_contents()


def test_the_page_needs_no_other_file_and_pages_through_all_chains(page):
    assert page.evaluate("document.images.length > 5 && [...document.images].every(image => image.naturalWidth)")
    seen = shown(page, "article h4")
    for expected in ("11–20 of 25", "21–25 of 25"):
        page.click("#next")
        page.wait_for_selector(f"text={expected}")
        seen += shown(page, "article h4")
    assert len(set(seen)) == 25
    assert page.is_disabled("#next")
    page.select_option("#build", label="n-3")
    assert shown(page, "#count") == ["1–3 of 3 chains"]


def test_markup_shows_as_text_and_diffs_count_emoji_rightly(page):
    page.fill("#search", "<SCRIPT>")
    assert shown(page, "article .text")[0] == MARKUP
    assert (shown(page, "article del"), shown(page, "article ins")) == (["good", "bad"], ["bad", "good"])
    assert shown(page, "article .verdict")[:2] == [f"{LABEL} 0.924", "negative 0.971distance 1, verified negative"]
    assert page.locator("main script, main i, article img").count() == 0


def test_filters(page):
    page.select_option("#filter", "failed")
    assert sorted(shown(page, ".verdict.failure")) == ["empty", "no_candidates"]
    page.select_option("#filter", "inconsistent")
    assert shown(page, "article h4 span") == ["distances: 2, 4"]


def test_search_reads_edited_texts_and_shows_a_match_far_from_any_edit(page):
    page.fill("#search", "a bad  start")
    assert "needle" not in shown(page, "article .text")[1]
    page.fill("#search", "needle (1+1)")
    assert shown(page, "mark") == ["needle (1+1)"] * 3
    page.fill("#search", "no such words")
    assert shown(page, "#count") == ["No chain matches."]


def test_a_replacement_leads_to_its_chains(page):
    row = page.locator(".swaps tr", has=page.locator("[data-build='0'][data-before=hated]"))
    row.locator("button").click()
    assert shown(page, "#count") == ["1–3 of 3 chains"]
    assert row.locator(".number").text_content() == "3"


def test_a_table_downloads_from_the_page(page):
    with page.expect_download() as download:
        page.click("a[download='rows-summary.csv']")
    assert download.value.path().read_text("utf-8-sig").startswith("Build,inputs,flip@1")
