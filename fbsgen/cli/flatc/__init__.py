"""The command `flatc`, which takes flatc's command line.

`flags.py` parses it, and `inputs.py` sorts its files into jobs. `running.py` checks
each job's schema, gathers the outputs, and hands them to `outputs.py` to be written.
"""

from argparse import Namespace

from fbsgen.cli.common.collector import collector_paused
from fbsgen.cli.flatc.flags import add_arguments, check_usage, plain_words

__all__ = ["SUMMARY", "add_arguments", "plain_words", "run"]

SUMMARY = "take flatc's command line, and write its files under its names"


def run(options: Namespace) -> int:
    from fbsgen.cli.flatc.running import run_jobs

    check_usage(options)
    with collector_paused():
        run_jobs(options)
    return 0
