"""Lays out what `inspect` prints: the byte ranges, or the sizes of the fields."""

from collections import Counter, deque
from collections.abc import Iterator

from fbsgen.inspection.ranges import Range, Role, Survey, tile
from fbsgen.inspection.style import Colour, Style
from fbsgen.inspection.text import counted, without_indices
from fbsgen.support import VerificationError
from fbsgen.support.paths import path_text

_HEX_BYTES = 8
_HEX_WIDTH = 3 * _HEX_BYTES
_MAX_PATH_WIDTH = 56
_BAR_WIDTH = 24
_EIGHTHS = " ▏▎▍▌▋▊▉"
_COLOURS = {
    Role.HEADER: Colour.MAGENTA,
    Role.IDENTIFIER: Colour.MAGENTA,
    Role.VTABLE: Colour.DIM,
    Role.TABLE: Colour.BOLD,
    Role.OFFSET: Colour.CYAN,
    Role.VALUE: Colour.GREEN,
    Role.UNKNOWN: Colour.YELLOW,
    Role.PADDING: Colour.DIM,
    Role.UNREACHED: Colour.YELLOW,
}
_MAX_FAULTS_WITH_SIZES = 20


def range_lines(survey: Survey, style: Style) -> Iterator[str]:
    """A line for each range, and under it one for each fault in it."""
    ranges = list(tile(survey))
    digits = max(len(str(len(survey.buf))), len("start"))
    names = [_name(survey, piece) for piece in ranges]
    width = min(max(map(len, names), default=0), _MAX_PATH_WIDTH)
    heading = f"{'start':>{digits}} {'size':>{digits}}  {'bytes':{_HEX_WIDTH}}"
    yield style.paint(f"{heading}  {'field':{width}}  value", Colour.BOLD)
    faults = deque(sorted(survey.faults, key=_offset))
    for piece, name in zip(ranges, names, strict=True):
        data = survey.buf[piece.start : piece.end]
        shown = data[:_HEX_BYTES].hex(" ") + "…" * (len(data) > _HEX_BYTES)
        is_faulty = bool(faults) and _offset(faults[0]) < piece.end
        shown_colour = Colour.ALARM if is_faulty else Colour.DIM
        colour = _COLOURS[piece.role]
        value = piece.text if isinstance(piece.text, str) else piece.text()
        is_field = piece.role in (Role.OFFSET, Role.VALUE)
        columns = (
            f"{piece.start:{digits}} {len(data):{digits}}",
            style.paint(f"{shown:{_HEX_WIDTH}}", shown_colour),
            style.paint(name, Colour.NONE if is_field else colour)
            + " " * (width - len(name)),
            style.paint(value, colour),
        )
        yield "  ".join(columns).rstrip()
        while faults and _offset(faults[0]) < piece.end:
            yield _fault_line(survey, faults.popleft(), style)
    yield from (_fault_line(survey, fault, style) for fault in faults)
    yield ""
    yield _summary(survey, ranges)


def size_lines(survey: Survey, style: Style) -> Iterator[str]:
    """A line for each path, with the elements of a vector taken together."""
    ranges = list(tile(survey))
    sizes: Counter[str] = Counter()
    for piece in ranges:
        if piece.role is Role.VTABLE:
            name = "(vtables)"
        else:
            name = without_indices(piece.path) or _name(survey, piece)
        sizes[name.removesuffix("[]")] += piece.end - piece.start
    total, largest = len(survey.buf), max(sizes.values(), default=0)
    digits = max(len(f"{largest:,}"), len("bytes"))
    heading = f"{'bytes':>{digits}}   share  {'':{_BAR_WIDTH}}  field"
    yield style.paint(heading, Colour.BOLD)
    for name, size in sizes.most_common():
        bar = style.paint(_bar(size / largest), Colour.CYAN)
        yield f"{size:{digits},}  {size / total:6.1%}  {bar}  {name}"
    yield ""
    for fault in sorted(survey.faults, key=_offset)[:_MAX_FAULTS_WITH_SIZES]:
        yield _fault_line(survey, fault, style)
    yield _summary(survey, ranges)


def _bar(fraction: float) -> str:
    whole, part = divmod(round(fraction * _BAR_WIDTH * 8), 8)
    return ("█" * whole + _EIGHTHS[part].strip()).ljust(_BAR_WIDTH)


def _name(survey: Survey, piece: Range) -> str:
    if piece.role is Role.PADDING:
        return "(padding)"
    if piece.role is Role.UNREACHED:
        return "(not read)" if survey.limit else "(unreached)"
    name = path_text(piece.path) or f"({survey.root_name})"
    return f"{name}[{piece.subscript}]" if piece.subscript else name


def _offset(fault: VerificationError) -> int:
    return fault.offset or 0


def _fault_line(survey: Survey, fault: VerificationError, style: Style) -> str:
    place = f"byte {_offset(fault)}, {fault.path or survey.root_name}"
    return style.paint(f"!! {place}: {fault.problem}", Colour.ALARM)


def _summary(survey: Survey, ranges: list[Range]) -> str:
    sizes: Counter[Role] = Counter()
    for piece in ranges:
        sizes[piece.role] += piece.end - piece.start
    labels = {
        Role.VTABLE: "in vtables",
        Role.PADDING: "of padding",
        Role.UNKNOWN: "in unknown fields",
        Role.UNREACHED: "not read" if survey.limit else "unreached",
    }
    parts = [counted(len(survey.buf), "byte")]
    parts += (f"{sizes[role]:,} {text}" for role, text in labels.items() if sizes[role])
    faults = f"; {counted(len(survey.faults), 'fault')}" if survey.faults else ""
    return ", ".join(parts) + faults
