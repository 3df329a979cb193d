/* The parts of CPython's structs that the jobs on objects need. */
#pragma once
#include "interpreter.h"

#ifdef Py_GIL_DISABLED
#define LOCK_BOTH(one, other) Py_BEGIN_CRITICAL_SECTION2(one, other)
#define UNLOCK_BOTH() Py_END_CRITICAL_SECTION2()
#define PEEK(pointer) ((PyObject *)_Py_atomic_load_ptr_relaxed(&(pointer)))
#else
#define LOCK_BOTH(one, other) {
#define UNLOCK_BOTH() }
#define PEEK(pointer) (pointer)
#endif

/* One field of an object. Slots lie side by side in an array, for speed. */
struct Slot {
    Py_ssize_t offset;
    /* For a union whose tag the object holds too: the offset of that. Otherwise 0. */
    Py_ssize_t tag_offset;
    /* Whether it holds one value, and not a vector or an array. */
    int is_single;
    /* The interned name, and the FieldPlan. */
    PyObject *name, *field;
};

/* What a class or one of its bases holds under a name, unbound, or else None. */
static inline PyObject *class_attribute(PyObject *cls, PyObject *name) {
#ifdef Py_GIL_DISABLED
    PyObject *found = _PyType_LookupRef((PyTypeObject *)cls, name);
    return found ? found : Py_NewRef(Py_None);
#else
    PyObject *found = _PyType_Lookup((PyTypeObject *)cls, name);
    return Py_NewRef(found ? found : Py_None);
#endif
}

/* Python's own functions for freeing an instance, and for showing it to the collector,
 * search each of its bases for slots. That takes longer than making the instance. The
 * two below know that a generated class has nothing but slots, side by side. */
static void free_object(PyObject *object);

/* A subclass keeps Python's functions, which see to what it adds and then call ours. */
static inline PyObject **slots_end(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    while (type->tp_dealloc != free_object) type = type->tp_base;
    return &SLOT(object, type->tp_basicsize);
}

static void free_object(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    /* A program may have given the class a `__del__`, which may keep the object. */
    if (type->tp_finalize && PyObject_CallFinalizerFromDealloc(object) < 0) return;
    PyObject_GC_UnTrack(object);
    /* The trashcan keeps a long chain of objects from overflowing the stack. */
    Py_TRASHCAN_BEGIN(object, free_object)
    type = Py_TYPE(object);
    PyObject **end = slots_end(object);
    for (PyObject **slot = (PyObject **)(object + 1); slot < end; slot++) {
        Py_XDECREF(*slot);
    }
    type->tp_free(object);
    Py_DECREF(type);
    Py_TRASHCAN_END
}

/* Numbers and strings are left out, as they cannot be part of a cycle. */
static int traverse_object(PyObject *object, visitproc visit, void *arg) {
    PyObject **end = slots_end(object);
    for (PyObject **slot = (PyObject **)(object + 1); slot < end; slot++) {
        if (*slot != NULL && PyType_IS_GC(Py_TYPE(*slot))) Py_VISIT(*slot);
    }
    /* The engine keeps a generated class for good, but a subclass may be collected. */
    if (Py_TYPE(object)->tp_dealloc != free_object) Py_VISIT(Py_TYPE(object));
    return 0;
}

/* Whether all that an instance has after its header is `__slots__`. */
static int has_only_slots(PyTypeObject *type) {
    Py_ssize_t size = sizeof(PyObject);
    for (PyTypeObject *base = type; base != &PyBaseObject_Type; base = base->tp_base) {
        if (!PyType_HasFeature(base, Py_TPFLAGS_HEAPTYPE)) return 0;
        size += Py_SIZE(base) * sizeof(PyObject *);
    }
    return size == type->tp_basicsize && PyType_IS_GC(type) && !type->tp_dictoffset &&
           !type->tp_weaklistoffset;
}

/* Have the engine make and free the instances of a class, before it has subclasses. */
static void manage_instances(PyObject *cls, vectorcallfunc constructor) {
    PyTypeObject *type = (PyTypeObject *)cls;
    if (!PyType_Check(cls) || !has_only_slots(type)) return;
    type->tp_vectorcall = constructor;
    type->tp_dealloc = free_object;
    type->tp_traverse = traverse_object;
}

/* Python's function that finds and calls a class's `__eq__`, `__lt__` and so on. */
static richcmpfunc compare_by_method;

/* The class must have an `__eq__` that is not built in. Python puts its own function
 * back whenever a comparison is assigned to the class, and gives it to subclasses. */
static inline void set_comparison(PyObject *cls, richcmpfunc comparison) {
    PyTypeObject *type = (PyTypeObject *)cls;
    if (compare_by_method == NULL) compare_by_method = type->tp_richcompare;
    if (type->tp_richcompare == compare_by_method) type->tp_richcompare = comparison;
}

