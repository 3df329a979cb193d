"""The way from columns to a vector. NumPy's code loads when it is first used."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from ..wire.builder import Builder

Columns: TypeAlias = Mapping[str, Any]


def create_vector_from_columns(
    builder: Builder, columns: Columns, cls: Any, sort: bool
) -> int:
    from ..columns.writing import write_columns

    return write_columns(cls._descriptor, builder, columns, sort)
