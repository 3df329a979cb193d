"""Finds what each byte of a file is, as far as the file can be read."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import partial

from fbsgen.inspection import text
from fbsgen.inspection.faults import Faults
from fbsgen.inspection.ranges import Range, Role, Text, tile
from fbsgen.inspection.text import counted, type_name
from fbsgen.inspection.visits import LimitReached, Seen, Steps
from fbsgen.support import VerificationError
from fbsgen.support.descriptors import SINGLE, Field, StructType, TableType
from fbsgen.support.paths import Path, path_text
from fbsgen.support.pure import traversal
from fbsgen.support.pure.bounds import table_limit
from fbsgen.support.pure.traversal import Buffer, Layout, Part, Table, Vector
from fbsgen.support.wire.reading import follow, prefix_size_of, read_int32

_LISTED_STRUCTS = 8
_CHUNK = 2**16
# A very long path keeps this many steps at each end, so that depth costs linear time.
_PATH_ENDS = 50

# A field, its position and its path.
_Leaf = tuple[Field, int, Path]


def identifier_of(root: Table) -> bytes | None:
    """The file identifier after a root's offset, if those bytes look like one."""
    found = bytes(root.buffer.data[root.source + 4 : root.source + 8])
    is_text = all(32 <= byte < 127 for byte in found)
    return found if is_text or found == root.layout.table.identifier else None


def opaque_reason(part: traversal.Opaque) -> str:
    return f"member {part.tag} is not in the schema" if part.tag else "has no tag"


def unknown_reason(layout: Layout, slot: int) -> str:
    return "deprecated" if slot in layout.table.deprecated else "not in the schema"


def is_gap_padding(buf: memoryview, start: int, end: int, alignment: int) -> bool:
    # A struct's own padding may adjoin that of what follows it, which doubles the gap.
    return traversal.is_padding(buf, start, end, 2 * alignment)


def leaves(field: Field, pos: int, path: Path) -> Iterator[_Leaf]:
    """A field itself or, if it is a struct, each number and array within it."""
    if isinstance(field.element, StructType) and field.shape is SINGLE:
        yield from struct_leaves(field.element, pos, path)
    else:
        yield field, pos, path


def struct_leaves(struct: StructType, pos: int, path: Path) -> Iterator[_Leaf]:
    for field in struct.fields:
        yield from leaves(field, pos + field.offset, (*path, field.schema_name))


