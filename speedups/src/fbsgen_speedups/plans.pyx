# Descriptors in the form that the walks need. A record is planned on first use.

from _thread import RLock

# The members of `Kind` in the descriptors, with their numbers.
cdef enum Kind:
    SCALAR = 1
    STRUCT
    STRING
    TABLE
    UNION
    UNION_TAG
    BYTES
    SCALAR_VECTOR
    STRUCT_VECTOR
    STRING_VECTOR
    TABLE_VECTOR
    UNION_VECTOR
    UNION_TAG_VECTOR
    SCALAR_ARRAY
    STRUCT_ARRAY


@cython.no_gc
cdef class Support:
    """What the engine knows of one copy of `fbs_support`."""

    cdef object python_engine
    cdef object planning_lock
    # Whether the runtime can find the vtables that we write, and we those of its own.
    cdef bint shares_vtables
    # By descriptor: each Number, UnionPlan and FieldPlan made so far.
    cdef dict plans
    # The classes of vectors of strings or unions, enums, structs and tables.
    cdef tuple vector_classes
    # How many calls were handed to the Python engine. Threads may lose a count.
    cdef readonly uint64_t fallbacks

    def __cinit__(self, python_engine):
        self.python_engine = python_engine
        self.planning_lock = RLock()
        self.shares_vtables = python_engine.SHARES_VTABLES
        self.plans = {}

    cdef object python(self):
        self.fallbacks += 1
        return self.python_engine

    cdef Number number(self, descriptor):
        found = self.plans.get(descriptor)
        return found or self.plans.setdefault(descriptor, Number(self, descriptor))

    cdef UnionPlan union(self, descriptor):
        found = self.plans.get(descriptor)
        return found or self.plans.setdefault(descriptor, UnionPlan(self, descriptor))


@cython.final
@cython.no_gc
cdef class UnionPlan:
    cdef Number tags
    # By tag: a Record, or None for a string.
    cdef dict members
    # By the class of a value: the first tag that holds it.
    cdef dict first_tags

    def __cinit__(self, Support support not None, descriptor):
        self.tags = support.number(descriptor.tags)
        self.first_tags = dict(descriptor.first_tags)
        self.members = {
            tag: record_of(member) if hasattr(member, "reader_class") else None
            for tag, member in descriptor.members.items()
        }


cdef inline object tag_number(UnionPlan union, uint64_t bits):
    cdef Code code = union.tags.code
    return <object>bits if code == UINT64 else <object>as_integer(code, bits)


@cython.final
@cython.no_gc
cdef class FieldPlan:
    """A field. Attributes that are not explained here are the descriptor's."""

    cdef Kind kind
    cdef int slot, length, alignment, vector_alignment, offset_size, length_size
    cdef int64_t offset, size, element_size
    cdef bint is_inline, optional, required, key, shared, flexbuffer
    # Its place among the record's fields, and so among the arguments of `create`.
    cdef int index
    # Where an object keeps it; 0 for a tag that the object leaves out.
    cdef Py_ssize_t object_offset
    cdef uint64_t default_bits
    cdef object default_value, name, descriptor
    cdef Support support
    # The element: the one of these three that suits the kind.
    cdef Number number
    cdef Record record
    cdef UnionPlan union
    cdef Record nested
    cdef FieldPlan tag_field

    def __cinit__(self, Support support not None, field):
        self.support, self.descriptor, self.name = support, field, field.name
        self.kind, self.is_inline = <Kind>(<int>field.kind), field.is_inline
        self.slot, self.offset, self.length = field.slot, field.offset, field.length
        self.size, self.alignment = field.size, field.alignment
        self.element_size = field.element_size
        self.vector_alignment = field.vector_alignment
        self.offset_size, self.length_size = field.offset_size, field.length_size
        self.optional, self.required = field.optional, field.required
        self.key, self.shared = field.key, field.shared
        self.flexbuffer, self.default_value = field.flexbuffer, field.default
        if field.nested:
            self.nested = record_of(field.nested)
        if self.kind in (STRUCT, TABLE, STRUCT_VECTOR, TABLE_VECTOR, STRUCT_ARRAY):
            self.record = record_of(field.element)
        elif self.kind in (UNION, UNION_VECTOR):
            self.union = support.union(field.element)
            self.tag_field = support.plans.get(field.tag_field)
            if self.tag_field is None:
                self.tag_field = FieldPlan(support, field.tag_field)
        elif self.kind not in (STRING, STRING_VECTOR):
            self.number = support.number(field.element)
            if self.default_value is not None:
                convert(self.number, self.default_value, &self.default_bits)


cdef enum Action:
    # The first three are for scalars whose usual values need no closer look.
    PUT_INT
    PUT_FLOAT32
    PUT_FLOAT64
    PUT_SCALAR
    PUT_OFFSET
    PUT_TAG
    PUT_OTHER


