"""Everything that generated modules use of the support, which they import as `_fbs`.

It is not for other code. A change in what they use needs a new `descriptors.FORMAT`.
"""

# ruff: noqa: F401
# mypy: implicit-reexport

from __future__ import annotations

from collections.abc import Iterable
from math import inf, nan
from typing import TYPE_CHECKING, Any, TypeAlias, Union

from . import descriptors
from .api.annotations import (
    ABSENT,
    Bools,
    Enums,
    Floats,
    Holds,
    Ints,
    Structs,
    required,
)
from .api.builders import CompoundBuilder, TableBuilder
from .api.describing import (
    Fields,
    Members,
    Types,
    array,
    complete_alias,
    field,
    struct_field,
    vector,
)
from .api.enums import Enum, Flags
from .api.lazy_dataclass import ZEROED, dataclass
from .api.objects import StructObject, TableObject
from .api.readers import Struct, Table
from .api.vectors import EnumVector, StructVector, TableVector, Vector
from .deferred import Deferred
from .descriptors import FORMAT, OFFSET64, STRING, VECTOR64, N, Read, Scalar
from .engine import engine
from .wire.builder import Builder
from .wire.reading import numbers

if TYPE_CHECKING:
    from .protocols import AddScalar


def check_format(module: str, wanted: int) -> None:
    """Refuse a module that was generated for another format.

    This is every module's first call, so it must keep its name and parameters.
    """
    if wanted == FORMAT:
        return
    support = __name__.rpartition(".")[0]
    advice = "run `fbsgen generate` again for both, with one version of fbsgen"
    if support == "fbsgen_runtime.fbs_support":
        advice = (
            "install the same version of fbsgen and fbsgen-runtime,"
            " and run `fbsgen generate`"
        )
    raise ImportError(
        f"{module} was generated for format {wanted}, but {support} has format"
        f" {FORMAT}: {advice}"
    )


class ExternImports:
    """Surrounds a module's imports from another package, to explain their failure."""

    def __init__(self, module: str, package: str) -> None:
        self._problem = f"{module} is out of step with {package}"

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, ImportError):
            raise ImportError(  # noqa: TRY004
                f"{self._problem} ({error})."
                " Run `fbsgen generate` for both packages, from the same schemas"
            ) from error


def check_externs(module: str, outlines: str) -> None:
    """Refuse a module that was generated for other versions of its extern types."""
    # Most packages have no extern, and so never load this.
    from .api import externs

    externs.check(module, outlines)


def _rpc() -> object:
    from .api import rpc

    return rpc


if TYPE_CHECKING:
    from .api import rpc
else:
    rpc = Deferred(_rpc)


def _primitives(scalar: Scalar[N]) -> tuple[Scalar[N], Read[N], AddScalar[N]]:
    return scalar, scalar.read, engine.scalar_adder(scalar)


BOOL, read_bool, add_bool = _primitives(descriptors.BOOL)
INT8, read_int8, add_int8 = _primitives(descriptors.INT8)
UINT8, read_uint8, add_uint8 = _primitives(descriptors.UINT8)
INT16, read_int16, add_int16 = _primitives(descriptors.INT16)
UINT16, read_uint16, add_uint16 = _primitives(descriptors.UINT16)
INT32, read_int32, add_int32 = _primitives(descriptors.INT32)
UINT32, read_uint32, add_uint32 = _primitives(descriptors.UINT32)
INT64, read_int64, add_int64 = _primitives(descriptors.INT64)
UINT64, read_uint64, add_uint64 = _primitives(descriptors.UINT64)
FLOAT32, read_float32, add_float32 = _primitives(descriptors.FLOAT32)
FLOAT64, read_float64, add_float64 = _primitives(descriptors.FLOAT64)
