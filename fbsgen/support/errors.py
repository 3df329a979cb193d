"""The errors that reading raises. Those for writing a value are in `bad_values`.

An error in a buffer or in JSON is data: a code, a path and an offset. Code that must
know the cause or the place asks for those, and never looks into the message.
"""

from typing import Literal, TypeAlias, TypeVar

from .paths import Path, Step, path_text

# The cause of an error. A check that the caller can relax has a code of its own.
# These are strings, not an enum, so that a pickled error names no other class.
Code: TypeAlias = Literal[
    "damaged",
    "identifier",
    "prefix",
    "alignment",
    "utf8",
    "max_depth",
    "max_tables",
    "max_size",
    "syntax",
    "mismatch",
    "loss",
]
E = TypeVar("E", bound="InputError")

_KEEP_OR_DROP = (
    "To keep it, generate from the newer schema, or forward the buffer with"
    " fbs_support.raw_bytes(reader). To drop it, pass ignore_unknown=True to"
    " from_bytes or unpack."
)


class InputError(ValueError):
    """A `problem` with the value that `steps` lead to. `path` spells those steps."""

    # An older pickle has no offset, and libraries such as Dask unpickle an error
    # without calling `__init__`.
    offset: int | None = None

    def __init__(
        self, code: Code, problem: str, path: Path | str, offset: int | None
    ) -> None:
        self.code, self.problem, self.offset = code, problem, offset
        # Pickles, and users who make an error themselves, give the path as text.
        self.steps = (path,) if isinstance(path, str) and path else tuple(path)
        self.path = path_text(self.steps)
        self._update_args()

    def within(self: E, *steps: Step) -> E:  # noqa: PYI019 (`Self` needs Python 3.11)
        """Put these steps at the front of the path, as the error travels outward."""
        # Only the new steps are spelled, as a deep error passes here at every level.
        needs_dot = steps and self.steps and isinstance(self.steps[0], str)
        self.path = path_text(steps) + ("." if needs_dot else "") + self.path
        self.steps = steps + self.steps
        self._update_args()
        return self

    def _update_args(self) -> None:
        """Bring `args`, which `repr` and `pickle` use, up to date."""
        raise NotImplementedError

    @property
    def summary(self) -> str:
        """The path and the problem, for a report that shows the position itself."""
        return f"{self.path}: {self.problem}" if self.path else self.problem


class VerificationError(InputError):
    """The bytes are not a valid buffer.

    `path` names the field at fault, and `offset` is the position of the byte.
    """

    def __init__(
        self,
        problem: str,
        path: Path | str = (),
        offset: int | None = None,
        code: Code = "damaged",
    ) -> None:
        super().__init__(code, problem, path, offset)

    def _update_args(self) -> None:
        self.args = self.problem, self.path

    def __str__(self) -> str:
        place = "" if self.offset is None else f" (at byte {self.offset})"
        return self.summary + place

    def at(self, offset: int) -> "VerificationError":
        """Blame this byte, unless a more exact one is known already."""
        if self.offset is None:
            self.offset = offset
        return self

    def relocated(self, start: int, remark: str = "") -> "VerificationError":
        """A copy for a buffer that lies at `start` in larger data, with no traceback."""
        offset = None if self.offset is None else start + self.offset
        return VerificationError(self.problem + remark, self.steps, offset, self.code)


class JsonError(InputError):
    """JSON text does not parse, or does not fit the schema at `path`.

    `line` and `column` are 0 for a dict, which has no text.
    """

    # If the problem is that the compound at `path` lacks a required field, its name.
    _missing_field: str | None = None

    def __init__(
        self,
        problem: str,
        line: int = 0,
        column: int = 0,
        path: Path | str = (),
        code: Code = "mismatch",
    ) -> None:
        self.line, self.column = line, column
        super().__init__(code, problem, path, None)

    def _update_args(self) -> None:
        self.args = self.problem, self.line, self.column, self.path

    def __str__(self) -> str:
        place = f"line {self.line}, column {self.column}: " if self.line else ""
        return place + self.summary

    def at(self, text: str, offset: int) -> "JsonError":
        """Blame the character at this index of the text."""
        self.offset, self.line = offset, text.count("\n", 0, offset) + 1
        self.column = offset - text.rfind("\n", 0, offset)
        self._update_args()
        return self


class DataLossError(InputError):
    """Writing a value would drop data that its bytes held.

    `path` leads to the table that lacks the data, and `problem` says what that is. The
    message ends with the `remedy`.
    """

    def __init__(
        self, problem: str, path: Path | str = (), remedy: str = _KEEP_OR_DROP
    ) -> None:
        self.remedy = remedy
        super().__init__("loss", problem, path, None)

    def _update_args(self) -> None:
        self.args = self.problem, self.path

    def lead_to(self, *steps: Step) -> None:
        """Replace the path. Its first step is the name of the outermost table."""
        self.steps, self.path = steps, path_text(steps)
        self._update_args()

    def __str__(self) -> str:
        return f"{self.summary}, so writing would lose it. {self.remedy}"


def past_end(what: str, offset: int | None = None) -> VerificationError:
    return VerificationError(f"the {what} runs past the end of the buffer", (), offset)


def not_utf8(label: str, error: UnicodeDecodeError) -> UnicodeDecodeError:
    error.reason = f"{error.reason}, in {label}"
    return error


def unknown_member(label: str, union: str, tag: int) -> ValueError:
    problem = f"the schema does not list member {int(tag)} of {union}"
    return ValueError(f"{label}: {problem}, so its value cannot be kept")


def too_deep(label: str) -> ValueError:
    return ValueError(f"{label}: tables nest too deeply, or an object contains itself")


def release_frames(error: BaseException | None) -> None:
    """Clear the local variables that an error's traceback keeps alive.

    They hold views of the buffer, and an mmap cannot be closed while it has any.
    """
    import traceback

    while error:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__
