import csv
import gzip
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfdata.errors import InputError
from cfdata.recipe.schema import SourceSettings
from cfdata.sources import Source
from cfdata.sources.files import read_table
from tests.helpers import SHARED_DATA, needs_shared_data, rows_of, write_jsonl

ROWS = [("A good film, really.", "pos"), ('It was "bad"; très bad.', "neg"), ("NA", "pos"), ("007", "neg")]
CSV = 'text,label\n"A good film, really.",pos\n"It was ""bad""; très bad.",neg\nNA,pos\n007,neg\n'
BARE = "".join(f"{text}\t{label}\n" for text, label in ROWS)
RECORDS = [{"text": text, "label": label} for text, label in ROWS]


def rows(path, **settings):
    source = Source(SourceSettings(name="x", data=str(path), **settings))
    found = sorted(source.sample(None, 0))
    assert [row.position for row in found] == list(range(source.count(None)))
    return [(row.text, None if row.label is None else source.classes[row.label]) for row in found]


@pytest.fixture
def read(tmp_path):
    def run(name, content, **settings):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return rows(tmp_path / name, **settings)

    return run


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV),
        ("a.CSV", "\ufeff" + CSV.replace("\n", "\r\n")),
        ("a.csv", CSV.replace("\n", "\r")),
        ("a.csv", CSV.replace("\n", "\n\n,\n")),
        ("a.csv", "Reviews, May\nReviews,\n\n" + CSV),
        ("a.csv", CSV.replace("text,label", " Review , Sentiment")),
        ("a.csv", CSV.replace("text,label", "Meinung,Urteil")),
        ("a.csv", CSV.replace("\n", ",,\n")),
        ("a.csv", CSV.removeprefix("text,label\n")),
        ("a.csv", CSV.replace("NA,", "text,label\nNA,")),
        ("a.csv", CSV.replace("NA,pos", "NA, POS ")),
        ("a.csv", 'sep=;\ntext;label\nA good film, really.;pos\n"It was ""bad""; très bad.";neg\nNA;pos\n007;neg'),
        ("a.csv.gz", gzip.compress(CSV.encode(), mtime=0)),
        ("a.tsv", "text\tlabel\n" + BARE),
        ("a.tsv", CSV.replace(",pos", "\tpos").replace(",neg", "\tneg").replace(",label", "\tlabel")),
        ("a.txt", BARE),
        ("a.tsv", "Reviews of May\t\n\n" + BARE + "Total\t4\n"),
        ("a.csv", CSV.replace("NA,pos", "NA,ｐｏｓ.")),
        ("a.txt", CSV),
        ("a.json", json.dumps(RECORDS, indent=1)),
        ("a.json", json.dumps({"version": 1, "data": RECORDS})),
        ("a.json", json.dumps({key: [row[key] for row in RECORDS] for key in RECORDS[0]})),
        ("a.json", json.dumps({key: dict(enumerate(row[key] for row in RECORDS)) for key in RECORDS[0]})),
        ("a.json", json.dumps({"columns": ["text", "label"], "data": ROWS})),
        ("a.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS))),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 9 else "",
)
def test_a_file_as_people_save_it_gives_the_same_rows(read, name, content):
    assert read(name, content) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,label\nGood, really,pos\nBad,neg\n", "line 2, has 3 cell"),
        ("a.csv", CSV + "4 rows\n", "line 6, has 1 cell"),
        ("a.csv", 'text,label\nFine,pos\n"Good" film,pos\n', "line 3: a cell starts with a quote"),
        ("a.csv", 'text,label\n"Good,pos\nBad,neg\nFine",pos\nPoor,neg\n', "joins 3 rows"),
        ("a.csv", CSV.encode("cp1252"), "UTF-8"),
        ("a.csv", CSV.encode("utf-16"), "UTF-8"),
        ("a.csv", "", "no rows"),
        ("a.csv", "text,label\n", "no rows"),
        ("a.csv", "premise,claim\nA dog runs.,It moves.\nA cat sits.,It rests.\n", "--text-column.*premise, claim"),
        ("a.csv", "text,stars,lang\nGood.,5,en\nBad.,1,en\n", "--label-column.*text, stars, lang"),
        ("a.csv", "text,text,label\nGood.,Bad.,1\n", "2 columns called 'text'"),
        ("a.csv", "text,label\nGood.,0.83\n", "scores"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "line 2"),
        ("a.jsonl", '{"text": "cut \\ud83d"}\n', "half of a character"),
        ("a.jsonl", '{"text": "a", "label": [1, 2]}\n', "one text or label a row"),
        ("a.parquet", "text", "Parquet"),
        ("a.xlsx", "text", "not an xlsx"),
        ("a.docx", "text", "does not read .docx"),
    ],
)
def test_an_unclear_file_is_refused_with_the_cause(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_stray_quote_marks_join_no_lines_of_a_tab_file(read):
    texts = ['"Good start', "Plain one", 'Bad end"', '"Whole"', '"So" so']
    assert read("a.tsv", "".join(f"{text}\t{n % 2}\n" for n, text in enumerate(texts))) == [
        (text, str(n % 2)) for n, text in enumerate(texts)
    ]
    assert read("b.tsv", '"Wow"\t1\nNot good\t0\nVery good\t1\nToo bad\t0\n')[0] == ('"Wow"', "1")


def test_plain_text_is_a_text_a_line(read):
    texts = ['"Good, she said', "null", "  One, two\x85three", "a, b"]
    assert read("a.txt", "\r\n\r\n".join(texts)) == [(text, None) for text in texts]


def test_one_column_keeps_its_commas(read):
    assert read("a.csv", 'text\nGood, really\n"Bad, too"\n') == [("Good, really", None), ("Bad, too", None)]


def test_a_class_with_a_columns_name_is_no_header(read):
    content = "Buy now,spam\nNice one,comment\nWin big,spam\nWell said,comment\n"
    assert len(read("a.csv", content)) == 4


@given(
    texts=st.lists(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\r\0")), min_size=1),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_csv_writer_wrote_is_read_back(tmp_path, texts, separator, quoting):
    with (tmp_path / "a.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator, quoting=quoting).writerows(
            [("text", "label"), *((t, "pos") for t in texts)]
        )
    assert [text or "" for text, _ in rows(tmp_path / "a.csv")] == texts


def test_json_keeps_lists_and_texts_that_look_like_other_things(tmp_path):
    records = [{"text": "2020-01-01", "chain": ["a", "b"]}] * 5000 + [{"text": 7, "label": 1}]
    table = read_table(write_jsonl(tmp_path / "a.jsonl", records))
    assert table.take([0, 5000]).to_pylist() == [
        {"text": "2020-01-01", "chain": ["a", "b"], "label": None},
        {"text": "7", "chain": None, "label": 1},
    ]


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Exported in May"])
    sheet = book.create_sheet("Rows")
    for row in [["Reviews"], [], [None, "text", "label"], *([None, *row] for row in [*ROWS, ("=great", None)])]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert rows(tmp_path / "a.xlsx") == [*ROWS, ("=great", None)]
    book.copy_worksheet(sheet)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="sheets Rows, Rows Copy"):
        rows(tmp_path / "a.xlsx")


def test_folders_of_splits_classes_and_shards(tmp_path):
    for number, (text, label) in enumerate(ROWS):
        (tmp_path / "a/test" / label).mkdir(parents=True, exist_ok=True)
        (tmp_path / "a/test" / label / f"{number}.txt").write_text(text + "\n", encoding="utf-8")
        (tmp_path / "a/test" / label / ".DS_Store").write_bytes(b"\xff")
        (tmp_path / "b").mkdir(exist_ok=True)
        pq.write_table(pa.Table.from_pylist([RECORDS[number]]), tmp_path / f"b/train-0000{number}-of-00004.parquet")
    assert sorted(rows(tmp_path / "a", split="test")) == sorted(rows(tmp_path / "a/test")) == sorted(ROWS)
    assert rows(tmp_path / "b") == ROWS
    with pytest.raises(InputError, match=r"no split 'train'.*test"):
        rows(tmp_path / "a")


def test_class_label_names_win_over_their_order(tmp_path):
    from datasets import ClassLabel, Dataset, DatasetDict

    data = Dataset.from_dict({"text": ["Good.", "Bad.", "Hm."], "label": [0, 1, -1]})
    DatasetDict(train=data.cast_column("label", ClassLabel(names=["pos", "neg"]))).save_to_disk(tmp_path / "a")
    assert [label for _, label in rows(tmp_path / "a")] == ["pos", "neg", None]
    assert [label for _, label in rows(tmp_path / "a/train", labels=["negative", "positive"])] == [
        "positive",
        "negative",
        None,
    ]
    with pytest.raises(InputError, match=r"source.labels"):
        rows(tmp_path / "a", labels=["neg", "other"])


def test_numbers_as_labels(read):
    content = "text,label\nGood.,1.0\nBad.,0.00E+00\nHm.,-1\nSo.,\n"
    assert [label for _, label in read("a.csv", content)] == ["1", "0", None, None]
    assert [label for _, label in read("a.csv", content, labels=["no", "yes"])] == ["yes", "no", None, None]
    assert [label for _, label in read("a.csv", content, labels=[-1, 0, 1])] == ["1", "0", "-1", None]
    with pytest.raises(InputError, match="-1 means unlabelled"):
        read("a.csv", content, labels=["negative", "neutral", "positive"])
    with pytest.raises(InputError, match="'2' is none of"):
        read("a.csv", "text,label\nGood.,2\nBad.,1\n", labels=["no", "yes"])


def test_named_columns(read):
    content = "Survey,2024,May\nq1,q2,grade\nGood one.,Bad one.,A\n"
    assert read("a.csv", content, text_column="Q2", label_column="grade") == [("Bad one.", "A")]
    assert read("a.csv", CSV, label_column="none") == [(text, None) for text, _ in ROWS]
    assert read("a.csv", CSV, hub="stanfordnlp/sst2", text_column="sentence") == ROWS
    with pytest.raises(InputError, match="Did you mean 'text'"):
        read("a.csv", CSV, hub="stanfordnlp/sst2", text_column="txet")


def test_a_csv_builds_without_a_recipe(tmp_path):
    import cfdata
    import toy

    (tmp_path / "My reviews.csv").write_text("Review;Sentiment\nA good film.;Positive\nA bad film.;Negative\n")
    options = {"predictor": toy.keywords, "predictor_labels": toy.LABELS, "verifier": False, "editor": "toy"}
    built = cfdata.build(tmp_path / "My reviews.csv", out=tmp_path / "corpus", **options)
    edits = {row["text"]: row["predicted_label"] for row in rows_of(built) if row["step"]}
    assert edits == {"A bad film.": "Negative", "A good film.": "Positive"}


@needs_shared_data
@pytest.mark.parametrize("name", ["amazon_cells_labelled.txt", "yelp_labelled.txt"])
def test_short_reviews_are_read_whole(name):
    path = SHARED_DATA / "short-reviews" / name
    found = rows(path)
    assert len(found) == 1000
    assert "".join(f"{text}\t{label}\n" for text, label in found) == path.read_text(encoding="utf-8")
