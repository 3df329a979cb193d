"""The command line: `commands/` has one module for each command, listed in `main.py`.

A command imports the compiler only when it runs, so that `--help` is instant.
"""

# Installed scripts import these names.
from fbsgen.cli.main import flatc_main, main

__all__ = ["flatc_main", "main"]
