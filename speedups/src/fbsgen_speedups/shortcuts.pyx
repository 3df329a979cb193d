# Goes from the plainest call of a method straight to the codec.
#
# For a small message, the method's Python frame would take a third of the time.

from types import MethodType


cdef extern from "Python.h":
    object PyObject_Vectorcall(object, PyObject* const*, size_t, PyObject*)

cdef extern from "interpreter.h":
    void call_as_method(object instance, vectorcallfunc* call)


@cython.final
@cython.no_gc
cdef class Shortcut:
    """Takes a method's place in its class. To all but a call, it is that method."""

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
            return codec.to_bytes(obj, False, False)
    return PyObject_Vectorcall((<Shortcut>callee).method, arguments, count, names)


cdef object call_from_bytes(
    PyObject* callee, PyObject* const* arguments, size_t count, PyObject* names
):
    if names == NULL and PyVectorcall_NARGS(count) == 2:
        codec = codec_of(<object>arguments[0])
        if codec is not None and arguments[0] == <PyObject*>codec.object_class:
            return codec.from_bytes(<object>arguments[1], 0, False, True)
    return PyObject_Vectorcall((<Shortcut>callee).method, arguments, count, names)


cdef object call_open(
    PyObject* callee, PyObject* const* arguments, size_t count, PyObject* names
):
    if names == NULL and PyVectorcall_NARGS(count) == 2:
        codec = codec_of(<object>arguments[0])
        if codec is not None:
            return codec.open(<object>arguments[0], <object>arguments[1], 0, False)
    return PyObject_Vectorcall((<Shortcut>callee).method, arguments, count, names)
