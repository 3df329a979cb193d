# Places a table before its values are written, given only which fields it has.
#
# The places are those that `write_fields` arrives at as it goes. Tables can share a
# layout if they have the same fields, and start equally far from an aligned offset.

cdef struct TableLayout:
    # It has an entry for every slot, also for those past the size that it gives.
    uint16_t* vtable
    uint32_t hash
    # The largest alignment among the fields that are present.
    int alignment


cdef int lay_out(Compound compound, int64_t start, TableLayout* layout) except -1:
    """Fill in a layout for a table that is written when `start` bytes are.

    On entry, the vtable's entry for a slot is 0 if its field is absent, and else 1.
    """
    cdef uint16_t* entries = layout.vtable + 2
    cdef const Step* step
    cdef int64_t used = start
    layout.alignment = 4
    for index in range(compound.field_count):
        step = &compound.steps[index]
        if entries[step.slot]:
            used = offset_after(step, used)
            entries[step.slot] = <uint16_t>(used - start)
            layout.alignment = max(layout.alignment, step.alignment)
    used += padding_for(used, 4) + 4
    layout.hash = finish_vtable(layout.vtable, compound.slot_count, used - start)
    return 0


cdef inline uint8_t* take_table(Writer writer, const TableLayout* layout) except NULL:
    """Room for a table, filled with zeros. The caller ends it with `link_vtable`.

    Until then, the eight bytes in front of the table are free for any use.
    """
    cdef int64_t size = layout.vtable[1]
    writer.reserve(size + layout.vtable[0] + 8)
    writer.used += size
    writer.alignment = max(writer.alignment, layout.alignment)
    return <uint8_t*>memset(writer.front(), 0, size)


cdef inline void store_offset(
    Writer writer, uint8_t* field, int size, int64_t offset
) noexcept:
    """Make a table's field lead to what was written at `offset`."""
    store_bits(field, size, writer.end - field - offset)
