"""The program that `benchmarks.interfaces` runs to time calls from Python. It prints the seconds of each.

python -m benchmarks.calls '[["write_report", ["corpus"], {"out": "report.html"}]]'
"""

import json
import sys
import time
from typing import Any

import cfdata


def evaluate_module(name: str, folder: str, **options: Any) -> None:
    """Load a metric and compute it on a corpus's first build."""
    import evaluate

    from cfdata.scoring.install import module_path

    corpus = cfdata.Corpus.open(folder)
    build, column = corpus.builds[0], "predicted_label" if name == "flip-rate" else "text"
    options |= {"labels": build.labels} if name == "flip-rate" else {}
    chains = [[row[column] for row in chain] for chain in corpus.chains(build)]
    evaluate.load(str(module_path(name))).compute(predictions=chains, **options)


if __name__ == "__main__":
    for name, arguments, options in json.loads(sys.argv[1]):
        started = time.perf_counter()
        (evaluate_module if name == "evaluate" else getattr(cfdata, name))(*arguments, **options)
        print(time.perf_counter() - started)
