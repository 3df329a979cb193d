"""Finds a buffer's root table, and verifies the buffer."""

import mmap
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from fbsgen import ir
from fbsgen.cli.common.input_files import input_name, read_input
from fbsgen.cli.common.notes import Notes
from fbsgen.diagnostics import did_you_mean, file_error
from fbsgen.project.loading import Loaded, load_schema
from fbsgen.support import VerificationError


def load_root(options: Namespace) -> tuple[Loaded, ir.TableRef]:
    loaded = load_schema(options.schema, options.include)
    entry = loaded.entry
    if options.root_type:
        return loaded, _named_table(loaded, options.root_type)
    if entry.root_type is None:
        hint = "name a table with --root-type"
        raise file_error(entry.span.source.name, "the schema has no root_type", hint)
    return loaded, entry.root_type


def _named_table(loaded: Loaded, name: str) -> ir.TableRef:
    tables = [t for t in loaded.package.schema.types() if isinstance(t, ir.Table)]
    found = [t for t in tables if t.full_name == name]
    found = found or [t for t in tables if t.full_name.endswith(f".{name}")]
    if len(found) == 1:
        return ir.TableRef(found[0].file, found[0].full_name)
    schema = loaded.entry.span.source.name
    if found:
        hint = f"write one of: {', '.join(table.full_name for table in found)}"
        raise file_error(schema, f"several tables are called '{name}'", hint)
    suggestion = did_you_mean(name, (table.name for table in tables))
    raise file_error(schema, f"the schema has no table '{name}'", suggestion)


def verifier_options(options: Namespace) -> dict[str, Any]:
    return {
        "size_prefixed": options.size_prefixed,
        "check_identifier": not options.ignore_identifier,
        "check_alignment": not options.ignore_alignment,
        "check_utf8": not options.allow_non_utf8,
        "max_depth": options.max_depth,
        "max_tables": options.max_tables,
    }


def verified_reader(options: Namespace, notes: Notes) -> Any:
    loaded, table = load_root(options)
    data = read_input(options.buffer)
    reader = verify_input(loaded, table, options.buffer, data, options)
    notes.add(reader)
    notes.add_rest(reader, data)
    return reader


def verify_input(
    loaded: Loaded,
    table: ir.TableRef,
    path: str,
    data: bytes | mmap.mmap,
    options: Namespace,
) -> Any:
    """The reader of a file's bytes, or an error that names the flag to try."""
    verify = partial(loaded.reader(table).verify, data, **verifier_options(options))
    try:
        # Taken for an offset, a prefix leads to the last bytes: an empty table, if
        # they happen to be zero. So it has to be told from a real root.
        may_be_prefixed = not options.size_prefixed and _has_exact_prefix(data)
        if may_be_prefixed and _passes(verify, size_prefixed=True):
            raise VerificationError("the buffer starts with its own size", offset=0)
        return verify()
    except VerificationError as error:
        message, problem = str(error), error.problem
    hints = _hints(problem, verify, loaded, table, data, options)
    raise file_error(input_name(path), message, next(hints, None))


def _has_exact_prefix(data: bytes | mmap.mmap) -> bool:
    sizes = (int.from_bytes(data[:width], "little") + width for width in (4, 8))
    return len(data) in sizes


def _passes(verify: Callable[..., Any], **changes: bool) -> bool:
    try:
        verify(**changes)
    except VerificationError:
        return False
    return True


def _hints(
    problem: str,
    verify: Callable[..., Any],
    loaded: Loaded,
    table: ir.TableRef,
    data: bytes | mmap.mmap,
    options: Namespace,
) -> Iterator[str]:
    """The flags with which a refused buffer might pass."""
    for limit in ("max_depth", "max_tables"):
        if limit in problem:
            yield f"if the buffer is honest, raise --{limit.replace('_', '-')}"
    if "not UTF-8" in problem:
        yield "if the text is in another encoding, add --allow-non-utf8"
    prefixed = options.size_prefixed
    if _passes(verify, size_prefixed=not prefixed):
        if prefixed:
            yield "the buffer has no size prefix: drop --size-prefixed"
        yield "the buffer has a size prefix: add --size-prefixed"
    if "file identifier" in problem:
        for other, identifier in loaded.package.identifiers.items():
            reader = loaded.reader(other)
            if identifier and reader.has_identifier(data, size_prefixed=prefixed):
                flag = f"--root-type {other.name}"
                yield f"that is the identifier of another table: add {flag}"
        yield "choose another table with --root-type, or add --ignore-identifier"
    if _passes(verify, check_alignment=False):
        yield "only the alignment is wrong: add --ignore-alignment"
