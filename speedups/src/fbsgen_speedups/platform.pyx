# The helpers of the C headers, where each is explained, and scratch memory.

cdef extern from "Python.h":
    ctypedef object (*vectorcallfunc)(PyObject*, PyObject* const*, size_t, PyObject*)
    Py_ssize_t PyVectorcall_NARGS(size_t count)
    object PyObject_Vectorcall(object, PyObject* const*, size_t, PyObject*)
    object PyMethod_New(object function, object instance)
    bint PyUnicode_IS_ASCII(object text)
    int Py_GetRecursionLimit()
    int Py_EnterRecursiveCall(const char* where) except *
    void Py_LeaveRecursiveCall()
    # These two only read a tuple's memory, so they need no GIL.
    Py_ssize_t PyTuple_GET_SIZE(object items) nogil
    PyObject* PyTuple_GET_ITEM(object items, Py_ssize_t index) nogil


cdef extern from "stack.h":
    int check_stack() except -1 nogil


cdef extern from "shared_memory.h":
    uint64_t loaded_once(uint64_t value) nogil
    bint is_all_ascii(const uint8_t* text, int64_t size) nogil
    str decode_shared_utf8(const uint8_t* utf8, Py_ssize_t size)


cdef extern from "interpreter.h":
    PyObject* declined_class
    object call_unless_declined(PyObject*, PyObject* const*, size_t, PyObject*)
    bint flag_is_set(int* flag) nogil
    void set_flag(int* flag)
    Py_ssize_t slot_offset(object cls, object attribute)
    object get_slot(object obj, Py_ssize_t offset)
    bint is_slot_filled(object obj, Py_ssize_t offset)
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
    object utf8_of(object text, const char** utf8, Py_ssize_t* size)
    str decode_utf8(const void* utf8, Py_ssize_t size)
    uint32_t hash_bytes(const void* data, Py_ssize_t size)
    bint inherits_attribute(object cls, object base, object name)
    object allocate(object cls)
    object instantiate(object base, object cls, tuple empty)
    void call_as_method(object instance, vectorcallfunc* call)
    void narrow_view(
        object memory,
        const void* start,
        Py_ssize_t count,
        Py_ssize_t item_size,
        const char* format,
    )
    bint pause_collector()
    void resume_collector()
    unsigned int class_version(object cls)
    unsigned int renewed_class_version(object cls)


cdef inline bint is_sequence(object value) noexcept:
    """Whether `get_item` takes a value."""
    return type(value) is list or type(value) is tuple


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
