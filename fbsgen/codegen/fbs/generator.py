"""One `.fbs` file for a schema and its includes, checked by reading it back."""

from collections.abc import Iterable, Sequence

from fbsgen import ir
from fbsgen.codegen.common.includes import files_of
from fbsgen.codegen.fbs.order import orders
from fbsgen.codegen.fbs.text import schema_text
from fbsgen.diagnostics import SchemaError, file_error
from fbsgen.frontend.compiler import compile_files
from fbsgen.frontend.paths import absolute
from fbsgen.frontend.provider import Unsaved


def readable_schema(schema: ir.Schema, entry: ir.File) -> str:
    files = files_of(schema, entry)
    services = [service for file in files for service in file.services]
    for types in orders([item for file in files for item in file.types]):
        declarations = [*types, *services]
        text = schema_text(entry, declarations)
        problem = _difference(text, declarations)
        if problem is None:
            return text
    message = f"this schema cannot be written as one .fbs file: {problem}"
    raise file_error(entry.span.source.name, message, "export it with --to bfbs")


def _difference(text: str, declarations: Sequence[ir.Declaration]) -> str | None:
    """Why the text does not mean these declarations, if it does not."""
    path = absolute("schema.fbs")
    try:
        schema = compile_files([path], provider=Unsaved({path: text.encode()}))
    except SchemaError as error:
        return error.diagnostics[0].message
    file = schema.files[path]
    for wanted, found in zip(declarations, file.types + file.services, strict=True):
        if list(_parts(wanted)) != list(_parts(found)):
            return f"a name in '{wanted.full_name}' would mean another type"
    return None


def _parts(item: ir.Declaration) -> Iterable[object]:
    """What depends on the spelling of names, and on their order."""
    if isinstance(item, ir.Compound):
        return ((f.id, _name(f.element), _name(f.nested_root)) for f in item.fields)
    if isinstance(item, ir.Enum):
        return ((m.value, _name(m.type)) for m in item.members if m.type)
    assert isinstance(item, ir.Service)
    return ((call.request.name, call.response.name) for call in item.calls)


def _name(type_: ir.Element | None) -> str | None:
    return None if type_ is None else ir.describe(type_)
