/* Reads from memory that another thread or process may change at any moment. */
#include "interpreter.h"

/* Hides where a value came from. The compiler takes memory to be stable, and could
 * otherwise load a length once to check it, and again to use it. */
static inline uint64_t loaded_once(uint64_t value) {
#ifdef __GNUC__
    __asm__("" : "+r"(value));
#endif
    return value;
}

template <typename Word> static inline Word word_at(const uint8_t *at) {
    Word word;
    memcpy(&word, at, sizeof(Word));
    return word;
}

static inline int is_all_ascii(const uint8_t *text, int64_t size) {
    uint64_t bits = 0;
    if (size >= 8) {
        bits = word_at<uint64_t>(text + size - 8);
        for (int64_t at = 0; at < size - 8; at += 8) bits |= word_at<uint64_t>(text + at);
    } else if (size >= 4) {
        bits = word_at<uint32_t>(text) | word_at<uint32_t>(text + size - 4);
    } else if (size) {
        bits = text[0] | text[size >> 1] | text[size - 1];
    }
    return !(bits & 0x8080808080808080ULL);
}

/* As `decode_utf8`, but on a copy. Python's decoder reads its input twice, first to
 * size the string and then to fill it, and overruns the string if the two differ. */
static PyObject *decode_shared_utf8(const uint8_t *utf8, Py_ssize_t size) {
    constexpr Py_ssize_t SHORT_SIZE = 256;
    PyObject *text;
    if (size > 1 && is_all_ascii(utf8, Py_MIN(size, SHORT_SIZE))) {
        /* The text is probably all ASCII, in which case the copy is the result. */
        PyObject *copy = PyUnicode_New(size, 127);
        if (copy == NULL) return NULL;
        uint8_t *copied = (uint8_t *)memcpy(PyUnicode_DATA(copy), utf8, size);
        if (is_all_ascii(copied, size)) return copy;
        text = decode_utf8(copied, size);
        Py_DECREF(copy);
        return text;
    }
    uint8_t on_stack[SHORT_SIZE];
    void *copied = size <= SHORT_SIZE ? on_stack : PyMem_Malloc(size);
    if (copied == NULL) return PyErr_NoMemory();
    text = decode_utf8(memcpy(copied, utf8, size), size);
    if (copied != on_stack) PyMem_Free(copied);
    return text;
}
