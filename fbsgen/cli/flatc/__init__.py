"""The command `flatc`."""

from argparse import Namespace

from fbsgen.cli.flatc.flags import add_arguments, check_usage, plain_words

__all__ = ["SUMMARY", "add_arguments", "plain_words", "run"]

SUMMARY = "take flatc's command line, and write its files under its names"


def run(options: Namespace) -> int:
    from fbsgen.cli.flatc.running import run_jobs

    check_usage(options)
    run_jobs(options)
    return 0