class Survey:
    """The `ranges` of a file and its `faults`, whose paths start below the root.

    It visits each part and claims its bytes. The claims may overlap, and leave gaps.
    """

    def __init__(
        self,
        table: TableType,
        buf: memoryview,
        size_prefixed: bool,
        max_tables: int | None,
        faults: Faults | None = None,
    ) -> None:
        """If the verifier has refused the file, `faults` finds out where."""
        self.table, self.buf, self._faults = table, buf, faults
        max_tables = table_limit(len(buf), max_tables)
        self._steps, self._seen = Steps(len(buf), max_tables), Seen()
        self._tables_left = max_tables
        self._claims: list[Range] = []
        self._layouts: set[Layout] = set()
        # By position: an unknown field that would lead there, if it were an offset.
        self._leads: dict[int, Path] = {}
        # The path and the position of the part being visited, and its buffer's end.
        self._place: tuple[Path, int] = (), 0
        self._end = len(buf)
        # The limit that stopped the survey, if one did. It is among the faults too.
        self.limit: VerificationError | None = None
        try:
            traversal.walk(self._header(size_prefixed), self._visit)
        except LimitReached as limit:
            problem = f"{limit}, so the rest was not read"
            self.limit = VerificationError(problem, *self._place, "max_tables")
        self.faults = faults.all() if faults else []
        self.faults += [self.limit] if self.limit else []
        gap = partial(self._gap, sorted(self._leads))
        self.ranges = list(tile(self._claims, len(buf), gap))

    def _gap(self, leads: list[int], start: int, end: int) -> Range:
        remark: Text = partial(_as_text, self.buf[start:end])
        index = bisect_left(leads, start)
        if index < len(leads) and leads[index] < end:
            remark = f"perhaps reached from {path_text(self._leads[leads[index]])}"
        elif is_gap_padding(self.buf, start, end, self.table.buffer_alignment):
            return Range(start, end, "padding", ("(padding)",))
        name = "(not read)" if self.limit else "(unreached)"
        return Range(start, end, "unreached", (name,), remark)

    def _header(self, size_prefixed: bool) -> list[Part]:
        """Claim the size prefix, and return the root."""
        data, prefix = self.buf, prefix_size_of(self.buf) if size_prefixed else 0
        if 0 < prefix <= len(data):
            size = int.from_bytes(data[:prefix], "little")
            self._claim(0, prefix, "header", (), f"size prefix: {size:,}")
            data = data[: prefix + size]
        return Buffer(data, self._steps.spend_on_layout).roots(self.table, (), prefix)

    def _visit(self, part: Part) -> Iterable[Part]:
        if len(part.path) > 2 * _PATH_ENDS:
            part.path = (*part.path[:_PATH_ENDS], "…", *part.path[1 - _PATH_ENDS :])
        self._place, self._end = (part.path, part.source), part.buffer.end
        if isinstance(part, traversal.Vacancy):
            self._claim(part.source, 4, "value", part.path, "NONE")
        elif isinstance(part, traversal.Opaque):
            if part.source:
                self._unknown(part, part.source, 4, part.path, opaque_reason(part))
        elif self._offset(part) and self._seen.is_new(part):
            return self._content(part)
        return ()

    def _offset(self, part: Part) -> bool:
        """Claim the offset that leads to a part, and return whether that is in reach."""
        role: Role = "offset"
        label = f"→ {part.start}"
        if part.field is None and isinstance(part, Table):
            role, label = "header", f"root {label}"
            if identifier := identifier_of(part):
                name = f"file identifier {text.quoted(identifier)}"
                self._claim(part.source + 4, 4, "header", part.path, name)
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
        elif isinstance(part, traversal.Struct) and not part.is_cut:
            self._values(struct_leaves(part.struct, part.start, part.path))
        elif isinstance(part, traversal.String) and part.start + 4 <= self._end:
            # If it has no zero at its end, its length is not to be trusted.
            is_cut = part.is_cut or self.buf[part.end - 1] != 0
            value, size = partial(text.quoted, part.text), part.end - part.start
            self._claim(part.start, size, "value", part.path, value, is_cut)
        return part.children()

    def _table(self, table: Table) -> None:
        self._tables_left -= 1
        if self._tables_left < 0:
            raise LimitReached("max_tables is reached")
        layout, pos, path = table.layout, table.start, table.path
        if pos + 4 > self._end:
            return
        at = pos - read_int32(self.buf, pos)[0]
        label = f"table {type_name(layout.table)}, vtable {at}"
        self._claim(pos, 4, "table", path, label)
        if layout not in self._layouts:
            self._layouts.add(layout)
            describe = partial(_describe_vtable, layout)
            self._claim(at, len(layout.vtable), "vtable", path, describe)
        for slot, name, field, offset, size in layout.entries:
            if field is None:
                reason = unknown_reason(layout, slot)
                self._unknown(table, pos + offset, size, (*path, name), reason)
            elif field.is_inline and pos + offset + size <= self._end:
                self._values(leaves(field, pos + offset, (*path, name)))

    def _unknown(self, part: Part, pos: int, size: int, path: Path, why: str) -> None:
        """Claim bytes of unknown meaning, and note where they lead as an offset."""
        self._claim(pos, size, "unknown", path, why)
        if size >= 4 and pos + 4 <= self._end:
            target = follow(self.buf, pos)
            if pos < target < self._end and (target - part.buffer.start) % 4 == 0:
                self._leads.setdefault(target, path)

    def _values(self, fields: Iterable[_Leaf]) -> None:
        for field, pos, path in fields:
            value = partial(text.field_text, field, self.buf, pos)
            self._claim(pos, field.size, "value", path, value)

    def _vector(self, vector: Vector) -> Iterable[Part]:
        field, elements, pos = vector.field, vector.elements, vector.start
        if elements.start > self._end:
            return ()
        label = text.vector_type(field, vector.length)
        if field.nested:
            size_text = counted(vector.length, "byte")
            label = f"nested {type_name(field.nested)}, {size_text}"
        elif isinstance(field.element, StructType):
            self._structs(vector)
        elif not vector.has_offsets:

            def value() -> str:
                return f"{label} {text.list_text(field, self.buf, elements)}"

            size = elements.stop - pos
            self._claim(pos, size, "value", vector.path, value, vector.is_cut)
            return ()
        self._claim(pos, elements.start - pos, "value", vector.path, label)
        if self._faults and vector.has_offsets:
            return _true_elements(vector, self._faults)
        return vector.children()

    def _structs(self, vector: Vector) -> None:
        field, elements, path = vector.field, vector.elements, vector.path
        listed = elements[: 0 if vector.is_cut else _LISTED_STRUCTS]
        for index, pos in enumerate(listed):
            value = partial(text.inline_text, field.element, self.buf, pos)
            self._claim(pos, elements.step, "value", (*path, index), value)
        if rest := elements[len(listed) :]:
            value = partial(text.list_text, field, self.buf, rest)
            path = text.subscripted(path, f"{len(listed)}:{len(elements)}")
            size = rest.stop - rest.start
            self._claim(rest.start, size, "value", path, value, vector.is_cut)

    def _claim(
        self, pos: int, size: int, role: Role, path: Path, text: Text, cut: bool = False
    ) -> None:
        self._steps.spend(1)
        if pos < (end := min(pos + size, self._end)):
            self._claims.append(Range(pos, end, role, path, text, cut))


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


def _as_text(data: memoryview) -> str:
    """Show bytes as a hex dump does, since a name in them often tells what they are."""
    chunks = (bytes(data[at : at + _CHUNK]) for at in range(0, len(data), _CHUNK))
    if all(chunk == bytes(len(chunk)) for chunk in chunks):
        return "zeros"
    return text.quoted(bytes(b if 32 <= b < 127 else ord(".") for b in data[:48]))
