import re
from html import unescape
from xml.etree import ElementTree

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from datasets.info import DatasetInfosDict
from huggingface_hub import DatasetCard
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from cfdata.cards.escape import as_text
from cfdata.corpus.manifest import ModelRecord
from cfdata.corpus.public import public_build
from cfdata.corpus.writer import updating
from tests.helpers import reviews

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def card_of(built):
    return DatasetCard.load(built.corpus.path / "README.md")


def test_the_card_states_what_the_rows_hold(build):
    built = build(
        [*reviews(6), {"text": "Nothing to swap.", "label": "negative"}, {"text": "", "label": None}], steps=2
    )
    card = card_of(built)
    assert (card.data.license, card.data.size_categories, card.data.language) == ("unknown", ["n<1K"], ["en"])
    assert [config["config_name"] for config in card.data["configs"]] == ["reviews", "reviews-toy"]
    split = DatasetInfosDict.from_dataset_card_data(card.data)["reviews-toy"].splits["train"]
    assert split.num_examples == 21 and split.num_bytes > 0
    for fact in ["| 1 | 7 | 85.7% | 1.00 | 0.00 | 6 |", "1 empty, 1 no_candidates.", "licence is unknown", "<ins>"]:
        assert fact in card.text
    assert "8 chains with 12 edits" in card.text and "model-labelled" in card.text
    assert built.chains().features.arrow_schema.equals(built.corpus.schema(built.builds[0]))
    chart = ElementTree.parse(built.corpus.path / "assets/steps.svg")
    assert len(chart.findall(".//{*}circle")) == 5


def test_splits_with_other_metrics_load_as_one_config(build, tmp_path):
    build()
    built = build(reviews(12)[8:], split="test")
    table = built.corpus.table(built.builds[0])
    pq.write_table(table.append_column("base_ppl", pa.array([3.0] * len(table))), tmp_path / "rows")
    with updating(built.corpus.path) as update:
        update.put(built.builds[0], tmp_path / "rows")
    loaded = built.corpus.load("reviews-toy")
    assert (loaded["train"][0]["base_ppl"], loaded["test"][0]["base_ppl"]) == (None, 3)


@pytest.mark.parametrize(("stated", "filed"), [("CC BY 4.0", "cc-by-4.0"), ("For research only", "other")])
def test_the_sources_licence_carries_over(build, stated, filed):
    card = card_of(build(settings={"source.license": stated}))
    assert card.data.license == filed and stated in card.text


def test_no_local_path_or_key_is_shown(build, tmp_path):
    built = build(settings={"source.citation": "From /home/kim/a.csv and https://kim:pw@example.org, hf_" + "x" * 30})
    assert not re.search(rf"{tmp_path}|kim|hf_x", card_of(built).content)
    assert str(tmp_path) in (built.corpus.path / built.builds[0].recipe_file).read_text()
    recipe = {
        "editor": {"base_url": "http://10.1.1.1/v1", "model": "kim/own", "base": "org/base"},
        "source": {"data": r"C:\Users\kim\rows.csv", "train_data": "/home/kim", "labels": ["/Arts"]},
    }
    models = {"infiller": ModelRecord(name="kim/own", revision="1", origin="folder")}
    public = public_build(built.builds[0].model_copy(update={"recipe": recipe, "models": models}))
    assert public.models["infiller"].name == "own"
    assert public.recipe == {
        "editor": {"base_url": None, "model": "own", "base": "org/base"},
        "source": {"data": "rows.csv", "train_data": "data", "labels": ["/Arts"]},
    }


def test_markup_in_texts_and_settings_stays_text(build):
    markup = "<img src=x>\n\n# [a](b) ![c](d) | \x1b[2J\n```\n<script>"
    rows = [{**row, "text": f"{row['text']} {markup}"} for row in reviews(2)]
    card = card_of(build(rows, settings={"source.citation": markup}))
    page = MARKDOWN.render(card.text)
    assert [page.count(tag) for tag in ("<img", "<h1", "<a ", "<script", "\x1b")] == [1, 1, 0, 0, 0]


@given(st.text(st.sampled_from("a1 _*`~[]()<>&#!|\\$:/.")))
def test_escaped_text_renders_as_typed(text):
    rendered = MARKDOWN.renderInline(f"a{as_text(text)}a")
    assert "<" not in rendered and unescape(rendered) == re.sub(" +", " ", f"a{text}a")
