# cython: language_level=3, freethreading_compatible=True, auto_pickle=False
# cython: binding=False, boundscheck=False, wraparound=False, cdivision=True
# cython: infer_types=True
"""The native engine. Each included file has one job, and uses only those above it.

declining.pyx explains what happens to input that is faulty or unusual.
"""

cimport cython
from cpython.buffer cimport (
    PyBUF_FULL_RO,
    PyBUF_SIMPLE,
    PyBUF_WRITABLE,
    PyBuffer_IsContiguous,
    PyBuffer_Release,
    PyObject_GetBuffer,
)
from cpython.bytearray cimport (
    PyByteArray_AS_STRING,
    PyByteArray_FromStringAndSize,
    PyByteArray_GET_SIZE,
    PyByteArray_Resize,
)
from cpython.bytes cimport (
    PyBytes_AS_STRING,
    PyBytes_FromStringAndSize,
    PyBytes_GET_SIZE,
)
from cpython.exc cimport PyErr_CheckSignals
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_CheckExact
from cpython.iterator cimport PyIter_Check
from cpython.long cimport (
    PyLong_AsDouble,
    PyLong_AsLongLongAndOverflow,
    PyLong_AsUnsignedLongLong,
    PyLong_Check,
    PyLong_CheckExact,
)
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.memoryview cimport PyMemoryView_FromObject, PyMemoryView_GET_BUFFER
from cpython.number cimport PyIndex_Check, PyNumber_Index
from cpython.object cimport (
    Py_EQ,
    Py_NE,
    Py_SIZE,
    Py_TYPE,
    PyObject,
    PyObject_GenericGetAttr,
    PyObject_TypeCheck,
    PyTypeObject,
)
from cpython.ref cimport Py_INCREF, Py_XDECREF
from cpython.sequence cimport PySequence_Fast_ITEMS
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from cpython.version cimport PY_VERSION_HEX
from libc.math cimport fabs, isinf, isnan
from libc.stdint cimport (
    int8_t,
    int16_t,
    int32_t,
    int64_t,
    uint8_t,
    uint16_t,
    uint32_t,
    uint64_t,
)
from libc.stdlib cimport free, malloc, realloc
from libc.string cimport memcmp, memcpy, memmove, memset, strcmp, strncmp

include "platform.pyx"
include "lookalikes.pyx"
include "declining.pyx"
include "scalars.pyx"
include "plans.pyx"
include "replaced.pyx"
include "object_plans.pyx"
include "constructors.pyx"
include "equality.pyx"
include "copying.pyx"
include "source.pyx"
include "bounds.pyx"
include "flex.pyx"
include "verify.pyx"
include "keys.pyx"
include "marks.pyx"
include "unpack.pyx"
include "readers.pyx"
include "columns.pyx"
include "batches.pyx"
include "cells.pyx"
include "runs.pyx"
include "key_search.pyx"
include "vectors.pyx"
include "pools.pyx"
include "writer.pyx"
include "offsets.pyx"
include "inline.pyx"
include "pack.pyx"
include "unions.pyx"
include "layouts.pyx"
include "transplant.pyx"
include "to_buffers.pyx"
include "steps.pyx"
include "json_plans.pyx"
include "json_output.pyx"
include "json_walk.pyx"
include "json_scanner.pyx"
include "json_values.pyx"
include "json_reading.pyx"
include "from_dict.pyx"
include "codecs.pyx"
include "streams.pyx"
include "shortcuts.pyx"
include "engine.pyx"
