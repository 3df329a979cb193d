"""What fields with 64-bit offsets change in a generated module."""

from collections import defaultdict

from fbsgen import ir
from fbsgen.codegen.common.includes import reachable


def options(field: ir.Field, runtime: str) -> list[str]:
    """The keyword argument that gives a field's description its width, if it needs one."""
    return [] if is_narrow(field) else [f"width={runtime}.{field.width.name}"]


def is_narrow(field: ir.Field) -> bool:
    """The readers' short cuts for strings and numbers follow only 32-bit offsets."""
    return field.width is ir.Width.NARROW


def string_read(field: ir.Field) -> str:
    return "string" if is_narrow(field) else "string64"


def long_prefixed_tables(schema: ir.Schema) -> set[ir.TableRef]:
    """The tables whose size prefix has 8 bytes, as it has in flatc's C++ code.

    flatc decides that by file: one 64-bit field in a file, or in anything that it
    includes, gives the long prefix to all of its tables and to its root type.
    """
    includers = defaultdict(list)
    for file in schema.files.values():
        for path in file.includes:
            includers[path].append(file.path)
    tables = [item for item in schema.types() if isinstance(item, ir.Table)]
    wide = (t.file for t in tables if not all(map(is_narrow, t.fields)))
    long_files = reachable(wide, includers.__getitem__)
    roots = {root for path in long_files if (root := schema.files[path].root_type)}
    own = (table for table in tables if table.file in long_files)
    return roots | {ir.TableRef(table.file, table.full_name) for table in own}
