# Descriptors in the form that the walks need. A type is planned on first use.

import os
from _thread import RLock


cdef enum Element:
    SCALAR
    STRUCT
    STRING
    TABLE
    UNION


cdef enum Shape:
    SINGLE
    VECTOR
    ARRAY


cdef enum Hash:
    NO_HASH
    FNV1
    FNV1A


# Each copy of `fbs_support` has classes of its own, so they are known by their names.
cdef dict ELEMENTS = {
    "Scalar": SCALAR,
    "EnumType": SCALAR,
    "StructType": STRUCT,
    "StringType": STRING,
    "TableType": TABLE,
    "UnionType": UNION,
}
cdef dict SHAPES = {"SINGLE": SINGLE, "VECTOR": VECTOR, "ARRAY": ARRAY}


cdef Element element_of(descriptor) except *:
    return ELEMENTS[type(descriptor).__name__]


@cython.no_gc
cdef class Support:
    """What the engine knows of one copy of `fbs_support`."""

    # The `PythonEngine` protocol of `fbs_support` declares all that we may use of it.
    cdef object python_engine
    cdef object planning_lock
    # Whether we and the `flatbuffers` runtime can reuse each other's vtables.
    cdef bint shares_vtables
    # By descriptor: each Number, UnionPlan and FieldPlan made so far.
    cdef dict plans
    # By job: the Shortcut that has taken its method's place.
    cdef dict shortcuts
    # The classes of vectors of strings or unions, enums, structs and tables.
    cdef tuple vector_classes
    # How many calls were handed to the Python engine. Threads may lose a count.
    cdef readonly uint64_t fallbacks

    def __cinit__(self, python_engine):
        self.python_engine = python_engine
        self.planning_lock = RLock()
        self.shares_vtables = python_engine.SHARES_VTABLES
        self.plans, self.shortcuts = {}, {}
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forget_other_threads)

    def _forget_other_threads(self):
        """A forked child has none of the threads that were in the middle of a call.

        A plan that one of them left unfinished is simply made again.
        """
        self.planning_lock = RLock()
        resume_collector()

    cdef Number number(self, descriptor):
        found = self.plans.get(descriptor)
        return found or self.plans.setdefault(descriptor, Number(self, descriptor))

    cdef UnionPlan union(self, descriptor):
        found = self.plans.get(descriptor)
        return found or self.plans.setdefault(descriptor, UnionPlan(self, descriptor))

    cdef FieldPlan field(self, descriptor):
        found = self.plans.get(descriptor)
        return found or self.plans.setdefault(descriptor, FieldPlan(self, descriptor))


cdef struct Member:
    uint64_t tag_bits
    # A Compound, or None for a string.
    PyObject* compound


@cython.final
@cython.no_gc
cdef class UnionPlan:
    cdef Number tags
    # By tag: a Compound, or None for a string.
    cdef dict members
    # The same in order of `tag_bits`, for the verifier, which may not hold the GIL.
    cdef Member* sorted_members
    cdef Py_ssize_t member_count
    # By the class of a value: the first tag that holds it.
    cdef dict first_tags

    def __cinit__(self, Support support not None, descriptor):
        self.tags = support.number(descriptor.tags)
        self.first_tags = dict(descriptor.first_tags)
        self.members = {
            tag: None if element_of(member) == STRING else compound_of(member)
            for tag, member in descriptor.members.items()
        }
        by_bits = {tag & self.tags.mask: member for tag, member in self.members.items()}
        room = (len(by_bits) + 1) * sizeof(Member)
        self.sorted_members = <Member*>scratch(NULL, 0, room)
        for index, bits in enumerate(sorted(by_bits)):
            member = by_bits[bits]
            self.sorted_members[index] = Member(bits, <PyObject*>member)
        self.member_count = len(by_bits)

    def __dealloc__(self):
        PyMem_Free(self.sorted_members)


