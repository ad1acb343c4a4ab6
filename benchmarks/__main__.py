"""All speed benchmarks in one run, after a line on the machine. It takes about two hours on two cores.

    python -m benchmarks [PART...]

Each part is a module that can be run alone, with flags for its sizes.
"""

import argparse
import os
import platform
import subprocess
import sys
from collections.abc import Callable

from benchmarks.editor_runs import DATA
from benchmarks.processes import ROOT, cfdata


def machine() -> str:
    """The processor's features that decide the speed of a model."""
    import torch

    from cfdata.models.runtime import Runtime

    runtime = Runtime()
    return (
        f"{platform.machine()}, {os.cpu_count()} cores, {torch.backends.cpu.get_cpu_capability()}; "
        f"{runtime.device}, {runtime.dtype}{', int8 for search' * runtime.int8}; torch {torch.__version__}"
    )


def _trained(kind: str, *flags: object) -> str:
    return cfdata("train", kind, "imdb", "--data", DATA / "imdb", *flags).output.strip()


def _textattack_python() -> str:
    subprocess.run(["make", "--silent", ".venv-textattack/ready"], check=True, cwd=ROOT)
    return str(ROOT / ".venv-textattack" / "bin" / "python")


_PARTS: dict[str, Callable[[], list[str]]] = {
    "mice_peer": lambda: ["--model", _trained("mice")],
    "textattack_peer": list,
    "polyjuice_peer": lambda: ["--model", _trained("polyjuice", "--train-data", DATA / "imdb-pairs" / "train.jsonl")],
    "metrics": list,
    "interfaces": list,
    "overhead": list,
}


def main() -> None:
    """Run each part in a process of its own."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(_PARTS), metavar="PART", help=", ".join(_PARTS))
    parts = parser.parse_args().parts
    print(machine(), flush=True)
    for part in parts:
        python = _textattack_python() if part == "textattack_peer" else sys.executable
        subprocess.run([python, "-m", f"benchmarks.{part}", *_PARTS[part]()], check=True, cwd=ROOT)


if __name__ == "__main__":
    main()
