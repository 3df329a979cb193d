/* What differs between versions of CPython, or needs its structs.
 *
 * Every read gives a strong reference, so that neither another thread nor a
 * finalizer can free what the engine is looking at. */
#pragma once
#include <Python.h>

#include <atomic>
#include <structmember.h>
#if PY_VERSION_HEX < 0x030B0000
#include <longintrepr.h>
#endif

#ifdef Py_GIL_DISABLED
#define LOCK(object) Py_BEGIN_CRITICAL_SECTION(object)
#define UNLOCK() Py_END_CRITICAL_SECTION()
#else
#define LOCK(object) {
#define UNLOCK() }
#endif

/* These are atomic in every build, as the verifier reads a flag without the GIL. */
#define flag_is_set(flag) ((std::atomic<int> *)(flag))->load(std::memory_order_acquire)
#define set_flag(flag) ((std::atomic<int> *)(flag))->store(1, std::memory_order_release)

/* The class `Declined`, which the module sets when it is imported. */
static PyObject *declined_class;

/* Raise `Declined` in place of the current error, if that is of this class. */
static void decline_instead_of(PyObject *error_class) {
    if (!PyErr_ExceptionMatches(error_class)) return;
    PyErr_Clear();
    PyErr_SetNone(declined_class);
}

/* Make a call, and return NotImplemented if it declines. This is quicker than a `try`
 * in Cython, which saves and restores the exception state even if all goes well. */
static inline PyObject *call_unless_declined(PyObject *function,
                                             PyObject *const *arguments, size_t count,
                                             PyObject *names) {
    PyObject *result = PyVectorcall_Function(function)(function, arguments, count, names);
    if (result != NULL || !PyErr_ExceptionMatches(declined_class)) return result;
    PyErr_Clear();
    Py_RETURN_NOTIMPLEMENTED;
}

#define SLOT(object, offset) (*(PyObject **)((char *)(object) + (offset)))

/* Where instances of a class keep one of their `__slots__`; 0 for anything else. */
static inline Py_ssize_t slot_offset(PyObject *cls, PyObject *attribute) {
    if (!PyType_Check(cls) || !Py_IS_TYPE(attribute, &PyMemberDescr_Type)) return 0;
    if (!PyType_IsSubtype((PyTypeObject *)cls, PyDescr_TYPE(attribute))) return 0;
    PyMemberDef *member = ((PyMemberDescrObject *)attribute)->d_member;
    return member->type == T_OBJECT_EX ? member->offset : 0;
}

/* Declines if the slot is empty. */
static inline PyObject *get_slot(PyObject *object, Py_ssize_t offset) {
    PyObject *value;
    LOCK(object);
    value = SLOT(object, offset);
    Py_XINCREF(value);
    UNLOCK();
    if (value == NULL) PyErr_SetNone(declined_class);
    return value;
}

/* Whether a slot holds something other than None. */
static inline int is_slot_filled(PyObject *object, Py_ssize_t offset) {
    PyObject *value;
    LOCK(object);
    value = SLOT(object, offset);
    UNLOCK();
    return value != NULL && value != Py_None;
}

static inline void set_slot(PyObject *object, Py_ssize_t offset, PyObject *value) {
    PyObject *old;
    Py_INCREF(value);
    LOCK(object);
    old = SLOT(object, offset);
    SLOT(object, offset) = value;
    UNLOCK();
    Py_XDECREF(old);
}

/* The value of an int that has at most one digit. Returns 0 for any other object. */
static inline int small_int(PyObject *object, int64_t *value) {
    if (!PyLong_CheckExact(object) && !PyLong_Check(object)) return 0;
    PyLongObject *number = (PyLongObject *)object;
#if PY_VERSION_HEX >= 0x030C0000
    if (!PyUnstable_Long_IsCompact(number)) return 0;
    *value = PyUnstable_Long_CompactValue(number);
#else
    Py_ssize_t sign = Py_SIZE(object);
    if (sign < -1 || sign > 1) return 0;
    *value = sign ? sign * (int64_t)number->ob_digit[0] : 0;
#endif
    return 1;
}

