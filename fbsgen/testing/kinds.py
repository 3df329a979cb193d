"""Tells what a class or a descriptor is, whichever package it comes from.

Each generated package may have its own copy of the support, and so its own descriptor
classes and constants. `isinstance` and `is` would recognise only those of one copy.
"""

from typing import Any


def is_generated(cls: object) -> bool:
    """Whether this is the reader class or the object class of a table or a struct."""
    is_class = isinstance(cls, type) and hasattr(cls, "_codec")
    return is_class and is_compound(getattr(cls, "_descriptor", None))


def is_reader(value: Any) -> bool:
    cls = type(value)
    return is_generated(cls) and issubclass(cls, cls._descriptor.reader_class)


def is_table(element: object) -> bool:
    return type(element).__name__ == "TableType"


def is_struct(element: object) -> bool:
    return type(element).__name__ == "StructType"


def is_compound(element: object) -> bool:
    return is_table(element) or is_struct(element)


def is_enum(element: object) -> bool:
    return type(element).__name__ == "EnumType"


def is_scalar(element: object) -> bool:
    return type(element).__name__ == "Scalar" or is_enum(element)


def is_vector(field: Any) -> bool:
    return bool(field.shape.name == "VECTOR")
