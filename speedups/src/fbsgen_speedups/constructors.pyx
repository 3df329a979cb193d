# Makes a struct's object from positional arguments without running its `__init__`.
#
# Programs make one such object for every struct that they write, and the dataclass's
# Python function would take longer than all of the writing.

# By object class: its plan.
cdef dict CONSTRUCTED = {}


cdef int install_constructor(Compound compound) except -1:
    CONSTRUCTED[compound.object_class] = compound
    set_constructor(compound.object_class, construct)
    return 0


cdef object construct(
    PyObject* callee, PyObject* const* arguments, size_t count, PyObject* names
):
    cls = <object>callee
    cdef Compound compound = <Compound>CONSTRUCTED[cls]
    cdef tuple fields = compound.fields
    if (
        names != NULL
        or PyVectorcall_NARGS(count) != len(fields)
        or not has_plain_instances(cls)
        or not is_as_generated(compound)
    ):
        return call_class(cls, arguments, count, names)
    obj = allocate(cls)
    for index in range(len(fields)):
        offset = (<FieldPlan>fields[index]).object_offset
        set_slot(obj, offset, <object>arguments[index])
    return obj
