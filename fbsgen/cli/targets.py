"""The targets that a command line stands for."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from fbsgen.frontend.paths import absolute
from fbsgen.project.config import nearest_config
from fbsgen.project.target import Target, absolute_paths


def chosen_targets(
    options: Namespace, output: str | None = None, support: str | None = None
) -> list[Target]:
    """The PATHs if there are any, and otherwise the config's."""
    return [t.sharing(options.extern, support) for t in _targets(options, output)]


def _targets(options: Namespace, output: str | None) -> list[Target]:
    if options.paths:
        return [Target.of(options.paths, output or "generated", options.include)]
    targets = nearest_config(Path.cwd()).targets
    if not targets:
        options.usage_error(
            "give a PATH, or add [tool.fbsgen] to the nearest pyproject.toml"
        )
    if output and len(targets) > 1:
        options.usage_error("-o cannot serve the several targets in pyproject.toml")
    return [
        replace(
            target,
            output=absolute(output) if output else target.output,
            include=target.include + absolute_paths(options.include),
        )
        for target in targets
    ]
