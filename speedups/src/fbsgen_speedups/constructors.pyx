# Makes a struct's object from positional arguments without running its `__init__`.
#
# Programs make one such object for every struct that they write, and the dataclass's
# Python function would take longer than all of the writing.

# By object class: its plan, and the `__init__` that `construct` stands in for.
cdef dict CONSTRUCTED = {}


cdef int install_constructor(Compound compound) except -1:
    cls = compound.object_class
    init = cls.__init__
    # A program may have put an `__init__` of its own in the generated one's place.
    if init is getattr(cls, "_generated_init", None):
        CONSTRUCTED[cls] = compound, init
        set_constructor(cls, construct)
    return 0


cdef object construct(
    PyObject* callee, PyObject* const* arguments, size_t count, PyObject* names
):
    cls = <object>callee
    cdef tuple known = CONSTRUCTED[cls]
    cdef tuple fields = (<Compound>known[0]).fields
    if (
        names != NULL
        or PyVectorcall_NARGS(count) != len(fields)
        or not has_plain_instances(cls)
        or cls.__init__ is not known[1]
    ):
        return call_class(cls, arguments, count, names)
    obj = allocate(cls)
    for index in range(len(fields)):
        offset = (<FieldPlan>fields[index]).object_offset
        set_slot(obj, offset, <object>arguments[index])
    return obj