cdef inline const Member* find_member(UnionPlan union, uint64_t bits) noexcept nogil:
    """NULL stands for NONE, and for a tag that the schema lacks."""
    cdef Py_ssize_t low = 0, high = union.member_count, middle
    # Most unions count from 1.
    if bits - 1 < <uint64_t>high and union.sorted_members[bits - 1].tag_bits == bits:
        return &union.sorted_members[bits - 1]
    while low < high:
        middle = (low + high) // 2
        if union.sorted_members[middle].tag_bits == bits:
            return &union.sorted_members[middle]
        if union.sorted_members[middle].tag_bits < bits:
            low = middle + 1
        else:
            high = middle
    return NULL


cdef inline object tag_number(UnionPlan union, uint64_t bits):
    return python_int(union.tags.code, bits)


cdef inline Compound member_of(UnionPlan union, tag):
    """None stands for a string. Declines NONE, and a tag that the schema lacks."""
    member = union.members.get(tag, union)
    if member is union:
        decline()
    return <Compound>member


@cython.final
@cython.no_gc
cdef class FieldPlan:
    """A field. Attributes that are not explained here are the descriptor's."""

    cdef Element element
    cdef Shape shape
    # The bytes of the offset that leads to the value, of a vector's length, and of the
    # offset that leads to a string or a table. Only source.pyx and writer.pyx use them.
    cdef int offset_size, length_size, element_offset_size
    cdef int slot, length, alignment, vector_alignment, force_align
    cdef int64_t offset, size, element_size
    cdef bint is_inline, is_tag, is_bytes, optional, required, key, shared, flexbuffer
    cdef bint holds_buffer, stores_default
    # Whether it is a single scalar, which may be a union's tag.
    cdef bint is_number
    # Its place among the compound's fields, and so among the arguments of `create`.
    cdef int index
    # The offset of its slot in an object, or 0 for a tag that the object leaves out.
    cdef Py_ssize_t object_offset
    cdef uint64_t default_bits
    cdef object default_value, name, descriptor
    cdef Support support
    # The element's plan is in one of these three. A string needs none.
    cdef Number number
    cdef Compound compound
    cdef UnionPlan union
    cdef Compound nested
    cdef FieldPlan tag_field
    # The descriptor of its table or struct.
    cdef object owner
    # The rest is set by `planned_for_json`. The schema's name, for text and for a dict.
    cdef bytes json_name
    cdef str json_key
    cdef Hash hash
    # None unless it holds an enum.
    cdef EnumNames enum_names
    # The value that it has in an object made with no arguments.
    cdef object initial

    def __cinit__(self, Support support not None, field):
        self.support, self.descriptor, self.name = support, field, field.name
        self.element, self.shape = element_of(field.element), SHAPES[field.shape.name]
        self.offset_size, self.length_size = field.width.offset, field.width.length
        self.element_offset_size = self.offset_size if self.shape == SINGLE else 4
        self.is_inline, self.is_tag = field.is_inline, field.is_tag
        self.is_number = self.element == SCALAR and self.shape == SINGLE
        self.is_bytes, self.force_align = field.is_bytes, field.force_align
        self.slot, self.offset, self.length = field.slot, field.offset, field.length
        self.size, self.alignment = field.size, field.alignment
        self.element_size = field.element_size
        self.vector_alignment = field.vector_alignment
        self.optional, self.required = field.optional, field.required
        self.key, self.shared = field.key, field.shared
        self.flexbuffer, self.default_value = field.flexbuffer, field.default
        self.holds_buffer = field.holds_buffer
        self.stores_default = field.stores_default
        if field.nested:
            self.nested = compound_of(field.nested)
        if self.element == STRUCT or self.element == TABLE:
            self.compound = compound_of(field.element)
        elif self.element == UNION:
            self.union = support.union(field.element)
            self.tag_field = support.field(field.tag_field)
        elif self.element == SCALAR:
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
    # What writing needs of a field. Steps lie side by side in an array, for speed.
    Action action
    # Shifts a value's bits to the top of a uint64_t.
    int shift
    int64_t index, slot, size, alignment, offset, object_offset
    # A value whose bits are these is not stored, unless `is_always_stored`.
    uint64_t default_bits, is_always_stored
    # An int fits if it is at most `span` above `minimum`.
    uint64_t minimum, span
    PyObject* field


