"""Compiles one binary schema. It has no includes, so it is one file of the IR."""

from pathlib import Path

from fbsgen import ir
from fbsgen.diagnostics import file_error
from fbsgen.frontend import syntax
from fbsgen.frontend.binary.layout import check_layout
from fbsgen.frontend.binary.texts import Texts
from fbsgen.frontend.binary.translation import Translation
from fbsgen.frontend.context import Context
from fbsgen.frontend.limits import MAX_BINARY_FILE_BYTES
from fbsgen.frontend.loader import Parsed, Unit
from fbsgen.frontend.provider import check_size
from fbsgen.frontend.resolve import build_files
from fbsgen.frontend.scope import Scope
from fbsgen.reflection import reflection
from fbsgen.support import VerificationError, file_identifier

_KNOWN_FEATURES = sum(feature.value for feature in reflection.Features)


def compile_binary(data: bytes, path: Path, name: str) -> ir.File:
    """`path` is where the IR places the types, and `name` what messages call it."""
    stored = _verified(data, name)
    texts = Texts(name, len(data))
    symbols, settings = Translation(stored, path, texts).run()
    tree = syntax.File(texts.whole_file.source, tuple(settings))
    symbols.files.append(Parsed(path, tree, []))
    unit = Unit(path, includes={path: []})
    [file] = build_files(Context(symbols, Scope(), unit.report), unit)
    unit.report.raise_if_any()
    check_layout(stored, file)
    return file


def _verified(data: bytes, name: str) -> reflection.Schema:
    check_size(name, data, MAX_BINARY_FILE_BYTES)
    identifier = file_identifier(reflection.Schema)
    if identifier not in (data[4:8], data[8:12]):
        raise file_error(
            name,
            "this is not a binary schema: it lacks the file identifier 'BFBS'",
            "a schema's text is read from a file whose name does not end in .bfbs",
        )
    try:
        # UTF-8 is not checked here, as a doc comment may hold any bytes.
        stored = reflection.Schema.verify(
            data, size_prefixed=data[4:8] != identifier, check_utf8=False
        )
    except VerificationError as error:
        raise file_error(name, f"the binary schema is damaged: {error}") from None
    if unknown := int(stored.features) & ~_KNOWN_FEATURES:
        message = f"the schema uses features that fbsgen does not know ({unknown:#x})"
        raise file_error(name, message)
    return stored
