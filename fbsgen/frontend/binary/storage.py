"""What the numbers in a binary schema's types and values mean."""

from fbsgen import ir
from fbsgen.reflection import reflection
from fbsgen.reflection.reflection import Storage

SCALARS = {Storage[scalar.name]: scalar for scalar in ir.Scalar}
CONTAINERS = (Storage.VECTOR, Storage.VECTOR64, Storage.ARRAY)


def element_storage(type_: reflection.Type) -> Storage:
    """That of a container's elements; any other type stands for itself."""
    return type_.element if type_.storage in CONTAINERS else type_.storage


def is_tag(field: reflection.Field) -> bool:
    return element_storage(field.type) == Storage.UNION_TAG


def number(stored: int, scalar: ir.Scalar) -> int:
    """Every integer is stored as an int64, a uint64 by its bits."""
    return stored % (1 << 64) if scalar is ir.Scalar.UINT64 else stored


def underlying(enum: reflection.Enum) -> ir.Scalar | None:
    storage = enum.underlying.storage
    return ir.Scalar.UINT8 if storage == Storage.UNION_TAG else SCALARS.get(storage)