cdef enum:
    # The costs that the manual lists for verifying. A byte of text costs 1.
    VISIT_COST = 16
    BYTE_COST = 8


cdef struct Check:
    # What the verifier needs of a field. Checks lie side by side too.
    int32_t slot, is_required
    # `low_bits` are those of a position that the field's alignment wants clear.
    int64_t size, low_bits, cost


@cython.no_gc
cdef class Compound:
    """A table or a struct. Most attributes are only set once `planned` is called."""

    cdef Support support
    cdef object descriptor, reader_class, object_class
    # The attributes of the two classes as they were generated, by name.
    cdef dict generated, generated_for_objects
    # The versions that the two classes had when they were last found unchanged.
    cdef uint64_t checked_versions
    cdef int is_planned, has_json_plan, has_object_plan
    # An ObjectPlan, and the versions that the object class had when it was last found
    # fit for that plan, and unfit.
    cdef object object_plan
    cdef uint64_t plain_version, altered_version
    # By JSON key: its field's index. `$schema`, which is read and dropped, has
    # the index after the fields'.
    cdef dict json_indexes
    # Whether all initial values are immutable, so that objects may share them.
    cdef bint shares_initials
    cdef bint is_struct
    # Whether it is a struct that holds structs, which makes a walk of it recursive.
    cdef bint nests_structs
    cdef tuple fields, unions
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
    # The bytes of that, or NULL if it is empty.
    cdef const char* identifier_bytes
    # One for each field.
    cdef Check* checks
    # The fields behind an offset, tags aside.
    cdef tuple children
    # By slot: its field, or None if it is deprecated.
    cdef tuple by_slot
    # The unions, the required fields and last a numeric key, for the step `end`.
    cdef tuple checked_at_end
    # Whether it has a vector64. Python's `start` widens those from `start_vector`.
    cdef bint starts_in_python
    # Whether some slot is deprecated, and so has no field.
    cdef bint has_gaps
    # The `object_offset` of each field.
    cdef Py_ssize_t* object_offsets
    # The offset of the slot in which an object has its mark.
    cdef Py_ssize_t mark_offset

    def __cinit__(self, Support support not None, descriptor):
        self.support, self.descriptor = support, descriptor
        self.reader_class = descriptor.reader_class
        self.object_class = descriptor.object_class
        self.is_struct = element_of(descriptor) == STRUCT
        self.generated = vars(self.reader_class).copy()
        self.generated_for_objects = vars(self.object_class).copy()
        self.checked_versions = NEVER_CHECKED
        self.plain_version = self.altered_version = NEVER_CHECKED

    def __dealloc__(self):
        PyMem_Free(self.object_offsets)
        PyMem_Free(self.steps)
        PyMem_Free(self.checks)


cdef Compound compound_of(descriptor):
    return <Compound?>descriptor.reader_class._codec


cdef inline int planned(Compound compound) except -1:
    """Call this before using a compound's plan, at each level of a walk.

    It declines while a program has replaced a member that the engine would bypass.
    """
    planned_for_bytes(compound)
    if not is_as_generated(compound):
        decline()
    return check_stack() if compound.nests_structs else 0


cdef inline int planned_for_bytes(Compound compound) except -1 nogil:
    """As `planned`, for a job that no member of the compound's classes has a say in."""
    if not flag_is_set(&compound.is_planned):
        plan_once(compound)
    return 0


cdef int plan_once(Compound compound) except -1 with gil:
    with compound.support.planning_lock:
        if not compound.is_planned:
            plan(compound)
            set_flag(&compound.is_planned)
            install_accessors(compound)
    return 0


