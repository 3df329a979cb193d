"""Takes Arrow arrays apart, into NumPy arrays of the stored types.

Arrow has several layouts for most types. A *plain* array has the one `plain` picks.
"""

import re
from contextlib import suppress
from typing import Any

from ..bad_values import bad_value
from ..descriptors import (
    SINGLE,
    CompoundType,
    Field,
    Scalar,
    StringType,
    StructType,
    TableType,
)
from ..pure.numpy_arrays import dtype_of, np
from ..wire.scalars import checked
from .arrow import element_field, has_names, is_recursive, pa
from .bulk_reading import bounds_of
from .from_numpy import Column, Members, inline_column, null_error, spread


def plain(array: Any) -> Any:
    """The same values in one chunk, with one layout for each kind of type."""
    type_ = array.type
    if isinstance(array, pa.ChunkedArray):
        chunks = [plain(chunk) for chunk in array.chunks or [pa.nulls(0, type_)]]
        return chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks)
    if pa.types.is_dictionary(type_):
        return plain(array.dictionary).take(array.indices)
    if pa.types.is_run_end_encoded(type_):
        return _decoded_runs(array)
    if type_ in (pa.string(), pa.string_view()):
        return _unsliced(array).cast(pa.large_string())
    if type_ in (pa.binary(), pa.binary_view()) or pa.types.is_fixed_size_binary(type_):
        return _unsliced(array).cast(pa.large_binary())
    if pa.types.is_struct(type_) and type_.num_fields:
        names, children = [child.name for child in type_], map(plain, array.flatten())
        return pa.StructArray.from_arrays(list(children), names, mask=_null_mask(array))
    if hasattr(array, "value_lengths") and not pa.types.is_map(type_):
        return pa.LargeListArray.from_arrays(
            _bounds_of_lists(array), plain(array.flatten()), mask=_null_mask(array)
        )
    return array


def _decoded_runs(array: Any) -> Any:
    """Arrow's own `run_end_decode` lacks some types of values, such as views."""
    first, count = array.find_physical_offset(), array.find_physical_length()
    rows = np.arange(array.offset, array.offset + len(array))
    runs = np.searchsorted(array.run_ends.slice(first, count).to_numpy(), rows, "right")
    return plain(array.values.slice(first, count)).take(runs)


def _unsliced(array: Any) -> Any:
    """Copy a late slice, as casting takes time and memory for the rows before it too."""
    return pa.concat_arrays([array]) if array.offset > len(array) else array


def _bounds_of_lists(lists: Any) -> Any:
    """Where each list starts in `lists.flatten()`, and where the last one ends."""
    if not len(lists):
        return np.zeros(1, "i8")
    if lists.null_count or not isinstance(lists, pa.ListArray | pa.LargeListArray):
        return bounds_of(lists.value_lengths().fill_null(0).to_numpy())
    return _bounds_from_zero(lists.offsets.to_numpy())


def _bounds_from_zero(offsets: Any) -> Any:
    bounds = offsets.astype("i8", copy=False)
    return bounds - bounds[0] if bounds[0] else bounds


def _null_mask(array: Any) -> Any:
    return array.is_null() if array.null_count else None


def column_of(field: Field, array: Any) -> Any:
    """`as_given` for an array of any layout."""
    if isinstance(array, pa.ChunkedArray) and array.num_chunks == 1:
        array = array.chunk(0)
    is_enum = field.shape is SINGLE and has_names(field.element)
    if is_enum and isinstance(array, pa.DictionaryArray) and not array.null_count:
        # Each name is looked up once. A faulty one may be unused, so it is left to the
        # general way below.
        with suppress(TypeError, ValueError):
            numbers = inline_values(field, plain(array.dictionary))
            return Column(numbers.take(array.indices.to_numpy()), None)
    return as_given(field, plain(array))


def fits(field: Field, type_: Any) -> bool:
    """Whether a plain array of this type can be written in bulk, not value by value."""
    types, element = pa.types, field.element
    if types.is_null(type_) or (field.is_bytes and types.is_large_binary(type_)):
        return True
    if field.shape is not SINGLE:
        is_list = types.is_large_list(type_)
        return is_list and fits(element_field(field), type_.value_type)
    if isinstance(element, Scalar):
        return True
    if isinstance(element, StringType):
        return bool(types.is_large_string(type_))
    if isinstance(element, TableType) and types.is_large_binary(type_):
        return is_recursive(element)
    if isinstance(element, TableType) and types.is_boolean(type_):
        return not element.fields
    return bool(types.is_struct(type_))


