"""Makes the class of an object a pydantic type. Only pydantic's own call imports this."""

import json
import math
import reprlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pydantic_core  # type: ignore[import-not-found, unused-ignore]

from ..bad_values import fault_of
from ..errors import JsonError
from ..paths import Path
from .openapi import json_schema_metadata

_Convert = Callable[[Any, Any], Any]


def object_schema(cls: Any, as_subclass: _Convert) -> Any:
    """The core schema by which pydantic validates, serializes and documents `cls`."""
    schemas = pydantic_core.core_schema
    # Unlike a plain serializer, one that wraps another obeys `include` and `exclude`.
    serializer = schemas.wrap_serializer_function_ser_schema(
        partial(_serialize, cls), schema=schemas.any_schema(), info_arg=True
    )
    validate: Any = partial(_validate, cls, as_subclass)
    # In a union, pydantic puts this name into an error's `loc` to tell the choices apart.
    validate.__name__ = cls.__name__
    return schemas.no_info_plain_validator_function(
        validate,
        serialization=serializer,
        metadata=json_schema_metadata(cls._descriptor),
    )


def _validate(cls: Any, as_subclass: _Convert, value: Any) -> Any:
    compound = cls._descriptor
    if isinstance(value, compound.reader_class):
        obj = value.unpack()
    elif isinstance(value, compound.object_class):
        obj = _checked(value)
    elif isinstance(value, Mapping):
        obj = _from_dict(cls, value)
    else:
        problem = f"expected an object with the fields of {compound.name}"
        raise _invalid(value, (), problem)
    return obj if isinstance(obj, cls) else as_subclass(cls, obj)


def _checked(obj: Any) -> Any:
    """An object's constructor checks nothing, so it is packed to see that it fits."""
    try:
        obj._codec.reader_of(obj)
    except (TypeError, ValueError) as error:
        fault = fault_of(error)
        is_missing = fault.code == "missing"
        raise _invalid(obj, fault.path, fault.problem, is_missing) from None
    return obj


def _from_dict(cls: Any, mapping: Mapping[str, Any]) -> Any:
    try:
        return cls._codec.from_dict(mapping, False)
    except JsonError as error:
        # The first step is the name of the type, which has no place in a `loc`.
        path, missing = error.steps[1:], error._missing_field
        path += (missing,) if missing else ()
        raise _invalid(mapping, path, error.problem, bool(missing)) from None


def _invalid(root: Any, path: Path, problem: str, is_missing: bool = False) -> Any:
    """The error for the value at `path`. pydantic puts the path to `root` before it."""
    kind: Any = "missing" if is_missing else "value_error"
    message: Any = _escaped(problem)
    details: Any = {
        "type": pydantic_core.PydanticCustomError(kind, message),
        "loc": tuple(_escaped(s) if isinstance(s, str) else s for s in path),
        "input": _shown(_value_at(root, path)),
    }
    return pydantic_core.ValidationError.from_exception_data("object", [details])


def _value_at(value: Any, path: Path) -> Any:
    for step in path:
        if isinstance(value, Mapping):
            value = value.get(step)
        elif isinstance(step, str):
            value = getattr(value, step, None)
        elif isinstance(value, list | tuple) and step < len(value):
            value = value[step]
    return value


def _shown(value: Any) -> Any:
    """A faulty value in a form that strict JSON can hold.

    FastAPI copies it into its reply. A NaN, a lone surrogate or very deep nesting
    would fail there, and turn the status 422 into 500.
    """
    if isinstance(value, str):
        return _escaped(value)
    is_finite = isinstance(value, float) and math.isfinite(value)
    is_plain = is_finite or value is None or isinstance(value, int)
    return value if is_plain else reprlib.repr(value)


def _escaped(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _serialize(cls: Any, value: Any, filtered: Callable[[Any], Any], info: Any) -> Any:
    if not isinstance(value, cls):
        # In a union, this makes pydantic try the next choice.
        problem = f"expected {cls.__name__}, got {type(value).__name__}"
        raise pydantic_core.PydanticSerializationUnexpectedValue(problem)
    if not info.mode_is_json():
        codec = value._codec
        return filtered(codec.to_dict(codec.reader_of(value), False, False))
    # pydantic would write NaN and the infinities as null, so they go in quotes.
    text = value.to_json(indent=None, quote_nan=True)
    try:
        return filtered(json.loads(text))
    except json.JSONDecodeError:
        problem = "JSON cannot hold a flexbuffer's blob that is not UTF-8"
        raise ValueError(f"{cls.__name__}: {problem}") from None
