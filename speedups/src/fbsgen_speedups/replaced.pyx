# Notices when a program replaces a member of a generated class, as a mock does.
#
# The engine reads bytes and slots directly, where the Python engine may go through a
# class's members. So while one is replaced, the Python engine does that type's jobs.

# Besides the fields, these are the members that the engine does the work of.
cdef tuple BYPASSED = (
    "pack", "to_bytes", "unpack", "__new__", "__getattribute__", "__setattr__"
)
cdef uint64_t NEVER_CHECKED = <uint64_t>-1


cdef inline bint is_as_generated(Compound compound) except -1:
    """This is quick unless one of the compound's two classes has changed."""
    cdef uint64_t reader_version = class_version(compound.reader_class)
    cdef uint64_t versions = reader_version << 32 | class_version(compound.object_class)
    return versions == compound.checked_versions or has_generated_members(compound)


cdef bint has_generated_members(Compound compound) except -1:
    # The versions are taken first, so that a change during the check is seen next time.
    cdef uint64_t reader_version = renewed_class_version(compound.reader_class)
    cdef uint64_t object_version = renewed_class_version(compound.object_class)
    of_readers = vars(compound.reader_class)
    for name in bypassed_names(compound):
        member = of_readers.get(name)
        if type(member) is Accessor:
            member = (<Accessor>member).generated
        if member is not compound.generated.get(name):
            return False
    if not has_generated_object_members(compound):
        return False
    if reader_version and object_version:
        compound.checked_versions = reader_version << 32 | object_version
    return True


cdef bint has_generated_object_members(Compound compound) except -1:
    members, generated = vars(compound.object_class), compound.generated_for_objects
    for name in bypassed_names(compound):
        if members.get(name) is not generated.get(name):
            return False
    # The class starts with a stand-in for `__init__`, which makes the real one.
    init = members.get("__init__")
    return init is generated.get("__init__") or getattr(init, "_generated", 0) is init


cdef tuple bypassed_names(Compound compound):
    return (*BYPASSED, *[(<FieldPlan>field).name for field in compound.fields])
