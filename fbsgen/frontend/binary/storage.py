"""What the numbers in a binary schema's types and values mean."""

from fbsgen import ir
from fbsgen.reflection import reflection
from fbsgen.reflection.reflection import Storage

SCALARS = {Storage[scalar.name]: scalar for scalar in ir.Scalar}
# By the words that `ir.facts` has for base types.
BASE_TYPES = {scalar.word: storage for storage, scalar in SCALARS.items()} | {
    "utype": Storage.UNION_TAG,
    "string": Storage.STRING,
    "obj": Storage.COMPOUND,
    "union": Storage.UNION,
    "vector": Storage.VECTOR,
    "vector64": Storage.VECTOR64,
    "array": Storage.ARRAY,
}
VECTORS = (Storage.VECTOR, Storage.VECTOR64)
CONTAINERS = (*VECTORS, Storage.ARRAY)
# The format has no place for a string's default, so it is stored as this attribute.
STRING_DEFAULT = "fbsgen.default"


def element_storage(type_: reflection.Type) -> Storage:
    """How the elements of a vector or an array are stored, or else the type itself."""
    return type_.element if type_.storage in CONTAINERS else type_.storage


def is_tag(field: reflection.Field) -> bool:
    return element_storage(field.type) == Storage.UNION_TAG


def implied_attributes(field: reflection.Field) -> dict[str, str]:
    """The built-in attributes that follow from a field's flags and type.

    flatc lists built-in attributes only on request, but always stores their effect.
    """
    is_vector64 = field.type.storage == Storage.VECTOR64
    is_string_key = field.key and field.type.storage == Storage.STRING
    facts = {
        "deprecated": field.deprecated,
        "key": field.key,
        "required": field.required and not is_string_key,
        "vector64": is_vector64,
        "offset64": field.offset64 and not is_vector64,
    }
    return {name: "0" for name, holds in facts.items() if holds}


def number(stored: int, scalar: ir.Scalar) -> int:
    """Every integer is stored as an int64, so a large uint64 reads as negative."""
    return stored % (1 << 64) if scalar is ir.Scalar.UINT64 else stored


def underlying(enum: reflection.Enum) -> ir.Scalar | None:
    storage = enum.underlying.storage
    return ir.Scalar.UINT8 if storage == Storage.UNION_TAG else SCALARS.get(storage)
