"""Finds what each byte of a file is, as far as the file can be read."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from fbsgen.inspection import text
from fbsgen.inspection.faults import Faults
from fbsgen.inspection.ranges import Range, Role, Survey
from fbsgen.inspection.text import counted, type_name
from fbsgen.inspection.visits import LimitReached, Seen, Steps
from fbsgen.support import VerificationError
from fbsgen.support.descriptors import Field, StructType, TableType
from fbsgen.support.paths import Path
from fbsgen.support.pure import traversal
from fbsgen.support.pure.traversal import Buffer, Layout, Layouts, Part, Table, Vector
from fbsgen.support.wire.reading import follow, prefix_size_of, read_int32

_LISTED_STRUCTS = 8
# A very long path keeps this many steps at each end, so that depth costs linear time.
_PATH_ENDS = 50


def survey(
    table: TableType,
    buf: memoryview,
    size_prefixed: bool,
    max_tables: int,
    faults: Faults | None = None,
) -> Survey:
    """Survey a file. If the verifier has refused it, `faults` finds out where."""
    found = Survey(buf, type_name(table), table.buffer_alignment)
    surveyor = _Surveyor(found, max_tables, faults)
    try:
        traversal.walk(surveyor.header(table, size_prefixed), surveyor.visit)
    except LimitReached as limit:
        problem = f"{limit}, so the rest was not read"
        found.limit = VerificationError(problem, *surveyor.place, "max_tables")
    found.faults = faults.all() if faults else []
    if found.limit:
        found.faults.append(found.limit)
    return found


def identifier_of(root: Table) -> bytes | None:
    """The file identifier after a root's offset, if those bytes look like one."""
    found = bytes(root.buffer.data[root.source + 4 : root.source + 8])
    is_text = all(32 <= byte < 127 for byte in found)
    return found if is_text or found == root.layout.table.identifier else None


def opaque_reason(part: traversal.Opaque) -> str:
    return f"member {part.tag} is not in the schema" if part.tag else "has no tag"


def unknown_reason(layout: Layout, slot: int) -> str:
    return "deprecated" if slot in layout.table.deprecated else "not in the schema"


