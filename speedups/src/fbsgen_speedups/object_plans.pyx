# What the jobs on objects know of an object class, and when they may do its work.
#
# They only take instances of the generated class itself, and only while no program has
# replaced a member that they bypass. The support's Python methods do all other calls.

from sys import intern


cdef extern from "objects.h":
    cdef struct Slot:
        Py_ssize_t offset, tag_offset
        bint is_single
        PyObject* name
        PyObject* field

    ctypedef object (*richcmpfunc)(object, object, int)
    richcmpfunc compare_by_method
    object class_attribute(object cls, object name)
    void manage_instances(object cls, vectorcallfunc constructor)
    void set_comparison(object cls, richcmpfunc comparison)
    object call_class(object cls, PyObject* const* args, size_t count, PyObject* names)
    bint fill_slot(object obj, Py_ssize_t offset, object value)
    Py_ssize_t fill_in_order(
        object obj, Slot* slots, Py_ssize_t count, tuple names, PyObject* const* values
    )
    bint copy_lasting(object obj, Slot* slots, Py_ssize_t count, object copy)
    object lasting_values(object obj, Slot* slots, Py_ssize_t count, object first)
    object slot_or(object obj, Py_ssize_t offset, object missing)
    bint is_slot_shared(object one, object other, Py_ssize_t offset)
    int compare_plain_numbers(object left, object right)
    int compare_plain_lists(object left, object right)


# Each of these must be the support's shortcut of that name, or else what `object` has.
cdef tuple OBJECT_PROTOCOLS = (
    "__new__", "__del__", "__getattribute__", "__setattr__", "__eq__", "__ne__",
    "__replace__", "__copy__", "__deepcopy__", "__reduce_ex__", "__reduce__",
    "__getnewargs__", "__getnewargs_ex__", "__getstate__", "__setstate__",
)
# Stands for the value of an empty slot.
cdef object MISSING = object()


@cython.final
@cython.no_gc
cdef class ObjectPlan:
    cdef Slot* slots
    cdef Py_ssize_t count
    # The offset of the slot for the mark, or 0 for a struct.
    cdef Py_ssize_t mark_offset
    # By the interned name of a field: the index of its slot.
    cdef dict indexes
    # The names of all the fields, as the state in a pickle starts with them.
    cdef str pickled_names
    # A tuple of just the class. A pickle stores it once if all objects share it.
    cdef tuple class_alone
    # Each field's default, or MISSING if every object gets a new one. The constructor
    # sets this, as finding it takes much longer than the rest of the plan.
    cdef tuple defaults
    cdef int has_defaults

    def __cinit__(self, Compound compound not None):
        cdef FieldPlan field
        self.slots = <Slot*>scratch(NULL, 0, (compound.field_count + 1) * sizeof(Slot))
        self.mark_offset, self.indexes = compound.mark_offset, {}
        for field in compound.fields:
            if field.object_offset:
                name = intern(field.name)
                self.indexes[name] = self.count
                slot = &self.slots[self.count]
                slot.name, slot.field = <PyObject*>name, <PyObject*>field
                slot.offset, slot.tag_offset = field.object_offset, 0
                slot.is_single = field.shape == SINGLE
                if field.element == UNION:
                    slot.tag_offset = field.tag_field.object_offset
                self.count += 1
        self.pickled_names = " ".join(self.indexes)
        self.class_alone = (compound.object_class,)

    def __dealloc__(self):
        PyMem_Free(self.slots)


cdef inline ObjectPlan plan_of(cls):
    """The plan of a generated object class, or None if Python must do its jobs."""
    codec = class_attribute(cls, "_codec")
    if type(codec) is not Codec:
        return None
    return plan_if_plain(<Compound>codec, cls)


cdef inline ObjectPlan plan_if_plain(Compound compound, cls):
    """As `plan_of`, for a class that may be this compound's."""
    if cls is not compound.object_class:
        return None
    cdef uint64_t version = class_version(cls)
    if version == compound.plain_version and flag_is_set(&compound.has_object_plan):
        return <ObjectPlan>compound.object_plan
    return None if version == compound.altered_version else checked_plan(compound)


cdef ObjectPlan checked_plan(Compound compound):
    """Look at a class that is new or has changed, and remember what was found."""
    cls = compound.object_class
    try:
        planned_for_bytes(compound)
    except Declined:
        return None
    if not flag_is_set(&compound.has_object_plan):
        with compound.support.planning_lock:
            if compound.object_plan is None:
                compound.object_plan = ObjectPlan(compound)
                set_flag(&compound.has_object_plan)
    # The version is taken first, so that a change during the check is seen next time.
    cdef uint64_t version = renewed_class_version(cls) or NEVER_CHECKED
    if not has_generated_object_members(compound) or not has_plain_protocols(compound):
        compound.altered_version = version
        return None
    compound.plain_version = version
    return <ObjectPlan>compound.object_plan


cdef bint has_plain_protocols(Compound compound) except -1:
    for name in OBJECT_PROTOCOLS:
        expected = compound.support.shortcuts.get(name, class_attribute(object, name))
        if class_attribute(compound.object_class, name) is not expected:
            return False
    return True


cdef inline ObjectPlan plan_of_element(FieldPlan field, value):
    if field.compound is None:
        return plan_of(type(value))
    return plan_if_plain(field.compound, type(value))


cdef inline ObjectPlan plan_for_call(
    PyObject* const* arguments, size_t count, PyObject* names, Py_ssize_t expected
):
    """The plan for a method's `self`, if the call has just the expected arguments."""
    if names != NULL or PyVectorcall_NARGS(count) != expected:
        return None
    return plan_of(type(<object>arguments[0]))


cdef inline int enter_level(int depth) except -1:
    """Go one level deeper into objects. `Py_LeaveRecursiveCall` must follow."""
    if depth > SAFE_DEPTH:
        check_stack()
        # Objects that share their parts can take very long, so let Ctrl-C through.
        PyErr_CheckSignals()
        # From Python 3.12 on, the call below no longer goes by this limit.
        if depth > Py_GetRecursionLimit():
            raise RecursionError("maximum recursion depth exceeded in nested objects")
    return Py_EnterRecursiveCall(" in nested objects")
