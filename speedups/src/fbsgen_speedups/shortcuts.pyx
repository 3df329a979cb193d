# Sends a call such as `obj.to_bytes()` straight to the codec, if it has no options.
#
# For a small message, the method's Python frame would take a third of the time.

# Looking a method up on each call would cost much of what the shortcut saves.
cdef object TO_BYTES = Codec.to_bytes, FROM_BYTES = Codec.from_bytes, OPEN = Codec.open


@cython.final
@cython.no_gc
cdef class Shortcut:
    """Takes a method's place in its class. Its attributes are the method's."""

    cdef vectorcallfunc call
    cdef object method
    cdef object __weakref__

    def __cinit__(self, str job, method):
        self.method = method
        if job == "to_bytes":
            self.call = call_to_bytes
        elif job == "from_bytes":
            self.call = call_from_bytes
        elif job == "open":
            self.call = call_open
        call_as_method(self, &self.call)

    def __get__(self, obj, owner):
        return self.method if obj is None else MethodType(self, obj)

    def __call__(self, *arguments, **options):
        return self.method(*arguments, **options)

    def __getattribute__(self, name):
        return getattr(self.method, name)


cdef inline Codec codec_of(cls):
    codec = getattr(cls, "_codec", None)
    return <Codec>codec if type(codec) is Codec else None


cdef object call_to_bytes(
    PyObject* callee, PyObject* const* arguments, size_t count, PyObject* names
):
    if names == NULL and PyVectorcall_NARGS(count) == 1:
        obj = <object>arguments[0]
        codec = codec_of(type(obj))
        if codec is not None:
            return TO_BYTES(codec, obj, False, False)
    return PyObject_Vectorcall((<Shortcut>callee).method, arguments, count, names)


cdef object call_from_bytes(
    PyObject* callee, PyObject* const* arguments, size_t count, PyObject* names
):
    if names == NULL and PyVectorcall_NARGS(count) == 2:
        codec = codec_of(<object>arguments[0])
        if codec is not None and arguments[0] == <PyObject*>codec.object_class:
            return FROM_BYTES(codec, <object>arguments[1], 0, False, True)
    return PyObject_Vectorcall((<Shortcut>callee).method, arguments, count, names)


cdef object call_open(
    PyObject* callee, PyObject* const* arguments, size_t count, PyObject* names
):
    if names == NULL and PyVectorcall_NARGS(count) == 2:
        codec = codec_of(<object>arguments[0])
        if codec is not None:
            return OPEN(codec, <object>arguments[0], <object>arguments[1], 0, False)
    return PyObject_Vectorcall((<Shortcut>callee).method, arguments, count, names)
