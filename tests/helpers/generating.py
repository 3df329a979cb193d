"""Runs the generator, in another Python if FBSGEN_TOOL_PYTHON names one.

Generated code runs on Python 3.10, but the tool does not. This file is also the program
that the other Python runs. It stays up, as starting takes longer than most schemas do.
"""

import atexit
import functools
import os
import pickle
import subprocess
import sys
from pathlib import Path

import fbsgen


def generate(path, folder, include):
    """Generates a schema's package, and returns its IR."""
    if "FBSGEN_TOOL_PYTHON" not in os.environ:
        return _generate_here(path, folder, include)
    tool = _tool()
    # Paths go as text, since their pickles differ between Pythons.
    _send([str(each) for each in (path, folder, *include)], tool.stdin)
    return pickle.load(tool.stdout)


def _generate_here(path, folder, include):
    from fbsgen.frontend.compiler import compile_files

    fbsgen.generate([path], folder, include=include)
    return compile_files([path], include)


@functools.cache
def _tool():
    # Isolated mode keeps this folder's modules from hiding others of the same name.
    command = os.environ["FBSGEN_TOOL_PYTHON"], "-I", __file__
    tool = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    atexit.register(tool.communicate)
    return tool


def _send(value, pipe):
    pickle.dump(value, pipe, protocol=5)
    pipe.flush()


if __name__ == "__main__":
    while sys.stdin.buffer.peek(1):
        path, folder, *include = map(Path, pickle.load(sys.stdin.buffer))
        _send(_generate_here(path, folder, include), sys.stdout.buffer)
