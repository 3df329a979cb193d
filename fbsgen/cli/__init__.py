"""The command line: one module for each command, listed in `main.py`.

A command imports the compiler only when it runs, so that `--help` is instant.
"""

# Installed `fbsgen` scripts import this name.
from fbsgen.cli.main import main

__all__ = ["main"]
