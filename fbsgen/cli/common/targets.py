"""The targets that a command line stands for."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from fbsgen.frontend.paths import absolute
from fbsgen.project.config import Config, nearest_config, read_config
from fbsgen.project.target import Target


def chosen_config(options: Namespace) -> Config:
    if options.config is None:
        return nearest_config(Path.cwd())
    return read_config(absolute(options.config))


def chosen_targets(
    options: Namespace, output: str | None = None, support: str | None = None
) -> list[Target]:
    """Return one target for the PATHs if there are any, or else the config's targets."""
    return [
        target.sharing(options.extern, support).excluding(options.exclude, Path.cwd())
        for target in _targets(options, output)
    ]


def _targets(options: Namespace, output: str | None) -> list[Target]:
    if options.paths:
        if options.config is not None:
            # The config's targets go unused, but a faulty --config is still an error.
            chosen_config(options)
        return [Target.of(options.paths, output or "generated", options.include)]
    targets = chosen_config(options).targets
    if not targets:
        config = options.config or "the nearest pyproject.toml"
        options.usage_error(f"give a PATH, or add [tool.fbsgen] to {config}")
    if output and len(targets) > 1:
        options.usage_error("-o cannot serve the several targets in pyproject.toml")
    return [
        replace(
            target,
            output=absolute(output) if output else target.output,
            include=(*target.include, *options.include),
        )
        for target in targets
    ]
