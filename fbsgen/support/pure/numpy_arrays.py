"""Imports NumPy, which is optional, and converts its arrays to the stored types."""

import functools
from importlib import import_module
from typing import Any

from ..bad_values import bad_value
from ..deferred import Deferred
from ..descriptors import Scalar, StructType
from ..wire.scalars import checked
from .pack_scalars import encode_list


def import_numpy() -> Any:
    try:
        return import_module("numpy")
    except ImportError:
        raise ImportError("columns and arrays need NumPy: pip install numpy") from None


# Stands for the module `numpy`, which is imported when it is first used.
np: Any = Deferred(import_numpy)


@functools.lru_cache(maxsize=1024)
def dtype_of(element: Any) -> Any:
    """The dtype that is laid out like a scalar or a struct."""
    if isinstance(element, Scalar):
        return np.dtype(np.dtype(element.code).str)
    fields = element.fields
    layout = {
        "names": [field.name for field in fields],
        "formats": [
            (dtype_of(f.element), (f.length,) if f.length else ()) for f in fields
        ],
        "offsets": [field.offset for field in fields],
        "itemsize": element.size,
    }
    return np.dtype(layout)


def strided_view(buf: memoryview, positions: range, dtype: Any) -> Any:
    """The values at evenly spaced positions, without a copy."""
    # Going through `frombuffer` makes the array borrow the buffer, as readers do.
    raw = np.frombuffer(buf, np.uint8)
    start = positions[0] if positions else 0
    return np.ndarray(len(positions), dtype, raw, start, (positions.step,))


def convert(values: Any, element: Any, shape: tuple[int, ...], label: str) -> Any:
    """Convert rows of `shape` to an element's dtype. Refuse what does not fit."""
    if hasattr(values, "mask") and mask_cells(values).any():
        raise bad_value(
            "wrong_type", label, f"expected {element.name}, got a masked value"
        )
    array = np.asarray(values)
    if array.shape[1:] != shape or not array.ndim:
        problem = f"expected rows of shape {shape}, got an array of shape {array.shape}"
        raise bad_value("wrong_length", label, problem)
    if isinstance(element, StructType):
        return _convert_structs(array, element, label)
    return _convert_numbers(array, element, label)


def mask_cells(array: Any) -> Any:
    """A row of flags for each row of an array: one for each number, true if masked."""
    mask = np.ascontiguousarray(np.ma.getmaskarray(array))
    return mask.view(bool).reshape(len(mask), -1 if mask.size else 0)


def _convert_structs(array: Any, compound: StructType, label: str) -> Any:
    names = [field.name for field in compound.fields]
    if set(array.dtype.names or ()) != set(names):
        problem = f"expected a structured array with the fields {names}"
        raise bad_value("wrong_type", label, problem)
    result = np.zeros(array.shape, dtype_of(compound))
    for field in compound.fields:
        shape = array.shape[1:] + ((field.length,) if field.length else ())
        member = f"{label}.{field.name}"
        result[field.name] = convert(array[field.name], field.element, shape, member)
    return result


def _convert_numbers(array: Any, scalar: Scalar[Any], label: str) -> Any:
    dtype, kind = dtype_of(scalar), array.dtype.kind
    if array.dtype == dtype:
        return array
    if not array.size:
        return np.zeros(array.shape, dtype)
    if kind == "O":
        data = encode_list(scalar, array.ravel().tolist(), label)
        return np.frombuffer(data, dtype).reshape(array.shape)
    if kind not in ("biuf" if scalar.is_float else "biu"):
        problem = f"an array of {array.dtype} does not fit {scalar.name}"
        raise bad_value("wrong_type", label, problem)
    if not scalar.is_float:
        checked(scalar, int(array.min()), label)
        checked(scalar, int(array.max()), label)
    with np.errstate(over="ignore"):
        result = array.astype(dtype)
    if scalar.is_float and (np.isinf(result) != np.isinf(array)).any():
        raise bad_value("out_of_range", label, f"a value does not fit {scalar.name}")
    return result
