"""The targets that a command line stands for."""

from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fbsgen.diagnostics import SchemaError
from fbsgen.frontend.paths import absolute, is_binary_schema
from fbsgen.project.config import Config, nearest_config, read_config
from fbsgen.project.modules import FRESH, Generator
from fbsgen.project.target import Target


def chosen_config(options: Namespace) -> Config:
    if options.config is None:
        return nearest_config(Path.cwd())
    return read_config(absolute(options.config))


def chosen_targets(
    options: Namespace,
    output: str | None = None,
    support: str | None = None,
    generator: Generator = FRESH,
) -> list[Target]:
    """Return one target for the PATHs if there are any, or else the config's targets."""
    return [
        target.sharing(options.extern, support).excluding(options.exclude, Path.cwd())
        for target in _targets(options, output, generator)
    ]


def _targets(
    options: Namespace, output: str | None, generator: Generator
) -> list[Target]:
    if options.paths:
        target = Target.of(options.paths, output or "generated", options.include)
        return [_with_needed_includes(target, options, generator)]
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


def _with_needed_includes(
    target: Target, options: Namespace, generator: Generator
) -> Target:
    """Add the config's `include` to a target of PATHs, if it cannot do without.

    Include folders also decide where modules are placed, so they are not always added.
    """
    # A faulty --config is an error even if it is not needed.
    configured = None if options.config is None else chosen_config(options).targets
    chosen = target.sharing(options.extern, None).excluding(options.exclude, Path.cwd())
    if configured is None:
        with suppress(SchemaError):
            configured = nearest_config(Path.cwd()).targets
    folders = [folder for other in configured or () for folder in other.include]
    if folders and _lacks_includes(chosen, generator):
        return replace(target, include=(*target.include, *folders))
    return target


def _lacks_includes(target: Target, generator: Generator) -> bool:
    loader = generator.loader(target.provider, target.search_path, target.folders)
    # Any other fault is reported when the target is compiled.
    with suppress(SchemaError):
        texts = (path for path in target.own_schemas() if not is_binary_schema(path))
        return any(loader.load(loader.parse(path)).incomplete for path in texts)
    return False
