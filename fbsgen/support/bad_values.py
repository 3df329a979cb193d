"""The errors for a value that cannot be written.

Users get a plain TypeError or ValueError. It carries a `Fault`, the data from which its
message is made. As the error travels outward, each field and vector that it passes
adds a step to the fault's path, and the message is spelled anew.
"""

from typing import Literal, NamedTuple, TypeAlias, TypeVar

from .errors import DataLossError
from .paths import Path, path_text

Code: TypeAlias = Literal[
    "wrong_type",
    "out_of_range",
    "missing",
    "wrong_length",
    "bad_text",
    "bad_offset",
    "bad_tag",
    "bad_column",
    # The error came without a fault, as one from the caller's own iterator does.
    "other",
]
# A descriptor's label, such as "Monster.hp", or that and the index of an element.
Label: TypeAlias = str | tuple[str, int]
E = TypeVar("E", bound=Exception)


class Fault(NamedTuple):
    code: Code
    problem: str
    # What the message names, outermost first, as in "Monster.pos: Vec3.x: ...".
    # Each begins with the name of a type, and goes on to a field.
    labels: tuple[Path, ...]
    # The steps to the value, from the object or the call that the user wrote.
    path: Path

    def __str__(self) -> str:
        text = ": ".join([*map(path_text, self.labels), self.problem])
        named = self.labels[0][1:] if self.labels else ()
        return text if named == self.path else f"{text} (at {path_text(self.path)})"


def bad_value(code: Code, label: Label, problem: str) -> Exception:
    """A TypeError for a value of the wrong type, and a ValueError for all else."""
    steps = _steps(label)
    error = TypeError() if code == "wrong_type" else ValueError()
    return _with_fault(error, Fault(code, problem, (steps,) * bool(label), steps[1:]))


def wrong_type(label: Label, expected: str, value: object) -> Exception:
    problem = f"expected {expected}, got {type(value).__name__}"
    return bad_value("wrong_type", label, problem)


def missing(label: str) -> Exception:
    return bad_value("missing", label, "the required field is missing")


def fault_of(error: Exception) -> Fault:
    return getattr(error, "_fault", None) or Fault("other", str(error), (), ())


def inside(label: str, error: E) -> E:
    """Put the field that holds a table at the front of that table's error's path."""
    if isinstance(error, DataLossError):
        error.lead_to(*_steps(label), *error.steps[1:])
    fault = fault_of(error)
    return _with_fault(error, fault._replace(path=_steps(label)[1:] + fault.path))


def relabelled(label: str, error: Exception) -> Exception:
    """Like `inside`, for a struct. The message also begins with the field's label."""
    code, problem, labels, path = fault_of(error)
    steps = _steps(label)
    copy = TypeError() if isinstance(error, TypeError) else ValueError()
    return _with_fault(copy, Fault(code, problem, (steps, *labels), steps[1:] + path))


def at_index(label: str, index: int, error: E) -> E:
    """Say which element of a vector, or row of a column, an error came from."""
    if isinstance(error, DataLossError):
        error.lead_to(*error.steps[:2], index, *error.steps[2:])
    fault = fault_of(error)
    field, *rest = fault.path or _steps(label)[-1:]
    return _with_fault(error, fault._replace(path=(field, index, *rest)))


def counted_from(first_row: int, error: E) -> E:
    """Make an error from a batch name its row in the whole frame, if it names one."""
    fault = fault_of(error)
    if len(fault.path) < 2 or not isinstance(row := fault.path[1], int):
        return error
    path = fault.path[0], first_row + row, *fault.path[2:]
    return _with_fault(error, fault._replace(path=path))


def _steps(label: Label) -> Path:
    name, *index = (label,) if isinstance(label, str) else label
    return (*str(name).split("."), *index)


def _with_fault(error: E, fault: Fault) -> E:
    # A subclass, such as one from the caller's code, has arguments of its own.
    if type(error) in (TypeError, ValueError):
        vars(error)["_fault"], error.args = fault, (str(fault),)
    return error
