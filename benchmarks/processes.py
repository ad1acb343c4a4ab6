"""Timing a program in a process of its own, from start to exit."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]


class Run(NamedTuple):
    """`megabytes` is the peak of resident memory."""

    seconds: float
    megabytes: int
    output: str


def python(*arguments: object, **environment: str) -> Run:
    """Run Python where it can import the tests' trivial editor, `toy`.

    :raises SystemExit: If it fails.
    """
    paths = {"PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "tests" / "plugin")])}
    command = [sys.executable, *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started = time.perf_counter()
        process = subprocess.Popen(command, env=os.environ | paths | environment, stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{err.read()[-2000:]}")
        return Run(seconds, megabytes(usage.ru_maxrss), out.read())


def cfdata(*arguments: object, **environment: str) -> Run:
    """Run the command line."""
    return python("-m", "cfdata", *arguments, **environment)


def megabytes(maxrss: int) -> int:
    """`ru_maxrss`, whose unit depends on the system."""
    return maxrss // (10**6 if sys.platform == "darwin" else 10**3)
