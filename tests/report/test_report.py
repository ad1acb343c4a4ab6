import csv
import json
import re

import pytest

from cfdata.report.page import write_report
from tests.helpers import cli, reviews, write_jsonl


def read_csv(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_builds_stand_side_by_side_in_every_format(build, tmp_path, tiny_causal_lm):
    rows = [*reviews(6), {"text": "hello", "label": "negative"}, {"text": "", "label": "negative"}]
    metrics = {"base_ppl": True, "base_model": tiny_causal_lm}
    for pos in ([], ["adj"], ["verb"]):
        build(rows, steps=2, pos=pos)
    build(rows, steps=3, out=tmp_path / "other", metrics=metrics, verifier=False)
    human = write_jsonl(tmp_path / "human.jsonl", [{"text": "The film was bad. 0", "edited": "The film was good. 0"}])
    done = cli(
        "report", tmp_path / "corpus", tmp_path / "other", "--out", tmp_path / "r.html", "--human", human, "--json"
    )
    folder, page = tmp_path / "r-files", (tmp_path / "r.html").read_text()
    assert sorted(json.loads(done.stdout)["files"]) == sorted(map(str, folder.glob("reviews-*")))
    summary = {row["Build"]: row for row in read_csv(folder / "reviews-summary.csv")}
    assert list(summary) == ["reviews-toy (corpus)", "reviews-toy-adj", "reviews-toy-verb", "reviews-toy (other)"]
    assert [float(row["flip@1"]) for row in summary.values()] == [6 / 7, 4 / 7, 2 / 7, 6 / 7]
    assert [row["verified@1"] for row in summary.values()] == ["1.0", "1.0", "1.0", ""]
    by_tag = {row["Build"]: float(row["step 1"]) for row in read_csv(folder / "reviews-flips-by-tag.csv")}
    assert by_tag == {"reviews-toy-adj": 4 / 8, "reviews-toy-verb": 2 / 8, "reviews-toy, any tag": 6 / 8}
    words = read_csv(folder / "reviews-words-by-tag.csv")[1]
    assert (words["ADJ present"], words["ADJ changed"], words["VERB changed"]) == ("1.0", "1.0", "")
    swap = {"Build": "reviews-toy-verb", "direction": "negative → positive", "before": "hated", "after": "loved"}
    assert {**swap, "chains": "1"} in read_csv(folder / "reviews-replacements.csv")
    assert read_csv(folder / "reviews-human.csv")[0]["pos. F1"] == "1.0"
    assert "| reviews-toy-adj | 8 | 57.1% (" in (folder / "reviews-summary.md").read_text()
    assert r"reviews-toy-adj & 8 & 57.1\% &" in (folder / "reviews-summary.tex").read_text()
    lines = [f"{name}-lines" for name in ("flip-rate", "length", "base-ppl")]
    boxes = [f"{name}-boxes" for name in ("minimality", "inconsistency", "target-probability")]
    for name in [*lines, *boxes, "flips-by-tag", "words-by-tag"]:
        assert (folder / f"reviews-{name}.pdf").read_bytes().startswith(b"%PDF")
        assert "<svg" in (folder / f"reviews-{name}.svg").read_text()
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert str(tmp_path.parent) not in page


def test_a_build_without_a_flip_replaces_an_earlier_report(build, tmp_path):
    folder = tmp_path / "paper" / "report-files"
    write_report(build(source="earlier", out=tmp_path / "earlier").corpus, out=tmp_path / "paper")
    (folder / "notes.txt").write_text("mine")
    failed = build([{"text": "hello", "label": "negative"}, {"text": "", "label": "positive"}])
    report = write_report(failed.corpus, out=tmp_path / "paper")
    assert read_csv(folder / "reviews-summary.csv")[0]["flip@1"] == "0.0"
    assert set(folder.glob("[!.]*")) == {*report.files, folder / "notes.txt"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--out", "mine.html"], "is not a report"),
        (["--out", "taken.html"], "is not a report's"),
        (["--out", "report.pdf"], "an .html file or a folder"),
        (["--config", "reviews-tyo"], "Did you mean 'reviews-toy'"),
        (["taken-files"], "is not a corpus"),
    ],
)
def test_wrong_calls_overwrite_nothing(build, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.html").write_text("mine")
    (tmp_path / "taken-files").mkdir()
    done = cli("report", build().corpus.path, *flags)
    assert (done.exit_code, message in done.stderr) == (2, True)
    assert (tmp_path / "mine.html").read_text() == "mine"
