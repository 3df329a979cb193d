/* Numbers to and from text, as the Python engine spells and rounds them.
 *
 * Where the standard library has no `to_chars` for floats, CPython's own, slower
 * routines do the work. Define FBSGEN_NO_CHARCONV to use those anywhere. */
#include <Python.h>

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstring>
#if !defined(FBSGEN_NO_CHARCONV) && __has_include(<charconv>)
#include <charconv>
#if defined(__cpp_lib_to_chars)
#define HAS_CHARCONV
#endif
#endif

/* The bytes that a `spell_` function may touch. Each returns the end of its text, or
 * NULL with an exception set. */
#define NUMBER_ROOM 40

static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* Up to 15 digits and their power of ten are exact doubles, so one division rounds
 * correctly. Returns false for any other text. */
static inline bool parse_short(const char *text, const char *end, double *value) {
    if (FLT_EVAL_METHOD != 0 || end - text > 15) return false;
    int64_t digits = 0, scale = 1;
    while (text < end && is_digit(*text)) digits = digits * 10 + (*text++ - '0');
    if (text < end && *text++ != '.') return false;
    for (; text < end && is_digit(*text); scale *= 10) {
        digits = digits * 10 + (*text++ - '0');
    }
    *value = (double)digits / (double)scale;
    return text == end;
}

/* Reads a decimal number that fills the text, which no digit may follow. Returns 1,
 * or 0 if it is no such number, or -1 with an exception set. */
static inline int parse_decimal(const char *text, const char *end, double *value) {
    const bool is_negative = text < end && *text == '-';
    text += is_negative || (text < end && *text == '+');
    const char *digit = text + (text < end && *text == '.');
    if (digit == end || !is_digit(*digit)) return 0;
    char *stop = parse_short(text, end, value) ? const_cast<char *>(end) : NULL;
#ifdef HAS_CHARCONV
    if (stop == NULL) {
        const auto parsed = std::from_chars(text, end, *value);
        if (parsed.ec == std::errc()) stop = const_cast<char *>(parsed.ptr);
    }
#endif
    if (stop == NULL) {
        *value = PyOS_string_to_double(text, &stop, NULL);
        if (*value == -1.0 && PyErr_Occurred()) return -1;
    }
    if (is_negative) *value = -*value;
    return stop == end;
}

/* Whether a double lies midway between two 32-bit floats. */
static inline bool is_halfway(double value) {
    if (std::fabs(value) < FLT_MIN) {
        return value != 0 && std::fmod(std::ldexp(std::fabs(value), 150), 2) == 1;
    }
    uint64_t bits;
    std::memcpy(&bits, &value, 8);
    return (bits & 0x1FFFFFFF) == 0x10000000;
}

/* The next digit before a number's exponent; -1 when there are no more. */
static inline int next_digit(const char **text, const char *end) {
    if (*text < end && **text == '.') ++*text;
    return *text < end && is_digit(**text) ? *(*text)++ - '0' : -1;
}

/* If the double that was read from a text is halfway, moves it one step towards the
 * number in the text, so that it is stored as the float nearest to that number. */
static inline int break_tie(const char *text, const char *end, double *value) {
    if (!is_halfway(*value) || std::fabs(*value) > 2.0 * FLT_MAX) return 0;
    /* These are all of its digits. No tie is near a power of ten, so the two numbers
     * have the same exponent. */
    char *tie = PyOS_double_to_string(std::fabs(*value), 'e', 120, 0, NULL);
    if (tie == NULL) return -1;
    const char *rest = tie, *tie_end = tie + std::strlen(tie);
    while (text < end && (*text < '1' || *text > '9')) text++;
    int order = 0;
    while (order == 0) {
        const int ours = next_digit(&text, end), theirs = next_digit(&rest, tie_end);
        if (ours < 0 && theirs < 0) break;
        order = (ours < 0 ? 0 : ours) - (theirs < 0 ? 0 : theirs);
    }
    PyMem_Free(tie);
    if (order != 0) *value = std::nextafter(*value, order > 0 ? 2 * *value : 0.0);
    return 0;
}

static inline char *spell_unsigned(char *out, uint64_t value) {
    char *end = out + 1;
    for (uint64_t rest = value; rest >= 10; rest /= 10) end++;
    for (char *at = end; at > out; value /= 10) *--at = (char)('0' + value % 10);
    return end;
}

