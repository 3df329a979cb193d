# Compares two objects, by the rules of the support's `api/equality.py`.
#
# A field with unusual values is not declined, but handed to that module by itself. So
# nothing is compared twice, and one array does not slow down all that lies around it.

cdef enum:
    # This answer, besides true and false, means that the Python code must decide.
    UNSURE = -1
    FAILED = -2


cdef object eq_method(method, PyObject* const* args, size_t count, PyObject* names):
    cdef ObjectPlan plan = plan_for_call(args, count, names, 2)
    if plan is None or type(<object>args[0]) is not type(<object>args[1]):
        return PyObject_Vectorcall(method, args, count, names)
    one, other = <object>args[0], <object>args[1]
    # From now on, the operator need not look up this method and call it.
    set_comparison(type(one), compare)
    return are_equal(plan, one, other)


cdef object compare(one, other, int operator):
    cdef ObjectPlan plan
    if (operator == Py_EQ or operator == Py_NE) and type(one) is type(other):
        plan = plan_of(type(one))
        if plan is not None:
            return are_equal(plan, one, other) == (operator == Py_EQ)
    return compare_by_method(one, other, operator)


cdef inline bint are_equal(ObjectPlan plan, one, other) except -1:
    try:
        return equal_fields(plan, one, other, 0)
    except RecursionError:
        raise one._equality.too_deep(one._descriptor.label) from None


cdef inline int equal_objects(ObjectPlan plan, one, other, int depth) except FAILED:
    if depth <= SAFE_DEPTH:
        return equal_fields(plan, one, other, depth)
    enter_level(depth)
    try:
        return equal_fields(plan, one, other, depth)
    finally:
        Py_LeaveRecursiveCall()


cdef int equal_fields(ObjectPlan plan, one, other, int depth) except FAILED:
    cdef Slot* slot
    cdef int answer
    cdef Py_ssize_t index
    for index in range(plan.count):
        slot = &plan.slots[index]
        if slot.tag_offset and not has_same_tag(slot, one, other):
            answer = UNSURE
        elif is_slot_shared(one, other, slot.offset) or (<FieldPlan>slot.field).is_tag:
            continue
        else:
            left = slot_or(one, slot.offset, MISSING)
            right = slot_or(other, slot.offset, MISSING)
            answer = equal_values(<FieldPlan>slot.field, left, right, depth)
        if answer == UNSURE:
            # The Python code may come back here, and the depth then starts from 0.
            check_stack()
            field = (<FieldPlan>slot.field).descriptor
            answer = bool(one._equality.same_field(field, one, other))
        if not answer:
            return False
    return True


cdef bint has_same_tag(Slot* slot, one, other) except -1:
    """Whether the tags that two objects hold for a union plainly mean the same."""
    if not is_slot_shared(one, other, slot.tag_offset):
        return False
    left, right = slot_or(one, slot.offset, None), slot_or(other, slot.offset, None)
    if not slot.is_single:
        return left is None and right is None
    return type(left) is type(right)


cdef inline int equal_values(FieldPlan field, left, right, int depth) except FAILED:
    if type(left) is not type(right) or left is MISSING:
        return UNSURE
    if field.is_number:
        return equal_numbers(field.number.code, left, right)
    if field.shape == SINGLE:
        return equal_elements(field, left, right, depth)
    if field.element == SCALAR:
        return equal_number_vectors(field, left, right)
    if type(left) is list:
        return equal_lists(field, <list>left, <list>right, depth)
    return UNSURE


cdef inline int equal_numbers(Code code, left, right) except FAILED:
    """Compare two values of one class. Floats count as stored, and NaN equals NaN."""
    if compare_plain_numbers(left, right) == 1:
        return True
    if code < FLOAT32:
        return bool(left == right)
    if not PyFloat_CheckExact(left):
        return UNSURE
    cdef double one = PyFloat_AS_DOUBLE(left), other = PyFloat_AS_DOUBLE(right)
    if isnan(one) or isnan(other):
        return isnan(one) and isnan(other)
    if code == FLOAT64:
        return False
    if max(fabs(one), fabs(other)) >= FLOAT32_OVERFLOW:
        return UNSURE
    return <float>one == <float>other


cdef inline int equal_number_vectors(FieldPlan field, left, right) except FAILED:
    cdef int answer = UNSURE
    if type(left) is list:
        answer = compare_plain_lists(left, right)
    elif type(left) is bytes:
        answer = left == right
    # Elsewhere, values that differ may still be stored alike.
    cdef bint is_exact = BOOL < field.number.code < FLOAT32 and not field.holds_buffer
    return answer if answer or is_exact else UNSURE


cdef inline int equal_elements(FieldPlan field, left, right, int depth) except FAILED:
    """Compare two strings or objects of one class."""
    if type(left) is str:
        return <str>left == <str>right
    cdef ObjectPlan plan = plan_of_element(field, left)
    return UNSURE if plan is None else equal_objects(plan, left, right, depth + 1)


cdef int equal_lists(FieldPlan field, list left, list right, int depth) except FAILED:
    cdef Py_ssize_t index, count = len(left)
    cdef int answer
    if len(right) != count:
        return False
    try:
        # Python takes a whole field, so it must be known first that it is not needed.
        for index in range(count):
            if not is_plain_pair(field, get_item(left, index), get_item(right, index)):
                return UNSURE
        for index in range(count):
            one, other = get_item(left, index), get_item(right, index)
            if one is other:
                continue
            answer = UNSURE
            if type(one) is type(other):
                answer = equal_elements(field, one, other, depth)
            if answer != 1:
                return answer
    except Declined:
        return UNSURE
    except (TypeError, ValueError) as error:
        if isinstance(error.__context__, RecursionError):
            raise
        return False
    return True


cdef inline bint is_plain_pair(FieldPlan field, one, other) except -1:
    if type(one) is not type(other):
        return False
    return one is None or type(one) is str or plan_of_element(field, one) is not None
