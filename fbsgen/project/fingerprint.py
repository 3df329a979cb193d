"""Names a loaded schema by what it declares, the same in every process.

Stored pickles hold the name. So it takes nothing from where the files lie, from
their comments or from the generated text, and what goes into it must not change.
"""

import hashlib
import json
from collections.abc import Iterator

from fbsgen import ir
from fbsgen.codegen.python.package import Package


def schema_name(package: Package, entry: ir.File) -> str:
    """The entry's module and a digest of all types: `monster_0123456789abcdef`."""
    lines = sorted(
        json.dumps([package.places[item.file].module, item.full_name, *_facts(item)])
        for item in package.schema.types()
    )
    digest = hashlib.sha256("\n".join(lines).encode()).hexdigest()
    return f"{package.places[entry.path].module[-1]}_{digest[:16]}"


def _facts(item: ir.Enum | ir.Table | ir.Struct) -> Iterator[object]:
    if isinstance(item, ir.Enum):
        yield item.underlying.word, item.bit_flags
        for member in item.members:
            yield member.name, member.value, member.type and ir.describe(member.type)
        return
    yield item.size if isinstance(item, ir.Struct) else None
    for field in item.fields:
        type_ = ir.describe(field.element, field.shape, field.length)
        yield field.name, field.id, type_, field.default
        has_wide_offset = field.width is not ir.Width.NARROW
        yield field.deprecated, has_wide_offset, field.width is ir.Width.VECTOR64
