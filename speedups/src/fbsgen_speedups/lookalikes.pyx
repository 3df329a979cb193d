# Turns values that act like a built-in number, list or dict into one.
#
# None of the caller's code runs here, and no input is used up, so the engine may still
# decline afterwards. A value that cannot be converted that way is returned as it is.

from collections import ChainMap, OrderedDict, UserDict, deque
from gc import get_referents
from types import MappingProxyType

# The attributes by which the Python engine recognizes arrays and missing values.
cdef tuple ARRAY_ATTRIBUTES = (
    "shape", "dtype", "mask", "isna", "tolist", "to_list", "to_pylist"
)
cdef tuple DICT_VIEWS = (type({}.keys()), type({}.values()))


cdef inline bint is_from_numpy(value) noexcept:
    return strncmp(Py_TYPE(value).tp_name, "numpy.", 6) == 0


cdef inline bint is_named(value, const char* name) noexcept:
    return strcmp(Py_TYPE(value).tp_name, name) == 0


cdef char numpy_number_kind(value) noexcept:
    """For a NumPy scalar that a Python int, float or bool equals: i, f or b. Else 0."""
    if not is_from_numpy(value):
        return 0
    cdef const char* name = Py_TYPE(value).tp_name + 6
    if not strncmp(name, "float", 5):
        name += 5
        if strcmp(name, "64") and strcmp(name, "32") and strcmp(name, "16"):
            return 0
        return c"f"
    if name[0] == c"u":
        name += 1
    if not strncmp(name, "int", 3) or not strncmp(name, "long", 4):
        return c"i" if PyIndex_Check(value) else 0
    return 0 if strncmp(name, "bool", 4) else c"b"


cdef bint inherits(cls, base, tuple names) except -1:
    """Whether a subclass leaves these methods of its base as they are."""
    for name in names:
        if getattr(cls, name, None) is not getattr(base, name, None):
            return False
    return True


cdef bint iterates_like(value, base) except -1:
    """Whether a value is of a built-in container's class, or of a plain subclass."""
    cls = type(value)
    if cls is base or not PyObject_TypeCheck(value, <PyTypeObject*>base):
        return cls is base
    if not inherits(cls, base, ("__iter__", "__len__", "__getattribute__")):
        return False
    for parent in cls.__mro__:
        if parent is base:
            break
        own = parent.__dict__
        if "__getattr__" in own or "__buffer__" in own:
            return False
        for name in ARRAY_ATTRIBUTES:
            if name in own:
                return False
    return True


cdef object plain_number(value):
    """A NumPy scalar, or a number of a subclass, as a bool, an int or a float."""
    cdef char kind = numpy_number_kind(value)
    if kind == c"i":
        return PyNumber_Index(value)
    if kind == c"f":
        return float(value)
    if kind == c"b":
        return bool(value)
    cls = type(value)
    if isinstance(value, float):
        if cls.__float__ is (<object>float).__float__:
            return PyFloat_AS_DOUBLE(value)
    elif PyLong_Check(value) and cls is not bool and cls is not int:
        if inherits(cls, int, ("__float__", "__int__")):
            return PyNumber_Index(value)
    return value


cdef inline object plain_int(value):
    """For an argument that is a position or a limit, which may be a NumPy integer."""
    if type(value) is int or numpy_number_kind(value) == c"b":
        return value
    return plain_number(value)


cdef object plain_list(values, bint takes_unordered):
    """A sequence as a list. Sets and the views of a dict count if `takes_unordered`."""
    cls = type(values)
    if cls is list or cls is tuple or cls is bytes:
        return values
    if cls is range:
        return list(values)
    if is_named(values, "numpy.ndarray"):
        holds_objects = values.ndim == 1 and values.dtype.kind in "OU"
        return values.tolist() if holds_objects else values
    for base in (list, tuple, deque):
        if iterates_like(values, base):
            return list(values)
    if not takes_unordered:
        return values
    is_set = iterates_like(values, set) or iterates_like(values, frozenset)
    return list(values) if is_set or cls in DICT_VIEWS else values


cdef bint is_number_array(values) except -1:
    """Whether `tolist` gives a value's elements, none of which can be missing."""
    if is_named(values, "numpy.ndarray"):
        return values.ndim == 1 and values.dtype.kind in "biuf"
    return is_named(values, "array.array")


cdef object plain_dict(given):
    """A mapping of the standard library, or of a plain subclass, as a dict."""
    cls = type(given)
    if isinstance(given, dict):
        base = OrderedDict if isinstance(given, OrderedDict) else dict
        if cls is base or inherits(cls, base, ("__iter__", "keys", "__getitem__")):
            return dict(given)
    elif cls is MappingProxyType:
        # A proxy has no attribute for the mapping behind it.
        (inner,) = get_referents(given)
        return inner if type(inner) is dict else given
    elif cls is UserDict:
        return given.data if type(given.data) is dict else given
    elif cls is ChainMap:
        merged = {}
        for inner in reversed(given.maps):
            if type(inner) is not dict:
                return given
            merged.update(inner)
        return merged
    return given
