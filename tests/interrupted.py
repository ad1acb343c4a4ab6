"""The command line, with a signal sent to itself in the n-th call of a function.

python interrupted.py SIGKILL cfdata.chain:Chain._edit 2 build ...
"""

import itertools
import os
import pkgutil
import signal
import sys

from cfdata.cli import main

name, target, call, *arguments = sys.argv[1:]
owner, _, attribute = target.rpartition(".")
holder, calls = pkgutil.resolve_name(owner), itertools.count(1)
original = getattr(holder, attribute)


def interrupting(*given, **named):
    if next(calls) == int(call):
        os.kill(os.getpid(), getattr(signal, name))
    return original(*given, **named)


signal.signal(signal.SIGINT, signal.default_int_handler)
setattr(holder, attribute, interrupting)
main(arguments)
