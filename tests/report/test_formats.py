from markdown_it import MarkdownIt

from cfdata.report.formats import table_files
from cfdata.report.tables import Table
from cfdata.scoring.catalogue import BY_STEP
from cfdata.scoring.intervals import Estimate


def files_of(text):
    columns = [("text", BY_STEP["length"]), ("flip@1", BY_STEP["flip_rate"])]
    table = Table("t", "Title", "95% of it.", columns, [[text, Estimate(0.5, 0.25, 0.75, 8)], ["none", None]])
    return {suffix: content.decode("utf-8-sig") for suffix, content in table_files(table).items()}


def test_csv_has_plain_numbers_and_no_formula():
    assert files_of("=1+1")["csv"].splitlines() == [
        "text,flip@1,flip@1 low,flip@1 high",
        "'=1+1,0.5,0.25,0.75",
        "none,,,",
    ]


def test_markdown_shows_text_as_text():
    html = MarkdownIt().enable("table").render(files_of("<b>a | *b*\n![x](y)")["md"])
    assert "&lt;b&gt;a | *b* ![x](y)</td>" in html
    assert "50.0% (25.0–75.0)" in html


def test_latex_shows_text_as_text():
    latex = files_of(r"\input{x} 5% & $_")["tex"]
    assert r"\textbackslash{}input\{x\} 5\% \& \$\_ & 50.0\% \\" in latex
    assert r"\caption{Title. 95\% of it.}" in latex