static inline char *spell_signed(char *out, int64_t value) {
    if (value >= 0) return spell_unsigned(out, (uint64_t)value);
    *out = '-';
    return spell_unsigned(out + 1, 0 - (uint64_t)value);
}

/* A small whole number, which needs no search for digits. */
static inline bool is_small_whole(double value) {
    return std::fabs(value) < 1e6 && value == (int32_t)value;
}

static inline char *spell_small_whole(char *out, double value) {
    if (std::signbit(value)) *out++ = '-';
    out = spell_unsigned(out, (uint32_t)std::fabs(value));
    std::memcpy(out, ".0", 2);
    return out + 2;
}

#ifdef HAS_CHARCONV
/* Lays out a number in scientific notation as `repr` does. */
static inline char *spell_like_repr(char *out, const char *text, const char *end) {
    if (*text == '-') *out++ = *text++;
    const int exponent = (end[-2] - '0') * 10 + (end[-1] - '0');
    const bool is_small = end[-3] == '-';
    if (end[-4] != 'e' || exponent > (is_small ? 4 : 15)) {
        std::memcpy(out, text, end - text);
        return out + (end - text);
    }
    const char *digits_end = end - 4;
    const char *rest = text[1] == '.' ? text + 2 : digits_end;
    if (is_small) {
        std::memcpy(out, "0.000", 5);
        out += 1 + exponent;
        *out++ = *text;
    } else {
        *out++ = *text;
        for (int i = 0; i < exponent; i++) *out++ = rest < digits_end ? *rest++ : '0';
        *out++ = '.';
        if (rest == digits_end) *out++ = '0';
    }
    std::memcpy(out, rest, digits_end - rest);
    return out + (digits_end - rest);
}

template <typename Real> static inline char *spell_scientific(char *out, Real value) {
    return std::to_chars(out, out + NUMBER_ROOM, value, std::chars_format::scientific)
        .ptr;
}
#endif

/* What `repr` gives. */
static inline char *spell_double(char *out, double value) {
    if (is_small_whole(value)) return spell_small_whole(out, value);
#ifdef HAS_CHARCONV
    if (std::isfinite(value)) {
        char digits[NUMBER_ROOM];
        return spell_like_repr(out, digits, spell_scientific(digits, value));
    }
#endif
    char *text = PyOS_double_to_string(value, 'r', 0, Py_DTSF_ADD_DOT_0, NULL);
    if (text == NULL) return NULL;
    const size_t size = std::strlen(text);
    std::memcpy(out, text, size);
    PyMem_Free(text);
    return out + size;
}

static inline bool is_stored_as(double wide, float value) {
    const double overflow = FLT_MAX + std::ldexp(1.0, 103);
    return std::fabs(wide) < overflow && (float)wide == value;
}

/* The first of 6 to 9 digits that give the float back, rounded once or twice. */
static char *spell_float_by_search(char *out, float value) {
    for (int digits = 6; digits <= 9 && std::isfinite(value); digits++) {
        char *text = PyOS_double_to_string(value, 'e', digits - 1, 0, NULL);
        if (text == NULL) return NULL;
        const char *end = text + std::strlen(text);
        double twice = 0;
        int status = parse_decimal(text, end, &twice);
        double once = twice;
        if (status >= 0) status = break_tie(text, end, &once);
        PyMem_Free(text);
        if (status < 0) return NULL;
        if (is_stored_as(twice, value) && is_stored_as(once, value)) {
            return spell_double(out, twice);
        }
    }
    return spell_double(out, value);
}

/* What `repr(shortest_float32(value))` gives. */
static inline char *spell_float(char *out, float value) {
    if (is_small_whole(value)) return spell_small_whole(out, value);
#ifdef HAS_CHARCONV
    /* The shortest digits are those of the search, except for subnormals, long powers
     * of two, and digits that go astray when they are rounded twice. */
    if (std::isnormal(value)) {
        char digits[NUMBER_ROOM];
        char *end = spell_scientific(digits, value);
        *end = '\0';
        uint32_t bits;
        std::memcpy(&bits, &value, 4);
        const bool is_short = end - digits - (value < 0) <= (int)sizeof "1.2345e+00";
        double twice = 0;
        if (parse_decimal(digits, end, &twice) < 0) return NULL;
        if ((is_short || bits & 0x7FFFFF) && is_stored_as(twice, value)) {
            return spell_like_repr(out, digits, end);
        }
    }
#endif
    return spell_float_by_search(out, value);
}
