# Copies and pickles objects, by the rules of the support's `api/object_state.py`.

import copyreg

cdef object NEW_OBJECT = copyreg.__newobj__
cdef dict REGISTERED_REDUCERS = copyreg.dispatch_table


cdef inline bint copy_slots(ObjectPlan plan, obj, copy) except -1:
    """Fill the empty slots of a new object from another. False if Python must do it."""
    if plan.mark_offset:
        fill_slot(copy, plan.mark_offset, slot_or(obj, plan.mark_offset, None))
    return copy_lasting(obj, plan.slots, plan.count, copy)


cdef inline object shallow_copy(ObjectPlan plan, obj):
    """The copy, or None if Python must make it."""
    if plan is None or type(obj) in REGISTERED_REDUCERS:
        return None
    copy = allocate(type(obj))
    return copy if copy_slots(plan, obj, copy) else None


cdef object replace_method(
    method, PyObject* const* args, size_t count, PyObject* names
):
    cdef ObjectPlan plan = plan_for_call(args, count, NULL, 1)
    if plan is not None:
        obj = <object>args[0]
        copy = allocate(type(obj))
        if names == NULL or fill_by_name(plan, copy, <tuple>names, args + 1, 0):
            if copy_slots(plan, obj, copy):
                return copy
    return PyObject_Vectorcall(method, args, count, names)


cdef object copy_method(method, PyObject* const* args, size_t count, PyObject* names):
    cdef ObjectPlan plan = plan_for_call(args, count, names, 1)
    copy = None if plan is None else shallow_copy(plan, <object>args[0])
    return PyObject_Vectorcall(method, args, count, names) if copy is None else copy


cdef object deepcopy_method(
    method, PyObject* const* args, size_t count, PyObject* names
):
    cdef ObjectPlan plan = plan_for_call(args, count, names, 2)
    # The Python code may come back here, and the depth then starts from 0.
    check_stack()
    if plan is not None and type(<object>args[1]) is dict:
        obj = <object>args[0]
        copy = shallow_copy(plan, obj)
        if copy is not None:
            deepen(plan, copy, <dict>args[1], id_of(obj), 0)
            return copy
    return PyObject_Vectorcall(method, args, count, names)


cdef inline object id_of(value):
    return <size_t><PyObject*>value


cdef int deepen(ObjectPlan plan, copy, dict memo, original_id, int depth) except -1:
    """Turn a shallow copy into a deep one."""
    cdef Py_ssize_t index
    cdef Slot* slot
    memo[original_id] = copy
    for index in range(plan.count):
        slot = &plan.slots[index]
        value = slot_or(copy, slot.offset, None)
        if not is_immutable(<FieldPlan>slot.field, value):
            value = deep_copy(<FieldPlan>slot.field, value, memo, depth + 1)
            set_slot(copy, slot.offset, value)
    return 0


cdef inline bint is_immutable(FieldPlan field, value) noexcept:
    """Whether a value is its own deep copy. False is always a safe answer."""
    cdef int64_t number = 0
    cls = type(value)
    if cls is int or cls is float or cls is str or cls is bytes or cls is bool:
        return True
    if field.element == SCALAR and field.number.members is not None:
        if small_int(value, &number) and 0 <= number < 256:
            return field.number.small_members[number] is value
    return value is None


cdef object deep_copy(FieldPlan field, value, dict memo, int depth):
    """What `copy.deepcopy(value, memo)` gives, for a field's value or a part of it."""
    cdef ObjectPlan plan
    key = id_of(value)
    copy = memo.get(key, MISSING)
    if copy is not MISSING:
        return copy
    # A list and the objects in it count as one level.
    enter_level(depth // 2)
    try:
        if type(value) is list:
            copy = memo[key] = []
            for item in (<list>value)[:]:
                if not is_immutable(field, item):
                    item = deep_copy(field, item, memo, depth + 1)
                (<list>copy).append(item)
        else:
            plan = plan_of_element(field, value)
            copy = shallow_copy(plan, value)
            if copy is None:
                from copy import deepcopy

                return deepcopy(value, memo)
            deepen(plan, copy, memo, key, depth)
    finally:
        Py_LeaveRecursiveCall()
    keep_alive(value, memo)
    return copy


cdef inline int keep_alive(original, dict memo) except -1:
    """Keep the id of a copied value from being used again, where `deepcopy` does."""
    key = id_of(memo)
    originals = memo.get(key)
    if originals is None:
        originals = memo[key] = []
    originals.append(original)
    return 0


cdef object reduce_method(method, PyObject* const* args, size_t count, PyObject* names):
    cdef ObjectPlan plan = plan_for_call(args, count, names, 2)
    cdef int64_t protocol = 0
    # The pickler calls itself for each level of objects, and does not watch the stack.
    check_stack()
    if plan is not None and small_int(<object>args[1], &protocol) and protocol > 1:
        state = compact_state(plan, <object>args[0])
        if state is not None:
            return NEW_OBJECT, plan.class_alone, state
    return PyObject_Vectorcall(method, args, count, names)


cdef inline object compact_state(ObjectPlan plan, obj):
    """The names and then the values, or None if Python must make the state."""
    if plan.mark_offset and is_slot_filled(obj, plan.mark_offset):
        return None
    return lasting_values(obj, plan.slots, plan.count, plan.pickled_names)


cdef object setstate_method(
    method, PyObject* const* args, size_t count, PyObject* names
):
    cdef ObjectPlan plan = plan_for_call(args, count, names, 2)
    cdef Py_ssize_t index
    if plan is None or not has_same_fields(plan, <object>args[1]):
        return PyObject_Vectorcall(method, args, count, names)
    obj, state = <object>args[0], <tuple>args[1]
    for index in range(plan.count):
        set_slot(obj, plan.slots[index].offset, state[index + 1])
    if plan.mark_offset:
        set_slot(obj, plan.mark_offset, None)


cdef inline bint has_same_fields(ObjectPlan plan, state) except -1:
    """Whether a state is compact, and from a class with just these fields."""
    if type(state) is not tuple or len(<tuple>state) != plan.count + 1:
        return False
    names = (<tuple>state)[0]
    return type(names) is str and <str>names == plan.pickled_names