template <typename Int>
static inline Py_ssize_t store_ints(PyObject **items, Py_ssize_t count, uint8_t *out,
                                    int64_t minimum, int64_t maximum) {
    Py_ssize_t index;
    int64_t value;
    for (index = 0; index < count; index++) {
        if (!small_int(items[index], &value) || value < minimum || value > maximum) break;
        memcpy(out + sizeof(Int) * index, &value, sizeof(Int));
    }
    return index;
}

/* Store the items of a list or a tuple as integers of `size` bytes, while they are
 * small ints in range. Returns the index of the first item that is not stored. */
static inline Py_ssize_t store_small_ints(PyObject *sequence, Py_ssize_t count,
                                          uint8_t *out, int size, int64_t minimum,
                                          int64_t maximum) {
    LOCK(sequence);
    PyObject **items = PySequence_Fast_ITEMS(sequence);
    count = Py_MIN(count, Py_SIZE(sequence));
    if (size == 4) count = store_ints<int32_t>(items, count, out, minimum, maximum);
    else if (size == 1) count = store_ints<int8_t>(items, count, out, minimum, maximum);
    else if (size == 8) count = store_ints<int64_t>(items, count, out, minimum, maximum);
    else count = store_ints<int16_t>(items, count, out, minimum, maximum);
    UNLOCK();
    return count;
}

/* A list with the item of a tuple of 256 that each byte picks. */
static inline PyObject *list_by_table(PyObject *table, const uint8_t *bytes,
                                      Py_ssize_t count) {
    PyObject *list = PyList_New(count);
    if (list == NULL) return NULL;
    PyObject **items = PySequence_Fast_ITEMS(list);
    PyObject **picked = PySequence_Fast_ITEMS(table);
    for (Py_ssize_t index = 0; index < count; index++) {
        items[index] = Py_NewRef(picked[bytes[index]]);
    }
    return list;
}

/* An item of a tuple, or of a list. Declines if the list has shrunk meanwhile. */
static inline PyObject *get_item(PyObject *sequence, Py_ssize_t index) {
#ifdef Py_GIL_DISABLED
    if (PyList_CheckExact(sequence)) {
        PyObject *found = PyList_GetItemRef(sequence, index);
        if (found == NULL) decline_instead_of(PyExc_IndexError);
        return found;
    }
#endif
    if (index >= Py_SIZE(sequence)) {
        PyErr_SetNone(declined_class);
        return NULL;
    }
    PyObject *item = PyList_CheckExact(sequence) ? PyList_GET_ITEM(sequence, index)
                                                 : PyTuple_GET_ITEM(sequence, index);
    Py_INCREF(item);
    return item;
}

/* A list with room for `count` items, which `append_item` then adds. Unlike that of
 * `PyList_New`, it is whole at every step, should other code come across it. */
static inline PyObject *reserved_list(Py_ssize_t count) {
    PyObject *list = PyList_New(count);
    if (list != NULL) Py_SET_SIZE(list, 0);
    return list;
}

static inline int append_item(PyObject *list, PyObject *item) {
    Py_ssize_t size = Py_SIZE(list);
    if (size >= ((PyListObject *)list)->allocated) return PyList_Append(list, item);
    Py_INCREF(item);
    PyList_SET_ITEM(list, size, item);
    Py_SET_SIZE(list, size + 1);
    return 0;
}

/* The values at these offsets, where 0 stands for None. Stops at an empty slot, and
 * returns how many references the caller now owns. */
static inline Py_ssize_t take_slots(PyObject *object, const Py_ssize_t *offsets,
                                    Py_ssize_t count, PyObject **values) {
    Py_ssize_t index;
    LOCK(object);
    for (index = 0; index < count; index++) {
        PyObject *value = offsets[index] ? SLOT(object, offsets[index]) : Py_None;
        if (value == NULL) break;
        values[index] = Py_NewRef(value);
    }
    UNLOCK();
    return index;
}

/* Gives a string's UTF-8, which ends in a zero, and returns the object that holds it.
 * `PyUnicode_AsUTF8` would leave a copy in the string for as long as that lives.
 * Declines what is not a string, and a string with a lone surrogate. */