cdef int plan(Compound compound) except -1:
    cdef FieldPlan field
    descriptor, cls, fields = compound.descriptor, compound.object_class, []
    if not issubclass(compound.reader_class, ReaderBase):
        raise TypeError(f"{descriptor.label} was not made for this engine")
    held, slots = set(descriptor.object_fields), compound.generated_for_objects
    for described in descriptor.fields:
        field = compound.support.field(described)
        field.index, field.owner = len(fields), descriptor
        if described in held:
            field.object_offset = slot_offset(cls, slots.get(field.name))
            if not field.object_offset:
                decline()
        if field.key:
            compound.key = field
        fields.append(field)
    compound.fields, compound.alignment = tuple(fields), descriptor.alignment
    compound.field_count = len(fields)
    compound.unions = tuple([field for field in fields if field.element == UNION])
    compound.steps = <Step*>scratch(NULL, 0, (len(fields) + 1) * sizeof(Step))
    order = descriptor.fields if compound.is_struct else descriptor.write_order
    for index, described in enumerate(order):
        compound.steps[index] = step_for(compound.support.field(described))
    if compound.is_struct:
        compound.size = descriptor.size
        compound.nests_structs = any([field.element == STRUCT for field in fields])
        return 0
    compound.mark_offset = slot_offset(cls, cls._lost)
    if not compound.mark_offset:
        decline()
    compound.slot_count = descriptor.slot_count
    compound.prefix_size = descriptor.prefix_size
    compound.identifier = descriptor.identifier or b""
    if compound.identifier:
        compound.identifier_bytes = compound.identifier
    children = [field for field in fields if not field.is_tag]
    compound.children = tuple([field for field in children if not field.is_inline])
    compound.checks = <Check*>scratch(NULL, 0, (len(fields) + 1) * sizeof(Check))
    for field in fields:
        compound.checks[field.index] = check_for(field)
    checked = [field for field in fields if field.required or field.element == UNION]
    keys = [field for field in fields if field.stores_default]
    compound.checked_at_end = tuple(checked + keys)
    by_slot = {field.slot: field for field in fields}
    compound.by_slot = tuple([by_slot.get(slot) for slot in range(compound.slot_count)])
    compound.starts_in_python = any([field.length_size == 8 for field in fields])
    compound.has_gaps = len(fields) < compound.slot_count
    room = (len(fields) + 1) * sizeof(Py_ssize_t)
    compound.object_offsets = <Py_ssize_t*>scratch(NULL, 0, room)
    compound.size = 32 + 2 * compound.slot_count
    for field in fields:
        compound.object_offsets[field.index] = field.object_offset
        compound.size += field.size + field.alignment
    return 0


cdef inline FieldPlan field_in_slot(Compound table, slot):
    planned(table)
    cdef int64_t index = exact_int(slot)
    if not 0 <= index < table.slot_count or table.by_slot[index] is None:
        raise LookupError(f"{table.descriptor.label} has no field in slot {slot}")
    return <FieldPlan>table.by_slot[index]


cdef Check check_for(FieldPlan field) noexcept:
    cdef int64_t cost = VISIT_COST
    if field.is_inline:
        cost = field.size * BYTE_COST if field.element == STRUCT else 0
    return Check(field.slot, field.required, field.size, field.alignment - 1, cost)


cdef Step step_for(FieldPlan field) noexcept:
    cdef Step step
    step.action, step.field = action_for(field), <PyObject*>field
    step.index, step.slot, step.offset = field.index, field.slot, field.offset
    step.size, step.alignment = field.size, field.alignment
    step.object_offset = field.object_offset
    step.shift = 0 if step.action == PUT_OTHER else 64 - 8 * field.size
    step.default_bits = field.default_bits << step.shift
    step.is_always_stored = field.optional or field.stores_default
    step.minimum = step.span = 0
    if step.action == PUT_INT:
        step.minimum = <uint64_t>max(field.number.minimum, -(<int64_t>1 << 62))
        step.span = min(field.number.maximum, <uint64_t>1 << 62) - step.minimum
    return step


cdef Action action_for(FieldPlan field) noexcept:
    if not field.is_number:
        return PUT_OTHER if field.is_inline else PUT_OFFSET
    if field.is_tag:
        return PUT_TAG
    if field.number.code < FLOAT32:
        return PUT_INT
    # Every NaN equals a default of NaN, so comparing the bits would not do.
    if isnan(as_real(field.number.code, field.default_bits)):
        return PUT_SCALAR
    return PUT_FLOAT32 if field.number.code == FLOAT32 else PUT_FLOAT64
