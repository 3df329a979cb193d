# Makes an object without running the Python function that is its `__init__`.
#
# A faulty call goes to that function after all, which words the error.


cdef object construct(
    PyObject* callee, PyObject* const* arguments, size_t count, PyObject* names
):
    cls = <object>callee
    cdef ObjectPlan plan = plan_of(cls)
    cdef Py_ssize_t index, positional = PyVectorcall_NARGS(count)
    # A table's fields are keyword-only.
    if plan is None or positional > (0 if plan.mark_offset else plan.count):
        return call_class(cls, arguments, count, names)
    obj = allocate(cls)
    for index in range(positional):
        fill_slot(obj, plan.slots[index].offset, <object>arguments[index])
    cdef Py_ssize_t filled = 0, given = positional
    if names != NULL:
        given += Py_SIZE(<object>names)
        if not positional:
            filled = fill_in_order(obj, plan.slots, plan.count, <tuple>names, arguments)
        values = arguments + positional
        if filled < given and not fill_by_name(plan, obj, <tuple>names, values, filled):
            return call_class(cls, arguments, count, names)
    if given < plan.count and not fill_defaults(plan, obj):
        return call_class(cls, arguments, count, names)
    if plan.mark_offset:
        fill_slot(obj, plan.mark_offset, None)
    return obj


cdef inline bint fill_by_name(
    ObjectPlan plan, obj, tuple names, PyObject* const* values, Py_ssize_t start
) except -1:
    """Fill slots of a new object, by the keywords from `start` on.

    Returns False if a name is unknown, or if its slot is full.
    """
    cdef PyObject** items = PySequence_Fast_ITEMS(names)
    cdef Py_ssize_t given, index = start - 1
    for given in range(start, len(names)):
        index = find_slot(plan, items[given], index + 1)
        if index < 0:
            return False
        if not fill_slot(obj, plan.slots[index].offset, <object>values[given]):
            return False
    return True


cdef inline Py_ssize_t find_slot(
    ObjectPlan plan, PyObject* name, Py_ssize_t start
) except -2:
    """The index of a field's slot, or -1.

    Keywords are mostly interned, and in the order of the fields. So the next few slots
    are tried before the dict.
    """
    cdef Py_ssize_t index
    for index in range(start, min(start + 8, plan.count)):
        if plan.slots[index].name == name:
            return index
    return plan.indexes.get(<object>name, -1) if type(<object>name) is str else -1


cdef inline bint fill_defaults(ObjectPlan plan, obj) except -1:
    """Fill the empty slots of a new object. False if one needs a new value."""
    cdef Py_ssize_t index
    if not flag_is_set(&plan.has_defaults):
        find_defaults(plan, type(obj))
    for index in range(plan.count):
        default = plan.defaults[index]
        if fill_slot(obj, plan.slots[index].offset, default) and default is MISSING:
            return False
    return True


cdef int find_defaults(ObjectPlan plan, cls) except -1:
    """Take the defaults from an object that `__init__` has made."""
    blank = call_class(cls, NULL, 0, NULL)
    values = [getattr(blank, name) for name in plan.indexes]
    immutable = (type(None), int, float, str, bytes)
    defaults = tuple([v if isinstance(v, immutable) else MISSING for v in values])
    with cython.critical_section(plan):
        if plan.defaults is None:
            plan.defaults = defaults
            set_flag(&plan.has_defaults)
    return 0
