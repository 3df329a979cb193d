# What JSON needs beyond a compound's plan: the schema's names. Made on first use.

cdef enum Hash:
    NO_HASH
    FNV1
    FNV1A


@cython.final
@cython.no_gc
cdef class EnumNames:
    cdef bint is_flags
    # `names` is in the order of its numbers, and the keys of `numbers` are bytes.
    cdef dict names, numbers

    def __cinit__(self, enum):
        self.is_flags = enum.is_flags
        self.names = {n: enum.names[n] for n in sorted(enum.names)}
        self.numbers = {name.encode(): n for name, n in enum.numbers.items()}

    cdef inline str name_of(self, value):
        """Its name, or those of the flags that it is made of; else None."""
        name = self.names.get(value)
        if name is None and self.is_flags:
            flags = [flag for flag in self.names if flag & value]
            if flags and sum(flags) == value:
                return " ".join([self.names[flag] for flag in flags])
        return name


@cython.final
@cython.no_gc
cdef class JsonField:
    cdef FieldPlan plan
    # The schema's name, for text and for a dict.
    cdef bytes name
    cdef str key
    cdef Hash hash
    # None unless it holds an enum.
    cdef EnumNames enum_names
    # The value that it has in an object made with no arguments.
    cdef object initial

    def __cinit__(self, FieldPlan plan not None):
        field = plan.descriptor
        self.plan, self.name = plan, field.schema_name.encode()
        self.key = field.schema_name
        if field.hash:
            self.hash = FNV1A if field.hash.startswith("fnv1a") else FNV1
        if hasattr(field.element, "numbers"):
            known = plan.support.plans
            key = (EnumNames, field.element)
            self.enum_names = known.get(key) or known.setdefault(
                key, EnumNames(field.element)
            )


@cython.final
@cython.no_gc
cdef class JsonCompound:
    # In the compound's order, so a union follows its tag.
    cdef tuple fields
    cdef list union_indexes
    # By key: its field's index. Keys that are read and dropped, such as those of
    # deprecated fields, have the indexes after the fields'.
    cdef dict indexes
    # Whether all initial values are immutable, so that objects may share them.
    cdef bint shares_initials

    def __cinit__(self, Compound compound not None):
        cdef JsonField field
        self.fields = tuple([JsonField(plan) for plan in compound.fields])
        self.indexes, self.union_indexes, self.shares_initials = {}, [], True
        new_object = compound.object_class()
        for field in self.fields:
            if field.plan.union is not None:
                self.union_indexes.append(len(self.indexes))
            self.indexes[field.name] = len(self.indexes)
            if field.plan.object_offset and not compound.is_struct:
                field.initial = getattr(new_object, field.plan.name)
                if not isinstance(field.initial, (type(None), int, float, str, bytes)):
                    self.shares_initials = False
        deprecated = {} if compound.is_struct else compound.descriptor.deprecated
        for name in ["$schema", *deprecated.values()]:
            self.indexes.setdefault(name.encode(), len(self.indexes))


cdef inline JsonCompound json_plan(Compound compound):
    if not flag_is_set(&compound.has_json_plan):
        plan_json_once(compound)
    return <JsonCompound>compound.json_plan


cdef int plan_json_once(Compound compound) except -1:
    planned(compound)
    with compound.support.planning_lock:
        if not compound.has_json_plan:
            compound.json_plan = JsonCompound(compound)
            set_flag(&compound.has_json_plan)
    return 0
