"""Lays out what `inspect` prints: the byte ranges, or the sizes of the fields."""

from collections import Counter, deque
from collections.abc import Iterator

from fbsgen.inspection.ranges import Role
from fbsgen.inspection.survey import Survey
from fbsgen.inspection.text import Colour, Paint, counted, type_name, without_indices
from fbsgen.support import VerificationError
from fbsgen.support.paths import path_text

_HEX_BYTES = 8
_HEX_WIDTH = 3 * _HEX_BYTES
_MAX_PATH_WIDTH = 56
_BAR_WIDTH = 24
_EIGHTHS = " ▏▎▍▌▋▊▉"
_COLOURS: dict[Role, Colour] = {
    "header": "magenta",
    "vtable": "dim",
    "table": "bold",
    "offset": "cyan",
    "value": "green",
    "unknown": "yellow",
    "padding": "dim",
    "unreached": "yellow",
}
_MAX_FAULTS_WITH_SIZES = 20


def range_lines(survey: Survey, paint: Paint) -> Iterator[str]:
    """A line for each range, and under it one for each fault in it."""
    digits = max(len(str(len(survey.buf))), len("start"))
    root = f"({type_name(survey.table)})"
    names = [path_text(piece.path) or root for piece in survey.ranges]
    width = min(max(map(len, names), default=0), _MAX_PATH_WIDTH)
    heading = f"{'start':>{digits}} {'size':>{digits}}  {'bytes':{_HEX_WIDTH}}"
    yield paint(f"{heading}  {'field':{width}}  value", "bold")
    faults = deque(sorted(survey.faults, key=_offset))
    for piece, name in zip(survey.ranges, names, strict=True):
        data = survey.buf[piece.start : piece.end]
        shown = data[:_HEX_BYTES].hex(" ") + "…" * (len(data) > _HEX_BYTES)
        is_faulty = bool(faults) and _offset(faults[0]) < piece.end
        shown = paint(f"{shown:{_HEX_WIDTH}}", "alarm" if is_faulty else "dim")
        colour, fill = _COLOURS[piece.role], " " * (width - len(name))
        label = name if piece.role in ("offset", "value") else paint(name, colour)
        value = piece.text if isinstance(piece.text, str) else piece.text()
        place = f"{piece.start:{digits}} {len(data):{digits}}"
        yield f"{place}  {shown}  {label}{fill}  {paint(value, colour)}".rstrip()
        while faults and _offset(faults[0]) < piece.end:
            yield _fault_line(survey, faults.popleft(), paint)
    yield from (_fault_line(survey, fault, paint) for fault in faults)
    yield ""
    yield _summary(survey)


def size_lines(survey: Survey, paint: Paint) -> Iterator[str]:
    """A line for each path, with the elements of a vector taken together."""
    sizes: Counter[str] = Counter()
    root = f"({type_name(survey.table)})"
    for piece in survey.ranges:
        is_vtable = piece.role == "vtable"
        name = "(vtables)" if is_vtable else without_indices(piece.path) or root
        # Elements, such as `kids[]` and `kids[8:20]`, count towards their vector.
        owner = name.rpartition("[")[0] if name.endswith("]") else name
        sizes[owner] += piece.end - piece.start
    total, largest = len(survey.buf), max(sizes.values(), default=0)
    digits = max(len(f"{largest:,}"), len("bytes"))
    heading = f"{'bytes':>{digits}}   share  {'':{_BAR_WIDTH}}  field"
    yield paint(heading, "bold")
    for name, size in sizes.most_common():
        bar = paint(_bar(size / largest), "cyan")
        yield f"{size:{digits},}  {size / total:6.1%}  {bar}  {name}"
    yield ""
    for fault in sorted(survey.faults, key=_offset)[:_MAX_FAULTS_WITH_SIZES]:
        yield _fault_line(survey, fault, paint)
    yield _summary(survey)


def _bar(fraction: float) -> str:
    whole, part = divmod(round(fraction * _BAR_WIDTH * 8), 8)
    return ("█" * whole + _EIGHTHS[part].strip()).ljust(_BAR_WIDTH)


def _offset(fault: VerificationError) -> int:
    return fault.offset or 0


def _fault_line(survey: Survey, fault: VerificationError, paint: Paint) -> str:
    place = f"byte {_offset(fault)}, {fault.path or type_name(survey.table)}"
    return paint(f"!! {place}: {fault.problem}", "alarm")


def _summary(survey: Survey) -> str:
    sizes: Counter[Role] = Counter()
    for piece in survey.ranges:
        sizes[piece.role] += piece.end - piece.start
    labels: dict[Role, str] = {
        "vtable": "in vtables",
        "padding": "of padding",
        "unknown": "in unknown fields",
        "unreached": "not read" if survey.limit else "unreached",
    }
    parts = [counted(len(survey.buf), "byte")]
    parts += (f"{sizes[role]:,} {text}" for role, text in labels.items() if sizes[role])
    faults = f"; {counted(len(survey.faults), 'fault')}" if survey.faults else ""
    return ", ".join(parts) + faults
