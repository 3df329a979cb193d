"""The command `lint`."""

from argparse import ArgumentParser, Namespace

from fbsgen.cli.common import arguments
from fbsgen.cli.common.findings import add_format, print_findings
from fbsgen.diagnostics import Diagnostic

SUMMARY = "report hazards in schemas"


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_paths(parser)
    add_format(parser)


def run(options: Namespace) -> int:
    return print_findings(_find, options)


def _find(options: Namespace) -> list[Diagnostic]:
    from fbsgen.cli.common.targets import chosen_config, chosen_targets
    from fbsgen.project.linting import lint_targets
    from fbsgen.project.sharing import check_extern_folders

    config, targets = chosen_config(options), chosen_targets(options)
    for target in targets:
        check_extern_folders(target)
    return lint_targets(targets, config.lint)