/* Call a class as if it had no constructor of ours. */
static PyObject *call_class(PyObject *cls, PyObject *const *arguments, size_t count,
                            PyObject *names) {
    Py_ssize_t index, positional = PyVectorcall_NARGS(count);
    PyObject *result = NULL, *tuple = PyTuple_New(positional), *keywords = PyDict_New();
    int failed = tuple == NULL || keywords == NULL;
    for (index = 0; !failed && index < positional; index++) {
        PyTuple_SET_ITEM(tuple, index, Py_NewRef(arguments[index]));
    }
    for (index = 0; !failed && names && index < PyTuple_GET_SIZE(names); index++) {
        PyObject *name = PyTuple_GET_ITEM(names, index);
        failed = PyDict_SetItem(keywords, name, arguments[positional + index]);
    }
    if (!failed) result = PyType_Type.tp_call(cls, tuple, keywords);
    Py_XDECREF(tuple);
    Py_XDECREF(keywords);
    return result;
}

/* Give a value to a slot of an object that no other code has seen yet. Returns 0, and
 * changes nothing, if the slot has one. */
static inline int fill_slot(PyObject *object, Py_ssize_t offset, PyObject *value) {
    if (SLOT(object, offset) != NULL) return 0;
    SLOT(object, offset) = Py_NewRef(value);
    return 1;
}

/* Fill the first slots of an empty object, for as long as the keywords are their very
 * names. Returns how many were filled. */
static inline Py_ssize_t fill_in_order(PyObject *object, const Slot *slots,
                                       Py_ssize_t count, PyObject *names,
                                       PyObject *const *values) {
    Py_ssize_t index = 0;
    count = Py_MIN(count, PyTuple_GET_SIZE(names));
    for (; index < count; index++) {
        if (slots[index].name != PyTuple_GET_ITEM(names, index)) break;
        SLOT(object, slots[index].offset) = Py_NewRef(values[index]);
    }
    return index;
}

/* Whether a slot's value can be copied as it is, unlike an iterator or a memoryview. */
static inline int is_lasting(const Slot *slot, PyObject *value) {
    if (value == NULL) return 0;
    if (slot->is_single) return !PyMemoryView_Check(value);
    return PyList_CheckExact(value) || value == Py_None || PyBytes_CheckExact(value) ||
           PyTuple_CheckExact(value);
}

/* Fill the empty slots of a new object from another, or return 0 if a value does
 * not last. */
static inline int copy_lasting(PyObject *object, const Slot *slots, Py_ssize_t count,
                               PyObject *copy) {
    const Slot *slot = slots, *end = slots + count;
    LOCK(object);
    for (; slot < end && is_lasting(slot, SLOT(object, slot->offset)); slot++) {
        fill_slot(copy, slot->offset, SLOT(object, slot->offset));
    }
    UNLOCK();
    return slot == end;
}

/* A tuple of `first` and an object's values, or None if a value does not last. */
static inline PyObject *lasting_values(PyObject *object, const Slot *slots,
                                       Py_ssize_t count, PyObject *first) {
    Py_ssize_t index = 0;
    PyObject *values = PyTuple_New(count + 1);
    if (values == NULL) return NULL;
    PyTuple_SET_ITEM(values, 0, Py_NewRef(first));
    LOCK(object);
    for (; index < count; index++) {
        PyObject *value = SLOT(object, slots[index].offset);
        if (!is_lasting(&slots[index], value)) break;
        PyTuple_SET_ITEM(values, index + 1, Py_NewRef(value));
    }
    UNLOCK();
    if (index == count) return values;
    Py_DECREF(values);
    Py_RETURN_NONE;
}

/* As `get_slot`, but gives `missing` if the slot is empty. */
static inline PyObject *slot_or(PyObject *object, Py_ssize_t offset, PyObject *missing) {
    PyObject *value;
    LOCK(object);
    value = SLOT(object, offset);
    value = Py_NewRef(value ? value : missing);
    UNLOCK();
    return value;
}

/* Whether a slot of two objects holds the very same value. */
static inline int is_slot_shared(PyObject *one, PyObject *other, Py_ssize_t offset) {
    PyObject *value = PEEK(SLOT(one, offset));
    return value == PEEK(SLOT(other, offset)) && value != NULL;
}

/* 1 if two values are plainly equal, 0 if they are plainly unequal ints, and otherwise
 * -1. It runs no other code. */
static inline int compare_plain_numbers(PyObject *left, PyObject *right) {
    int64_t one, other;
    if (left == right) return 1;
    if (PyFloat_CheckExact(left) && PyFloat_CheckExact(right)) {
        return PyFloat_AS_DOUBLE(left) == PyFloat_AS_DOUBLE(right) ? 1 : -1;
    }
    if (!PyLong_CheckExact(left) || !PyLong_CheckExact(right)) return -1;
    if (small_int(left, &one) && small_int(right, &other)) return one == other;
    return PyObject_RichCompareBool(left, right, Py_EQ);
}

/* The same for two lists, where the first answer other than 1 counts. */
static inline int compare_plain_lists(PyObject *left, PyObject *right) {
    int answer;
    LOCK_BOTH(left, right);
    answer = Py_SIZE(left) == Py_SIZE(right);
    for (Py_ssize_t index = 0; answer == 1 && index < Py_SIZE(left); index++) {
        answer = compare_plain_numbers(PyList_GET_ITEM(left, index),
                                       PyList_GET_ITEM(right, index));
    }
    UNLOCK_BOTH();
    return answer;
}