class _Surveyor:
    """Claims the bytes of each part that it visits."""

    def __init__(self, found: Survey, max_tables: int, faults: Faults | None) -> None:
        self._found, self._buf, self._faults = found, found.buf, faults
        self._steps, self._seen = Steps(len(found.buf), max_tables), Seen()
        self._tables_left = max_tables
        self._layouts: set[Layout] = set()
        # The path and the position of the part being visited, and its buffer's end.
        self.place: tuple[Path, int] = (), 0
        self._end = len(found.buf)

    def header(self, table: TableType, size_prefixed: bool) -> list[Part]:
        """Claim the size prefix, and return the root."""
        data, prefix = self._buf, prefix_size_of(self._buf) if size_prefixed else 0
        if 0 < prefix <= len(data):
            size = int.from_bytes(data[:prefix], "little")
            self._claim(0, prefix, Role.HEADER, (), f"size prefix: {size:,}")
            data = data[: prefix + size]
        buffer = Buffer(data, Layouts(self._steps.spend_on_layout))
        return buffer.roots(table, (), prefix)

    def visit(self, part: Part) -> Iterable[Part]:
        if len(part.path) > 2 * _PATH_ENDS:
            part.path = (*part.path[:_PATH_ENDS], "…", *part.path[1 - _PATH_ENDS :])
        self.place, self._end = (part.path, part.source), part.buffer.end
        if isinstance(part, traversal.Vacancy):
            self._claim(part.source, 4, Role.VALUE, part.path, "NONE")
        elif isinstance(part, traversal.Opaque):
            if part.source:
                self._unknown(part, part.source, 4, part.path, opaque_reason(part))
        elif self._offset(part) and self._seen.is_new(part):
            return self._content(part)
        return ()

    def _offset(self, part: Part) -> bool:
        """Claim the offset that leads to a part, and return whether that is in reach."""
        role, label = Role.OFFSET, f"→ {part.start}"
        if part.field is None and isinstance(part, Table):
            role, label = Role.HEADER, f"root {label}"
            if identifier := identifier_of(part):
                name = f"file identifier {text.quoted(identifier)}"
                self._claim(part.source + 4, 4, Role.IDENTIFIER, part.path, name)
        self._claim(part.source, part.source_size, role, part.path, label)
        return not self._faults or self._faults.check_offset(part)

    def _content(self, part: Part) -> Iterable[Part]:
        """Claim a part's own bytes, and return the children to go on with."""
        if self._faults:
            self._faults.check(part)
        if isinstance(part, Table):
            self._table(part)
        elif isinstance(part, Vector):
            return self._vector(part)
        elif isinstance(part, traversal.Struct):
            if not part.is_cut:
                self._struct(part.struct, part.start, part.path)
        elif isinstance(part, traversal.String) and part.start + 4 <= self._end:
            # If it has no zero at its end, its length is not to be trusted.
            is_cut = part.is_cut or self._buf[part.end - 1] != 0
            value, size = partial(text.quoted, part.text), part.end - part.start
            self._claim(part.start, size, Role.VALUE, part.path, value, is_cut)
        return part.children()

    def _table(self, table: Table) -> None:
        self._tables_left -= 1
        if self._tables_left < 0:
            raise LimitReached("max_tables is reached")
        layout, pos, path = table.layout, table.start, table.path
        if pos + 4 > self._end:
            return
        at = pos - read_int32(self._buf, pos)[0]
        label = f"table {type_name(layout.table)}, vtable {at}"
        self._claim(pos, 4, Role.TABLE, path, label)
        if layout not in self._layouts:
            self._layouts.add(layout)
            describe = partial(_describe_vtable, layout)
            self._claim(at, len(layout.vtable), Role.VTABLE, path, describe)
        for slot, name, field, offset, size in layout.entries:
            if field is None:
                reason = unknown_reason(layout, slot)
                self._unknown(table, pos + offset, size, (*path, name), reason)
            elif field.is_inline and pos + offset + size <= self._end:
                self._inline(field, pos + offset, (*path, name))

    def _unknown(self, part: Part, pos: int, size: int, path: Path, why: str) -> None:
        """Claim bytes of unknown meaning, and note where they lead as an offset."""
        self._claim(pos, size, Role.UNKNOWN, path, why)
        if size >= 4 and pos + 4 <= self._end:
            target = follow(self._buf, pos)
            if pos < target < self._end and (target - part.buffer.start) % 4 == 0:
                self._found.leads.setdefault(target, path)

    def _inline(self, field: Field, pos: int, path: Path) -> None:
        if isinstance(field.element, StructType) and not field.length:
            self._struct(field.element, pos, path)
        else:
            value = partial(text.field_text, field, self._buf, pos)
            self._claim(pos, field.size, Role.VALUE, path, value)

    def _struct(self, struct: StructType, pos: int, path: Path) -> None:
        for field in struct.fields:
            self._inline(field, pos + field.offset, (*path, field.schema_name))

    def _vector(self, vector: Vector) -> Iterable[Part]:
        field, elements, pos = vector.field, vector.elements, vector.start
        if elements.start > self._end:
            return ()
        label = text.vector_type(field, vector.length)
        if field.nested:
            label = (
                f"nested {type_name(field.nested)}, {counted(vector.length, 'byte')}"
            )
        elif isinstance(field.element, StructType):
            self._structs(vector)
        elif not vector.has_offsets:

            def value() -> str:
                return f"{label} {text.list_text(field, self._buf, elements)}"

            size = elements.stop - pos
            self._claim(pos, size, Role.VALUE, vector.path, value, vector.is_cut)
            return ()
        self._claim(pos, elements.start - pos, Role.VALUE, vector.path, label)
        if self._faults and vector.has_offsets:
            return _true_elements(vector, self._faults)
        return vector.children()

    def _structs(self, vector: Vector) -> None:
        field, elements, path = vector.field, vector.elements, vector.path
        listed = elements[: 0 if vector.is_cut else _LISTED_STRUCTS]
        for index, pos in enumerate(listed):
            value = partial(text.inline_text, field.element, self._buf, pos)
            self._claim(pos, elements.step, Role.VALUE, (*path, index), value)
        if rest := elements[len(listed) :]:
            value = partial(text.list_text, field, self._buf, rest)
            which = f"{len(listed)}:{len(elements)}"
            self._found.claims.append(
                Range(
                    rest.start, rest.stop, Role.VALUE, path, value, vector.is_cut, which
                )
            )

    def _claim(
        self,
        pos: int,
        size: int,
        role: Role,
        path: Path,
        value: str | Callable[[], str],
        is_cut: bool = False,
    ) -> None:
        self._steps.spend(1)
        if pos < (end := min(pos + size, self._end)):
            self._found.claims.append(Range(pos, end, role, path, value, is_cut))


def _true_elements(vector: Vector, faults: Faults) -> Iterator[Part]:
    """The children of a vector whose length may be damaged.

    A length that is too large runs on into the parts that the true elements lead to.
    So once there is a sign of damage, the vector ends at the nearest of those.
    """
    nearest, earlier_faults = vector.buffer.end, faults.count
    for child in vector.children():
        if child.source >= nearest and (vector.is_cut or faults.count > earlier_faults):
            return
        if (target := follow(vector.buffer.data, child.source)) > child.source:
            nearest = min(nearest, target)
        yield child


def _describe_vtable(layout: Layout) -> str:
    ordered = sorted(layout.entries, key=lambda entry: entry.offset)
    entries = text.joined(f"{entry.name} +{entry.offset}" for entry in ordered)
    return f"vtable of {type_name(layout.table)}: {entries or 'no fields'}"
