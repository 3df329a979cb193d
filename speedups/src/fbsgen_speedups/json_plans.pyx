# Adds what JSON needs to a compound's plan, on first use: mostly the schema's names.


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


cdef inline int planned_for_json(Compound compound) except -1:
    planned(compound)
    return 0 if flag_is_set(&compound.has_json_plan) else plan_json_once(compound)


cdef int plan_json_once(Compound compound) except -1:
    with compound.support.planning_lock:
        if not compound.has_json_plan:
            plan_json(compound)
            set_flag(&compound.has_json_plan)
    return 0


cdef int plan_json(Compound compound) except -1:
    cdef FieldPlan field
    indexes, new_object = {}, None if compound.is_struct else compound.object_class()
    compound.shares_initials = True
    for field in compound.fields:
        described = field.descriptor
        field.json_key = described.schema_name
        field.json_name = described.schema_name.encode()
        indexes[field.json_name] = field.index
        if described.hash:
            field.hash = FNV1A if described.hash.startswith("fnv1a") else FNV1
        if hasattr(described.element, "numbers"):
            known, key = compound.support.plans, (EnumNames, described.element)
            if key not in known:
                known[key] = EnumNames(described.element)
            field.enum_names = known[key]
        if field.object_offset and not compound.is_struct:
            field.initial = getattr(new_object, field.name)
            if not isinstance(field.initial, (type(None), int, float, str, bytes)):
                compound.shares_initials = False
    indexes[b"$schema"] = len(indexes)
    compound.json_indexes = indexes
    return 0


cdef inline object blank_object(Compound compound):
    """An object to read into. Its slots are empty if it can share initial values."""
    obj = allocate(compound.object_class)
    if not compound.shares_initials:
        obj.__init__()
    elif not compound.is_struct:
        set_slot(obj, compound.mark_offset, None)
    return obj
