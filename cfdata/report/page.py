"""`cfdata report` as a Python function."""

import base64
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from cfdata import __version__
from cfdata.corpus import Corpus
from cfdata.errors import InputError
from cfdata.report import tables
from cfdata.report.browser import BLOCK
from cfdata.report.figures import Figure, figures
from cfdata.report.formats import table_files
from cfdata.report.study import Study, named_builds, study
from cfdata.scoring.api import human_edits, require_overlap

_MARK = b'<meta name="generator" content="cfdata'
_LISTING = ".cfdata-report"
_OWN_FILE = re.compile(r"\w[\w.-]*")


@dataclass(frozen=True)
class Report:
    """The page, and the tables and figures that were saved beside it."""

    page: Path
    files: list[Path]


@dataclass(frozen=True)
class _Section:
    """The builds on one source. Only they are compared."""

    source: str
    overview: list[tables.Table]
    figures: list[Figure]
    details: list[tables.Table]
    swaps: tables.Table

    def files(self) -> Iterator[tuple[str, bytes]]:
        for table in [*self.overview, *self.details, self.swaps]:
            yield from ((f"{self.source}-{table.name}.{kind}", content) for kind, content in table_files(table).items())
        for figure in self.figures:
            yield from ((f"{self.source}-{figure.name}.{kind}", content) for kind, content in figure.files.items())


def write_report(
    corpora: str | Path | Corpus | Sequence[str | Path | Corpus],
    *,
    out: str | Path = "report.html",
    configs: Sequence[str] = (),
    title: str = "Counterfactual editors",
    human: str | Path | None = None,
) -> Report:
    """Write one page that needs no other file, and its tables and figures into `<out's stem>-files`.

    :param out: The page. A name without `.html` is a folder, which gets `report.html`.
    :param configs: Only these builds.
    :param human: A file of people's edits of the same texts.
    :raises InputError: If a folder is not a corpus, or `out` would overwrite anything but an earlier report.
    """
    given = [corpora] if isinstance(corpora, str | Path | Corpus) else corpora
    opened = [Corpus.open(item.path if isinstance(item, Corpus) else Path(item).expanduser()) for item in given]
    builds = named_builds(opened, [configs] if isinstance(configs, str) else configs)
    page, folder = _places(Path(out).expanduser())
    people = human_edits(human)
    studies = [study(name, corpus, build, people) for name, (corpus, build) in builds.items()]
    require_overlap(human, [item.scores for item in studies])
    sources = defaultdict(list)
    for item in studies:
        sources[item.build.source].append(item)
    sections = [
        _Section(source, tables.overview(group), figures(group), tables.details(group), tables.all_swaps(group))
        for source, group in sources.items()
    ]
    saved = _save_files(folder, dict(pair for section in sections for pair in section.files()))
    _save_page(page, title, sections, studies)
    return Report(page, saved)


def _places(out: Path) -> tuple[Path, Path]:
    if out.suffix.lower() not in (".html", ".htm"):
        if out.is_file() or (out.suffix and not out.is_dir()):
            raise InputError(f"--out takes an .html file or a folder, not {out}.")
        out /= "report.html"
    folder = out.with_name(f"{out.stem}-files")
    if out.exists() and not _is_report(out):
        raise InputError(f"{out} exists and is not a report. Give --out another name.")
    if folder.exists() and not (folder / _LISTING).is_file():
        raise InputError(f"{folder} exists and is not a report's. Give --out another name.")
    return out, folder


def _is_report(page: Path) -> bool:
    if not page.is_file():
        return False
    with page.open("rb") as file:
        head = file.read(500)
    return not head or _MARK in head


def _save_files(folder: Path, content: dict[str, bytes]) -> list[Path]:
    """Replace the files of an earlier report, so that none is left over from a build that is gone."""
    folder.mkdir(parents=True, exist_ok=True)
    listing = folder / _LISTING
    earlier = filter(_OWN_FILE.fullmatch, listing.read_text().split()) if listing.exists() else ()
    for name in {*earlier, *content, _LISTING}:
        (folder / name).unlink(missing_ok=True)
    listing.write_text("\n".join(content))
    for name, data in content.items():
        (folder / name).write_bytes(data)
    return [folder / name for name in content]


def _save_page(page: Path, title: str, sections: Sequence[_Section], studies: Sequence[Study]) -> None:
    templates = Environment(
        loader=PackageLoader("cfdata.report", "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    templates.filters["base64"] = _base64
    script, style = (files("cfdata.report").joinpath(name).read_text("utf-8") for name in ("page.js", "page.css"))
    stream = templates.get_template("page.html.jinja").stream(
        title=title,
        version=__version__,
        sections=sections,
        studies=studies,
        swaps=tables.swaps,
        table_files=table_files,
        block=BLOCK,
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
        style=style,
    )
    partial = page.with_name(f".{page.name}.partial")
    try:
        stream.dump(str(partial), encoding="utf-8")
        partial.replace(page)
    finally:
        partial.unlink(missing_ok=True)


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