cdef struct Step:
    # What writing needs of a field, in a row of an array for speed.
    Action action
    # Shifts a value's bits to the top of a uint64_t.
    int shift
    int64_t index, slot, size, alignment, offset, object_offset
    # A value whose bits are these is not stored, unless `is_always_stored`.
    uint64_t default_bits, is_always_stored
    # An int fits if it is at most `span` above `minimum`.
    uint64_t minimum, span
    PyObject* field


@cython.no_gc
cdef class Record:
    """A table or a struct. Only the first four attributes precede `planned`."""

    cdef Support support
    cdef object descriptor, reader_class, object_class
    cdef int is_planned
    # A JsonRecord, once the flag is set.
    cdef object json_plan
    cdef int has_json_plan
    cdef bint is_struct
    cdef tuple fields
    cdef FieldPlan key
    cdef int alignment
    # A struct's size, or the most that a table and its vtable can take.
    cdef int64_t size
    # One for each field, and for a table in the order of writing.
    cdef Step* steps
    cdef Py_ssize_t field_count
    # The rest is for tables.
    cdef int slot_count, prefix_size
    cdef bytes identifier
    # The fields behind an offset, tags aside.
    cdef tuple children
    # Whether some slot is deprecated, and so has no field.
    cdef bint has_gaps
    # The `object_offset` of each field.
    cdef Py_ssize_t* object_offsets

    def __cinit__(self, Support support not None, descriptor):
        self.support, self.descriptor = support, descriptor
        self.reader_class = descriptor.reader_class
        self.object_class = descriptor.object_class

    def __dealloc__(self):
        PyMem_Free(self.object_offsets)
        PyMem_Free(self.steps)


cdef Record record_of(descriptor):
    return <Record?>descriptor.reader_class._codec


cdef inline int planned(Record record) except -1:
    """Call this before using a record's plan."""
    if not flag_is_set(&record.is_planned):
        plan_once(record)
    return 0


cdef int plan_once(Record record) except -1:
    with record.support.planning_lock:
        if not record.is_planned:
            plan(record)
            set_flag(&record.is_planned)
            install_accessors(record)
            if record.is_struct:
                install_constructor(record)
    return 0


cdef int plan(Record record) except -1:
    cdef FieldPlan field
    descriptor, cls, fields = record.descriptor, record.object_class, []
    if not issubclass(record.reader_class, ReaderBase):
        give_up()
    held = set(descriptor.object_fields)
    for described in descriptor.fields:
        field = record.support.plans[described] = FieldPlan(record.support, described)
        field.index = len(fields)
        if described in held:
            field.object_offset = slot_offset(cls, getattr(cls, field.name))
            if not field.object_offset:
                give_up()
        if field.key:
            record.key = field
        fields.append(field)
    record.fields, record.alignment = tuple(fields), descriptor.alignment
    record.is_struct = not hasattr(descriptor, "slot_count")
    record.field_count = len(fields)
    record.steps = <Step*>scratch(NULL, 0, (len(fields) + 1) * sizeof(Step))
    order = descriptor.fields if record.is_struct else descriptor.write_order
    for index, described in enumerate(order):
        record.steps[index] = step_for(record.support.plans[described])
    if record.is_struct:
        record.size = descriptor.size
        return 0
    record.slot_count = descriptor.slot_count
    record.prefix_size = descriptor.prefix_size
    record.identifier = descriptor.identifier or b""
    children = [field for field in fields if field.kind != UNION_TAG_VECTOR]
    record.children = tuple([field for field in children if not field.is_inline])
    record.has_gaps = len(fields) < record.slot_count
    room = (len(fields) + 1) * sizeof(Py_ssize_t)
    record.object_offsets = <Py_ssize_t*>scratch(NULL, 0, room)
    record.size = 32 + 2 * record.slot_count
    for field in fields:
        record.object_offsets[field.index] = field.object_offset
        record.size += field.size + field.alignment
    return 0


cdef Step step_for(FieldPlan field) noexcept:
    cdef Step step
    step.action, step.field = action_for(field), <PyObject*>field
    step.index, step.slot, step.offset = field.index, field.slot, field.offset
    step.size, step.alignment = field.size, field.alignment
    step.object_offset = field.object_offset
    step.shift = 0 if step.action == PUT_OTHER else 64 - 8 * field.size
    step.default_bits = field.default_bits << step.shift
    step.is_always_stored = field.optional != 0
    step.minimum = step.span = 0
    if step.action == PUT_INT:
        step.minimum = <uint64_t>max(field.number.minimum, -(<int64_t>1 << 62))
        step.span = min(field.number.maximum, <uint64_t>1 << 62) - step.minimum
    return step


cdef Action action_for(FieldPlan field) noexcept:
    if field.kind == UNION_TAG:
        return PUT_TAG
    if field.kind != SCALAR:
        return PUT_OTHER if field.is_inline else PUT_OFFSET
    if field.number.code < FLOAT32:
        return PUT_INT
    # NaNs of other bits count as this default too.
    if isnan(as_real(field.number.code, field.default_bits)):
        return PUT_SCALAR
    return PUT_FLOAT32 if field.number.code == FLOAT32 else PUT_FLOAT64
