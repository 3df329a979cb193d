"""Checks the arguments that several public functions have in common."""

from ..bad_values import wrong_type
from ..descriptors import CompoundType
from ..engine import ReaderBase


def check_reader(label: str, value: object) -> None:
    # Another package has descriptors of its own, which this one would misread.
    if not (
        isinstance(value, ReaderBase) and isinstance(value._descriptor, CompoundType)
    ):
        raise wrong_type(label, "a reader of this package", value)