static inline PyObject *utf8_of(PyObject *text, const char **utf8, Py_ssize_t *size) {
    if (PyUnicode_CheckExact(text) && PyUnicode_IS_COMPACT_ASCII(text)) {
        *utf8 = (const char *)PyUnicode_DATA(text);
        *size = PyUnicode_GET_LENGTH(text);
        return Py_NewRef(text);
    }
    PyObject *encoded = PyUnicode_AsUTF8String(text);
    if (encoded == NULL) {
        decline_instead_of(PyUnicode_Check(text) ? PyExc_UnicodeError : PyExc_TypeError);
        return NULL;
    }
    *utf8 = PyBytes_AS_STRING(encoded);
    *size = PyBytes_GET_SIZE(encoded);
    return encoded;
}

/* Declines bytes that are not UTF-8. They must not change: see shared_memory.h. */
static inline PyObject *decode_utf8(const void *utf8, Py_ssize_t size) {
    PyObject *text = PyUnicode_DecodeUTF8((const char *)utf8, size, NULL);
    if (text == NULL) decline_instead_of(PyExc_UnicodeError);
    return text;
}

/* Python's own hash, whose secret key keeps a stranger from choosing texts that collide. */
static inline uint32_t hash_bytes(const void *data, Py_ssize_t size) {
    return (uint32_t)PyHash_GetFuncDef()->hash(data, size);
}

/* Whether instances of a subclass find the very attribute that those of its base do. */
static inline int inherits_attribute(PyObject *cls, PyObject *base, PyObject *name) {
    PyTypeObject *own = (PyTypeObject *)cls, *other = (PyTypeObject *)base;
    return own->tp_getattro == other->tp_getattro &&
           _PyType_Lookup(own, name) == _PyType_Lookup(other, name);
}

/* An instance whose slots are all empty. */
static inline PyObject *allocate(PyObject *cls) {
    return ((PyTypeObject *)cls)->tp_alloc((PyTypeObject *)cls, 0);
}

/* An instance of a subclass of one of the engine's own types, without `__init__`. */
static inline PyObject *instantiate(PyObject *base, PyObject *cls, PyObject *empty) {
    return ((PyTypeObject *)base)->tp_new((PyTypeObject *)cls, empty, NULL);
}

/* Have Python call the instances of this one's type through their member `call`, and
 * without binding them first. Cython has no way to declare either. */
static inline void call_as_method(PyObject *instance, vectorcallfunc *call) {
    PyTypeObject *type = Py_TYPE(instance);
    if (type->tp_vectorcall_offset) return;
    type->tp_vectorcall_offset = (char *)call - (char *)instance;
    type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR;
}

/* Slice and cast a new, flat memoryview in one step. `format` must be static. */
static inline void narrow_view(PyObject *memory, const void *start, Py_ssize_t count,
                               Py_ssize_t item_size, const char *format) {
    Py_buffer *view = PyMemoryView_GET_BUFFER(memory);
    view->buf = (void *)start;
    view->len = count * item_size;
    view->itemsize = view->strides[0] = item_size;
    view->shape[0] = count;
    view->format = (char *)format;
}

/* A number that Python changes whenever an attribute of the class is set or deleted.
 * It is 0 from then until the next lookup, and for good after very many changes. */
static inline unsigned int class_version(PyObject *cls) {
    return ((PyTypeObject *)cls)->tp_version_tag;
}

/* As `class_version`, but has Python pick a number if the class has none. */
static unsigned int renewed_class_version(PyObject *cls) {
#if PY_VERSION_HEX >= 0x030C0000
    PyUnstable_Type_AssignVersionTag((PyTypeObject *)cls);
#else
    static PyObject *any_name = PyUnicode_InternFromString("__doc__");
    _PyType_Lookup((PyTypeObject *)cls, any_name);
#endif
    return class_version(cls);
}

static int is_collector_paused;

/* Before 3.12, allocating starts collections, which would walk a growing result
 * again and again. Returns whether `resume_collector` must be called. */
static inline int pause_collector(void) {
    if (PY_VERSION_HEX >= 0x030C0000 || !PyGC_Disable()) return 0;
    return is_collector_paused = 1;
}

static inline void resume_collector(void) {
    if (is_collector_paused) PyGC_Enable();
    is_collector_paused = 0;
}
