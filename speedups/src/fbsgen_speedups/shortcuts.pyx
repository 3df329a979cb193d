# Sends a call such as `obj.to_bytes()` straight to the codec, if it has no options
# or only `size_prefixed`. The special methods of objects go to their native forms.
#
# For a small message, the method's Python frame would take a third of the time.

from operator import itemgetter


cdef enum Job:
    TO_BYTES
    FROM_BYTES
    OPEN
    UNPACK
    EQ
    REPLACE
    COPY
    DEEPCOPY
    REDUCE
    SETSTATE


cdef dict JOBS = {
    "to_bytes": TO_BYTES,
    "from_bytes": FROM_BYTES,
    "open": OPEN,
    "unpack": UNPACK,
    "__eq__": EQ,
    "__replace__": REPLACE,
    "__copy__": COPY,
    "__deepcopy__": DEEPCOPY,
    "__reduce_ex__": REDUCE,
    "__setstate__": SETSTATE,
}


@cython.final
@cython.no_gc
cdef class Shortcut:
    """Takes a method's place in its class. Its attributes are the method's."""

    cdef vectorcallfunc call
    cdef Job job
    cdef object method
    cdef object __weakref__

    def __cinit__(self, str job, method):
        self.job, self.method = JOBS[job], method
        self.call = call_shortcut
        if self.job >= EQ:
            self.call = call_special_method
        call_as_method(self, &self.call)

    def __get__(self, obj, owner):
        if obj is not None:
            return PyMethod_New(self, obj)
        # The module `copy` takes these two from the class, and they should stay quick.
        return self if self.job == COPY or self.job == REPLACE else self.method

    def __call__(self, *arguments, **options):
        return self.method(*arguments, **options)

    def __getattribute__(self, name):
        if name == "__reduce_ex__":
            # From Python 3.15 on, `cls.to_bytes` may give this object without asking
            # `__get__`. It then pickles and copies as the method that it stands for.
            return lambda protocol: (itemgetter(0), ((self.method,),))
        return getattr(self.method, name)


cdef object call_shortcut(
    PyObject* callee, PyObject* const* arguments, size_t count, PyObject* names
):
    job = (<Shortcut>callee).job
    cdef bint is_on_instance = job == TO_BYTES or job == UNPACK
    cdef Py_ssize_t positional = 1 if is_on_instance else 2
    is_simple = names == NULL or job != UNPACK and <object>names == ("size_prefixed",)
    if is_simple and PyVectorcall_NARGS(count) == positional:
        prefixed = names != NULL and bool(<object>arguments[positional])
        first = <object>arguments[0]
        cls = type(first) if is_on_instance else first
        found = class_attribute(cls, "_codec") if isinstance(cls, type) else None
        if type(found) is Codec:
            codec = <Codec>found
            try:
                if job == TO_BYTES:
                    return write_buffer(codec, first, prefixed, False, False)
                if job == UNPACK:
                    source = source_of(first)
                    pos = (<ReaderBase>first).pos
                    return unpack_root(codec, source, pos, True, True)
                data = <object>arguments[1]
                if job == OPEN:
                    return open_buffer(codec, first, data, 0, prefixed, True)
                if first is codec.object_class:
                    return unpack_buffer(codec, data, 0, prefixed, True, True, True)
            except Declined:
                pass  # The method will try once more, and then turn to Python.
    return PyObject_Vectorcall((<Shortcut>callee).method, arguments, count, names)


cdef object call_special_method(
    PyObject* callee, PyObject* const* arguments, size_t count, PyObject* names
):
    job, method = (<Shortcut>callee).job, (<Shortcut>callee).method
    if job == EQ:
        return eq_method(method, arguments, count, names)
    if job == REPLACE:
        return replace_method(method, arguments, count, names)
    if job == COPY:
        return copy_method(method, arguments, count, names)
    if job == DEEPCOPY:
        return deepcopy_method(method, arguments, count, names)
    if job == REDUCE:
        return reduce_method(method, arguments, count, names)
    return setstate_method(method, arguments, count, names)
