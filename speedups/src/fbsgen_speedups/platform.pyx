# The helpers of interpreter.h, giving up, and scratch memory.

cdef extern from "Python.h":
    int Py_EnterRecursiveCall(const char* where) except *
    void Py_LeaveRecursiveCall()


cdef extern from "interpreter.h":
    bint flag_is_set(int* flag)
    void set_flag(int* flag)
    Py_ssize_t slot_offset(object cls, object attribute)
    object get_slot(object obj, Py_ssize_t offset)
    void set_slot(object obj, Py_ssize_t offset, object value)
    object get_item(object sequence, Py_ssize_t index)
    bint small_int(object number, int64_t* value)
    Py_ssize_t store_small_ints(
        object sequence,
        Py_ssize_t count,
        uint8_t* out,
        int size,
        int64_t minimum,
        int64_t maximum,
    )
    list list_by_table(tuple table, const uint8_t* data, Py_ssize_t count)
    list reserved_list(Py_ssize_t count)
    int append_item(list items, object item) except -1
    Py_ssize_t take_slots(
        object obj, const Py_ssize_t* offsets, Py_ssize_t count, PyObject** values
    )
    const char* utf8_of(object text, Py_ssize_t* size) except NULL
    object allocate(object cls)
    object instantiate(object base, object cls, tuple empty)
    void narrow_view(
        object memory,
        const void* start,
        Py_ssize_t count,
        Py_ssize_t item_size,
        const char* format,
    )
    bint pause_collector()
    void resume_collector()


cdef enum:
    # Deeper tables go to the Python engine, which has the recursion limit to go by.
    MAX_DEPTH = 128

cdef tuple GIVE_UP = (
    ArithmeticError,
    AttributeError,
    BufferError,
    LookupError,
    TypeError,
    ValueError,
)


cdef int give_up() except -1:
    raise ValueError


cdef inline bint is_sequence(object value) noexcept:
    """Whether `get_item` takes a value."""
    return type(value) is list or type(value) is tuple


cdef inline int64_t exact_int(object value) except? -1:
    cdef int64_t number = 0
    if not PyLong_CheckExact(value):
        give_up()
    return number if small_int(value, &number) else <int64_t>value


cdef inline int64_t padding_for(int64_t size, int64_t alignment) noexcept:
    return -size & (alignment - 1)


cdef inline void* scratch(void* small, size_t room, size_t needed) except NULL:
    """The caller's array if it has room, or else memory that `drop_scratch` frees."""
    if needed <= room:
        return small
    cdef void* memory = PyMem_Malloc(needed)
    if memory == NULL:
        raise MemoryError
    return memory


cdef inline void drop_scratch(void* memory, void* small) noexcept:
    if memory != small:
        PyMem_Free(memory)
