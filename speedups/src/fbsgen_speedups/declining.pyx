# How the engine hands a call to the Python engine.
#
# The engine words no errors, and leaves unusual input alone. For either it raises
# `Declined`, and the Python engine makes the whole call again. That is only safe if
# the first attempt has left no trace. So the engine changes a builder only at the end
# of a write, and declines rather than run the caller's code or consume an iterator.
# No other exception is caught: a bug, or a signal handler's error, reaches the caller.

from collections.abc import Iterator, Mapping
from enum import Enum
from types import MethodDescriptorType, MethodType


class Declined(Exception):
    """The Python engine must make this call. Callers never see this exception."""


declined_class = <PyObject*>Declined

cdef enum:
    # Deeper tables go to the Python engine, which has the recursion limit to go by.
    MAX_DEPTH = 128
    # Any stack has room for this many levels, so most calls never need to measure it.
    SAFE_DEPTH = 3


cdef int decline() except -1 with gil:
    raise Declined


cdef inline int check_depth(int depth) except -1 nogil:
    """Every recursive walk calls this, or at least `check_stack`, at each level."""
    if depth <= SAFE_DEPTH:
        return 0
    return decline() if depth > MAX_DEPTH else check_stack()


cdef struct Nesting:
    int depth
    uint16_t compounds_seen


cdef inline int descend(Nesting* nesting) except -1:
    """Enter a table or a struct. The caller lowers `depth` again when it leaves."""
    nesting.depth += 1
    check_depth(nesting.depth)
    # A small input that shares its parts can expand to a huge result, so let Ctrl-C
    # through whenever this 16-bit counter wraps.
    nesting.compounds_seen += 1
    return 0 if nesting.compounds_seen else PyErr_CheckSignals()


@cython.final
@cython.no_gc
cdef class declinable:
    """Decorates a method that may decline.

    If it does, `self._in_python(name)` gives the function that takes over.
    """

    cdef vectorcallfunc call
    cdef object method

    def __cinit__(self, method):
        if type(method) is not MethodDescriptorType:
            raise TypeError("expected a method of a native class")
        self.method, self.call = method, call_declinable
        call_as_method(self, &self.call)

    def __get__(self, obj, owner):
        return self if obj is None else MethodType(self, obj)

    def __call__(self, *arguments):
        items = PySequence_Fast_ITEMS(arguments)
        return call_declinable(<PyObject*>self, items, len(arguments), NULL)


cdef object call_declinable(
    PyObject* callee, PyObject* const* arguments, size_t count, PyObject* names
):
    cdef PyObject* method = <PyObject*>(<declinable>callee).method
    result = call_unless_declined(method, arguments, count, names)
    if result is not NotImplemented:
        return result
    name = (<declinable>callee).method.__name__
    function = (<object>arguments[0])._in_python(name)
    count = PyVectorcall_NARGS(count) - 1
    return PyObject_Vectorcall(function, arguments + 1, count, names)


cdef inline object accepted(result):
    """What a function that we borrow from Python returned, unless it refused."""
    if result is NotImplemented:
        decline()
    return result


# The packages whose values Python may convert in the middle of a native call.
cdef frozenset KNOWN_PACKAGES = frozenset(
    "builtins array decimal fractions numpy pandas polars pyarrow".split()
)


cdef int decline_foreign_code(value, int depth) except -1:
    """Decline if converting a value, or a part of it, might run the caller's code.

    That code would run a second time if the engine declined later in the call. An
    iterator is declined too, as it would be empty the second time.
    """
    cls = type(value)
    check_depth(depth)
    if cls is int or cls is float or cls is str or cls is bool or value is None:
        return 0
    if cls is list or cls is tuple or cls is dict:
        for part in list(value.values()) if cls is dict else value:
            decline_foreign_code(part, depth + 1)
        return 0
    if numpy_number_kind(value) or isinstance(value, Enum):
        return 0
    descriptor = getattr(cls, "_descriptor", None)
    package = cls.__module__.partition(".")[0]
    if isinstance(value, dict) and package in ("builtins", "collections"):
        parts = list(dict.values(value))
    elif cls is getattr(descriptor, "object_class", None):
        parts = [getattr(value, name, None) for name in cls.__slots__]
    elif cls is getattr(descriptor, "reader_class", None):
        return 0
    elif isinstance(value, VectorBase):
        return 0
    elif package not in KNOWN_PACKAGES or isinstance(value, (Iterator, Mapping)):
        return decline()
    else:
        # An array of Python objects may hold anything.
        holds_objects = getattr(getattr(value, "dtype", None), "char", "") == "O"
        parts = [value.tolist()] if holds_objects else ()
    for part in parts:
        decline_foreign_code(part, depth + 1)
    return 0


# The rest decline where the call of Python's API that they make would raise an error.


cdef inline int64_t exact_int(object value) except? -1:
    cdef int64_t number = 0
    cdef int overflow = 0
    if not PyLong_CheckExact(value):
        decline()
    if not small_int(value, &number):
        number = PyLong_AsLongLongAndOverflow(value, &overflow)
    return decline() if overflow else number


cdef bytes utf8_bytes(text):
    if not isinstance(text, str):
        decline()
    try:
        return str.encode(text)
    except UnicodeEncodeError:
        decline()


cdef inline str exact_str(text):
    """A string as a plain `str`, if it is of a subclass."""
    if type(text) is str:
        return text
    return str.__str__(text) if isinstance(text, str) else decline()


cdef int borrow_buffer(obj, Py_buffer* view, int flags) except -1:
    try:
        return PyObject_GetBuffer(obj, view, flags)
    except (BufferError, TypeError, ValueError):
        return decline()


cdef object byte_view(data):
    """A new, flat memoryview of the bytes of any contiguous buffer."""
    cdef Py_buffer* view
    try:
        memory = PyMemoryView_FromObject(data)
        view = PyMemoryView_GET_BUFFER(memory)
        is_flat = view.ndim == 1 and PyBuffer_IsContiguous(view, b"C")
        return memory if is_flat and not strcmp(view.format, "B") else memory.cast("B")
    except (BufferError, TypeError, ValueError):
        decline()