def without_nulls(array: Any) -> Column:
    """Only the rows that have a value."""
    if not array.null_count:
        return Column(array, None)
    return Column(array.drop_null(), array.is_null().to_numpy(zero_copy_only=False))


def null_where_empty(array: Any) -> Any:
    """For a column of nested buffers, in which no bytes can only mean no buffer."""
    if array.null_count == len(array):
        return array
    is_list = pa.types.is_large_list(array.type)
    sizes = array.value_lengths() if is_list else pa.compute.binary_length(array)
    is_empty = sizes.fill_null(1).to_numpy() == 0
    if not is_empty.any():
        return array
    return array.take(pa.array(np.arange(len(array)), mask=is_empty))


def children(array: Any) -> list[tuple[str, Any]]:
    return list(zip([child.name for child in array.type], array.flatten(), strict=True))


def members_of(compound: CompoundType, array: Any) -> Members:
    """The children of an array of structs, by field. Only a table's may have nulls."""
    members = Members()
    for name, child in children(array):
        field = compound.field(name)
        if field in members:
            raise bad_value("bad_column", field.label, "the field is given twice")
        if isinstance(compound, TableType):
            members[field] = as_given(field, child)
        else:
            members[field] = Column(inline_values(field, child), None)
    return members


def as_given(field: Field, array: Any) -> Any:
    """Put a plain array into the form that the writer takes for this field.

    Inline values become a Column. An array whose type does not fit becomes a list, so
    that its values are converted or refused one by one. Any other array stays as it is.
    """
    if not fits(field, array.type):
        return array.to_pylist()
    if not field.is_inline:
        return array
    values, gaps = without_nulls(array)
    return spread(inline_values(field, values), gaps)


def elements_of(lists: Any) -> tuple[Any, Any]:
    """All the elements of lists that are not null, and the bounds of each list."""
    elements = lists.flatten() if len(lists) else pa.nulls(0)
    return elements, _bounds_of_lists(lists)


def refuse_nulls(field: Field, elements: Any) -> None:
    if elements.null_count:
        raise null_error(field.label, "an element or a struct's member is null")


def inline_values(field: Field, array: Any) -> Any:
    """Scalars, structs or fixed arrays, as a NumPy array of the stored type."""
    types, count = pa.types, len(array)
    refuse_nulls(field, array)
    shape = (field.length,) if field.length else ()
    if not count:
        return np.zeros((0, *shape), dtype_of(field.element))
    if not fits(field, array.type):
        return inline_column(field, array.to_pylist(), count).values
    if field.length:
        elements, bounds = elements_of(array)
        if (np.diff(bounds) != field.length).any():
            problem = f"expected {field.length} elements a row"
            raise bad_value("wrong_length", field.label, problem)
        return inline_values(element_field(field), elements).reshape(count, *shape)
    if isinstance(field.element, StructType):
        return inline_column(field, members_of(field.element, array), count).values
    if has_names(field.element) and types.is_large_string(array.type):
        names = array.dictionary_encode()
        numbers = [number_of(field, name) for name in names.dictionary.to_pylist()]
        return np.array(numbers, dtype_of(field.element))[names.indices.to_numpy()]
    if types.is_decimal(array.type) and not field.scalar.is_float:
        # If a value has a fraction or is too large, the loop below deals with each.
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            array = array.cast(pa.int64() if field.scalar.minimum else pa.uint64())
    tests = types.is_integer, types.is_floating, types.is_boolean
    if not any(test(array.type) for test in tests):
        return inline_column(field, array.to_pylist(), count).values
    values = array.to_numpy(zero_copy_only=False)
    if values.dtype == dtype_of(field.element):
        return values
    return inline_column(field, values, count).values


def number_of(field: Field, name: str) -> Any:
    """The number of an enum's member, which shows as its digits if it has no name."""
    enum: Any = field.element
    if name in enum.numbers:
        return enum.numbers[name]
    if not re.fullmatch("-?[0-9]{1,20}", name):
        problem = f"{enum.full_name} has no member {name!r}"
        raise bad_value("out_of_range", field.label, problem)
    return checked(enum, int(name), field.label)


def bytes_of_rows(array: Any) -> tuple[Any, Any]:
    """All the bytes of strings that are not null, and the bounds of each string."""
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets, "i8", len(array) + 1, 8 * array.offset)
    text = np.frombuffer(data or b"", "u1")[bounds[0] : bounds[-1]]
    return text, _bounds_from_zero(bounds)
