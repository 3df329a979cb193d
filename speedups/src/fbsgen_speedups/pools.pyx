# A hash table of what a writer has written once and may point to again.
#
# An entry holds only an offset, so the key's bytes are those in the writer's memory.
# The writer compares them, as two keys may have the same hash.

cdef enum:
    FIRST_ENTRIES = 16


cdef struct PoolEntry:
    uint32_t hash
    # 0 marks a free entry.
    uint32_t offset


cdef struct Pool:
    PoolEntry* entries
    # `room` is a power of two, and at least twice `count`.
    uint32_t room, count
    PoolEntry first_entries[FIRST_ENTRIES]


cdef inline void start_pool(Pool* pool) noexcept:
    """Set up a pool whose bytes are all zero."""
    pool.entries, pool.room = pool.first_entries, FIRST_ENTRIES


cdef inline void free_pool(Pool* pool) noexcept:
    drop_scratch(pool.entries, pool.first_entries)


cdef inline void empty_pool(Pool* pool) noexcept:
    if pool.count:
        free_pool(pool)
        memset(pool, 0, sizeof(Pool))
        start_pool(pool)


cdef inline PoolEntry* find_entry(Pool* pool, uint32_t hash, PoolEntry* last) noexcept:
    """The next entry that has this hash, or else the free one that it would take.

    `last` is the result of the previous call, or NULL for the first.
    """
    cdef uint32_t index = hash if last == NULL else last - pool.entries + 1
    cdef PoolEntry* entry
    while True:
        entry = &pool.entries[index & (pool.room - 1)]
        if not entry.offset or entry.hash == hash:
            return entry
        index += 1


cdef inline int fill_entry(
    Pool* pool, PoolEntry* entry, uint32_t hash, int64_t offset
) except -1:
    """Use a free entry. Pointers to entries are no longer valid after this."""
    entry[0] = PoolEntry(hash, offset)
    pool.count += 1
    return grow_pool(pool) if 2 * pool.count > pool.room else 0


cdef int grow_pool(Pool* pool) except -1:
    cdef PoolEntry* old = pool.entries
    cdef PoolEntry* entry
    cdef uint32_t room = pool.room
    pool.entries = <PoolEntry*>scratch(NULL, 0, 4 * <size_t>room * sizeof(PoolEntry))
    pool.room = 4 * room
    memset(pool.entries, 0, pool.room * sizeof(PoolEntry))
    for index in range(room):
        if old[index].offset:
            entry = find_entry(pool, old[index].hash, NULL)
            while entry.offset:
                entry = find_entry(pool, old[index].hash, entry)
            entry[0] = old[index]
    drop_scratch(old, pool.first_entries)
    return 0
