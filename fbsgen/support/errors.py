"""The errors that reading and writing raise."""


class VerificationError(ValueError):
    """The bytes are not a valid buffer.

    `path` names the field at fault, and `offset` is the position of the byte.
    """

    def __init__(self, problem: str, path: str = "", offset: int | None = None) -> None:
        super().__init__(problem, path)
        self.problem = problem
        self.path = path
        self.offset = offset

    def __str__(self) -> str:
        text = f"{self.path}: {self.problem}" if self.path else self.problem
        return text if self.offset is None else f"{text} (at byte {self.offset})"

    def at(self, offset: int) -> "VerificationError":
        """Blame this byte, unless a nearer one is known."""
        if self.offset is None:
            self.offset = offset
        return self

    def within(self, step: str) -> "VerificationError":
        """Put one more step at the front of the path."""
        self.path = step + self.path
        self.args = (self.problem, self.path)
        return self


class JsonError(ValueError):
    """JSON text does not parse, or does not fit the schema at `path`.

    `line` and `column` are 0 for a dict, which has no text.
    """

    def __init__(self, problem: str, line: int, column: int, path: str = "") -> None:
        super().__init__(problem, line, column, path)
        self.problem = problem
        self.line = line
        self.column = column
        self.path = path

    def __str__(self) -> str:
        path = f"{self.path}: " if self.path else ""
        place = f"line {self.line}, column {self.column}: " if self.line else ""
        return f"{place}{path}{self.problem}"


class UnknownMemberError(ValueError):
    """A union holds a member of a newer schema."""


def past_end(what: str, offset: int | None = None) -> VerificationError:
    return VerificationError(f"the {what} runs past the end of the buffer", "", offset)


def wrong_type(label: str, expected: str, value: object) -> TypeError:
    return TypeError(f"{label}: expected {expected}, got {type(value).__name__}")


def relabelled(label: str, error: Exception) -> Exception:
    """The same kind of error, naming the field that holds the faulty value."""
    kind = TypeError if isinstance(error, TypeError) else ValueError
    problem, path = _located(error)
    return _locate(kind(), f"{label}: {problem}", _below(label, path))


def inside(label: str, error: Exception) -> Exception:
    """An error from writing a table, with the field that holds it put on its path."""
    problem, path = _located(error)
    return _locate(error, problem, _below(label, path))


def at_index(index: int, error: Exception) -> Exception:
    """An error from writing a vector, with the element's index put on its path."""
    problem, path = _located(error)
    field, dot, rest = path.partition(".")
    return _locate(error, problem, f"{field}[{index}]{dot}{rest}")


def _below(label: str, path: str) -> str:
    return f"{label.partition('.')[2]}.{path}".strip(".")


def _located(error: Exception) -> tuple[str, str]:
    """The problem and its path, which begins as the field that the message names."""
    label, colon, _ = str(error).partition(" ")[0].partition(":")
    start = str(error), label.partition(".")[2] if colon else ""
    return getattr(error, "_located", start)


def _locate(error: Exception, problem: str, path: str) -> Exception:
    # Other classes come from the caller's code, and have arguments of their own.
    if type(error) in (TypeError, ValueError):
        vars(error)["_located"] = problem, path
        is_named = problem.partition(":")[0].partition(".")[2] == path
        error.args = (problem if is_named else f"{problem} (at {path})",)
    return error


def not_utf8(label: str, error: UnicodeDecodeError) -> UnicodeDecodeError:
    error.reason = f"{error.reason}, in {label}"
    return error


def missing(label: str) -> ValueError:
    return ValueError(f"{label}: the required field is missing")


def unknown_member(label: str, union: str, tag: int) -> ValueError:
    problem = f"the schema does not list member {int(tag)} of {union}"
    return UnknownMemberError(f"{label}: {problem}, so its value cannot be kept")


def too_deep(label: str) -> ValueError:
    return ValueError(f"{label}: tables nest too deeply, or an object contains itself")


def release_frames(error: BaseException | None) -> None:
    """A traceback's locals borrow the buffer, which would keep an mmap from closing."""
    import traceback

    while error:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__
