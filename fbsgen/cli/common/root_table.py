"""Chooses the table that a command takes as the root of its buffers."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from fbsgen import ir
from fbsgen.diagnostics import did_you_mean, file_error

if TYPE_CHECKING:
    from fbsgen.project.loading import Loaded


def load_root(options: Namespace) -> tuple[Loaded, ir.TableRef]:
    """Load the command's schema, and find its `--root-type` or its `root_type`."""
    # These imports are slow, and flatc mode needs only the other functions here.
    from fbsgen.cli.common.includes import include_dirs
    from fbsgen.project.loading import load_schema

    loaded = load_schema(options.schema, include_dirs(options.schema, options.include))
    file = loaded.entry.span.source.name
    if options.root_type:
        return loaded, named_table(loaded.package.schema, file, options.root_type)
    return loaded, declared_root(loaded.entry, file)


def declared_root(entry: ir.File, file: str) -> ir.TableRef:
    """The schema's `root_type`. An error calls the schema `file`."""
    if entry.root_type is None:
        hint = "name a table with --root-type"
        raise file_error(file, "the schema has no root_type", hint)
    return entry.root_type


def named_table(
    schema: ir.Schema, file: str, name: str, namespace: str = ""
) -> ir.TableRef:
    """The table of that full name, or else the one in `namespace`, or in any other."""
    tables = {t.full_name: t for t in schema.types() if isinstance(t, ir.Table)}
    found = [known for known in (name, ir.qualify(namespace, name)) if known in tables]
    found = found[:1] or [known for known in tables if known.endswith(f".{name}")]
    if len(found) == 1:
        return ir.TableRef(tables[found[0]].file, found[0])
    if found:
        hint = f"write one of: {', '.join(found)}"
        raise file_error(file, f"several tables are called '{name}'", hint)
    short_names = (table.name for table in tables.values())
    suggestion = did_you_mean(name, short_names) or did_you_mean(name, tables)
    raise file_error(file, f"the schema has no table '{name}'", suggestion)
