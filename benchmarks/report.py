"""The size and speed of the report on a large corpus, in headless Chromium.

python -m benchmarks.report CORPUS --rows 100000

The chains of the corpus's first build are repeated, under new ids, until there are that many rows.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.chromium import launched
from cfdata.cli.views import print_table
from cfdata.corpus import Corpus
from cfdata.corpus.writer import updating, write_parquet
from cfdata.report.page import write_report

_WATCH = """
window.longest = 0;
new PerformanceObserver((list) => list.getEntries().forEach((task) => (longest = Math.max(longest, task.duration))))
  .observe({ type: "longtask" });
"""


def measure(corpus: Path, *, rows: int = 100_000) -> list[dict[str, Any]]:
    """Seconds for writing the page and for each action on it, its size, and the longest that an action froze it."""
    with tempfile.TemporaryDirectory() as scratch, launched() as chromium:
        large, file = Path(scratch) / "corpus", Path(scratch) / "report.html"
        found: dict[str, float] = {"rows": _enlarge(Corpus.open(corpus), large, rows)}
        started = time.perf_counter()
        write_report(large, out=file)
        found |= {"write, s": time.perf_counter() - started, "page, MB": file.stat().st_size / 1e6}
        page = chromium.new_page(offline=True)

        def act(name: str, action: Callable[[], object]) -> None:
            started = time.perf_counter()
            action()
            page.wait_for_selector("#list[aria-busy=false]", state="attached", timeout=120_000)
            found[f"{name}, s"] = time.perf_counter() - started

        act("open", lambda: page.goto(file.as_uri(), timeout=120_000))
        page.evaluate(_WATCH)
        act("sort", lambda: page.select_option("#filter", "largest"))
        act("first search", lambda: page.fill("#search", "no text says this"))
        act("next search", lambda: page.fill("#search", "nor this"))
        found["longest freeze, s"] = page.evaluate("longest") / 1000
    return [{"measure": name, "value": value} for name, value in found.items()]


def _enlarge(corpus: Corpus, out: Path, rows: int) -> int:
    build = corpus.builds[0]
    table, file = corpus.table(build), out.with_suffix(".parquet")
    ids = (pc.binary_join_element_wise(table["chain_id"], str(n), "-") for n in range(-(-rows // len(table))))
    count = write_parquet(
        file, table.schema, (table.set_column(0, pa.field("chain_id", pa.string()), new) for new in ids)
    )
    with updating(out) as update:
        update.put(build.model_copy(update={"rows": count}), file)
    return count


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--rows", type=int, default=100_000)
    rows = measure(**vars(parser.parse_args()))
    print_table("Report", list(rows[0]), (list(row.values()) for row in rows))


if __name__ == "__main__":
    main()
