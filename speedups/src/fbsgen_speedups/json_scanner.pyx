# The syntax of flatc's dialect of JSON.
#
# The text is UTF-8 that cannot change, and a zero byte follows it. Every loop stops
# at a zero byte, so none needs to know the length.

from libc.string cimport strchr


cdef extern from "json_numbers.h":
    bint is_digit(char character)
    int parse_decimal(const char* text, const char* end, double* value) except -1
    int break_tie(const char* text, const char* end, double* value) except -1

cdef enum:
    # A table in a vector takes two brackets.
    MAX_BRACKETS = 2 * MAX_DEPTH
    # An object or an array that is shorter is skipped again rather than remembered.
    WORTH_REMEMBERING = 128
    # If the Python engine takes over, it reads again any part with fewer bytes.
    WORTH_HANDING_OVER = 1024


cdef struct Token:
    # A string's content, with its escapes undone, or else a bare word or number.
    const char* start
    const char* end
    bint is_quoted


@cython.final
@cython.no_gc
cdef class Scanner:
    """Between calls, `at` is the start of a token, never space or a comment."""

    cdef const char* at
    cdef int depth
    cdef bint ignore_unknown
    # Holds the last string that had escapes.
    cdef bytes unescaped
    # By address: where each object or array that was skipped ends.
    cdef dict skipped
    # The start of the text, and each `Part` of it that is read, as a plain tuple.
    cdef const char* text
    cdef list parts

    cdef inline int move_to(self, const char* at) except -1:
        while at[0] == c" " or at[0] == c"\n" or at[0] == c"\t" or at[0] == c"\r":
            at += 1
            while at[0] == c" ":
                at += 1
        self.at = at
        return self.skip_comments() if at[0] == c"/" else 0

    cdef inline int keep(
        self, const char* start, const char* end, value, Py_ssize_t count
    ) except -1:
        """Note a part that is read, in case the Python engine must take over."""
        if end - start >= WORTH_HANDING_OVER:
            parts, first, last = self.parts, start - self.text, end - self.text
            while parts and first <= parts[len(parts) - 1][0] < last:
                parts.pop()
            parts.append((first, last, value, count))
        return 0

    cdef int skip_comments(self) except -1:
        cdef const char* at = self.at
        while True:
            if at[0] == c" " or at[0] == c"\n" or at[0] == c"\t" or at[0] == c"\r":
                at += 1
            elif at[0] == c"/" and at[1] == c"/":
                while at[0] and at[0] != c"\n" and at[0] != c"\r":
                    at += 1
            elif at[0] == c"/" and at[1] == c"*":
                at += 2
                while at[0] != c"*" or at[1] != c"/":
                    if not at[0]:
                        decline()
                    at += 1
                at += 2
            else:
                self.at = at
                return 0

    cdef inline int expect(self, char character) except -1:
        if self.at[0] != character:
            decline()
        return self.move_to(self.at + 1)

    cdef inline bint open(self, char opening, char closing) except -1:
        """Enter an object or an array. Returns whether it has anything in it."""
        self.depth += 1
        if self.depth > MAX_BRACKETS:
            decline()
        if self.depth > SAFE_DEPTH:
            check_stack()
        self.expect(opening)
        return not self.closes(closing)

    cdef inline bint has_more(self, char closing) except -1:
        """Call this after each member or element."""
        if self.at[0] != closing:
            self.expect(c",")
        return not self.closes(closing)

    cdef inline bint closes(self, char closing) except -1:
        if self.at[0] != closing:
            return False
        self.depth -= 1
        self.move_to(self.at + 1)
        return True

    cdef inline bint takes_null(self) except -1:
        if self.at[0] != c"n" or strncmp(self.at, "null", 4) or is_bare(self.at[4]):
            return False
        self.move_to(self.at + 4)
        return True

    cdef inline bint takes_key(self, const char* name) except -1:
        """Take this key and its colon, if they are written as `to_json` does."""
        cdef const char* at = self.at + 1
        if self.at[0] != c'"':
            return False
        while name[0] and name[0] == at[0]:
            name, at = name + 1, at + 1
        if name[0] or at[0] != c'"' or at[1] != c":":
            return False
        self.move_to(at + 2 + (at[2] == c" "))
        return True

    cdef inline bint takes_digits(self, uint64_t maximum, uint64_t* value) except -1:
        """Take a token that is only digits, if its number is within the maximum."""
        cdef const char* at = self.at
        cdef uint64_t number = 0
        while is_digit(at[0]):
            number = number * 10 + (at[0] - c"0")
            at += 1
        if not 0 < at - self.at < 20 or is_bare(at[0]) or number > maximum:
            return False
        value[0] = number
        self.move_to(at)
        return True

    cdef inline int token(self, Token* token) except -1:
        """Take a string, a word or a number. It is good until the next is taken."""
        cdef const char* at = self.at
        cdef char quote = at[0]
        token.is_quoted = quote == c'"' or quote == c"'"
        if not token.is_quoted:
            while is_bare(at[0]):
                at += 1
            token.start, token.end = self.at, at
            return self.move_to(at) if at > self.at else decline()
        at += 1
        token.start = at
        while at[0] != quote:
            if at[0] == c"\\" or at[0] == c"\n" or not at[0]:
                return self.escaped_string(token)
            at += 1
        token.end = at
        return self.move_to(at + 1)

    cdef inline int key(self, Token* token) except -1:
        self.token(token)
        if not token.is_quoted and not is_word(token):
            decline()
        return self.expect(c":")

    cdef int escaped_string(self, Token* token) except -1:
        cdef const char* end = closing_quote(self.at)
        cdef const char* at = self.at + 1
        # No escape is shorter than what it stands for.
        self.unescaped = PyBytes_FromStringAndSize(NULL, end - at + 1)
        cdef char* out = PyBytes_AS_STRING(self.unescaped)
        cdef bint has_raw_bytes = False
        token.start = out
        while at < end:
            if at[0] == c"\\":
                has_raw_bytes |= at[1] == c"x"
                at = undo_escape(at + 1, &out)
            else:
                out[0] = at[0]
                at, out = at + 1, out + 1
        out[0] = 0
        token.end = out
        if has_raw_bytes:
            token_text(token)
        return self.move_to(end + 1)

    cdef const char* skip(self) except NULL:
        """Pass a value that will be read later, and return where its last token ends.

        Long values are remembered, or nested unions whose tags come last would be
        passed once for each level.
        """
        cdef const char* start = self.at
        cdef const char* end = start
        cdef Token token
        cdef char closing = c"}" if start[0] == c"{" else c"]"
        if start[0] == c'"' or start[0] == c"'":
            end = closing_quote(start) + 1
            self.move_to(end)
            return end
        if start[0] != c"{" and start[0] != c"[":
            self.token(&token)
            return token.end
        if self.skipped is None:
            self.skipped = {}
        known = self.skipped.get(<size_t>start)
        if known is not None:
            self.at = <const char*><size_t>known
            return self.at
        more = self.open(start[0], closing)
        while more:
            if closing == c"}":
                self.key(&token)
            self.skip()
            more = self.has_more(closing)
        if self.at - start >= WORTH_REMEMBERING:
            self.skipped[<size_t>start] = <size_t>self.at
        return self.at

    cdef int discard(self) except -1:
        """Pass a value that will never be read, checking all of its syntax."""
        cdef Token token
        cdef uint64_t magnitude
        cdef double real
        if self.at[0] == c"[":
            more = self.open(c"[", c"]")
            while more:
                self.discard()
                more = self.has_more(c"]")
        elif self.at[0] == c"{":
            keys, more = set(), self.open(c"{", c"}")
            while more:
                self.key(&token)
                key = token_bytes(&token)
                if key in keys:
                    decline()
                keys.add(key)
                self.discard()
                more = self.has_more(c"}")
        else:
            self.token(&token)
            if not (token.is_quoted or is_word(&token)):
                if not parse_magnitude(&token, &magnitude):
                    if not parse_decimal(token.start, token.end, &real):
                        decline()
        return 0


cdef inline bint is_letter(char character) noexcept:
    return c"a" <= character | 0x20 <= c"z" or character == c"_"


cdef inline bint is_bare(char character) noexcept:
    """Whether a character can be part of a word or a number."""
    if is_digit(character) or is_letter(character):
        return True
    return character == c"." or character == c"-" or character == c"+"


cdef inline const char* after_sign(Token* token) noexcept:
    cdef const char* at = token.start
    return at + (at < token.end and (at[0] == c"-" or at[0] == c"+"))


cdef inline bint is_word(Token* token) noexcept:
    cdef const char* at = after_sign(token)
    if at == token.end or not is_letter(at[0]):
        return False
    while at < token.end and (is_letter(at[0]) or is_digit(at[0])):
        at += 1
    return at == token.end


cdef inline bint token_is(Token* token, const char* text, Py_ssize_t size) noexcept:
    return token.end - token.start == size and not memcmp(token.start, text, size)


cdef inline bytes token_bytes(Token* token):
    return PyBytes_FromStringAndSize(token.start, token.end - token.start)


cdef inline str token_text(Token* token):
    return decode_utf8(token.start, token.end - token.start)


cdef inline int hex_digit(char character) noexcept:
    """Its value; -1 for any other character."""
    if is_digit(character):
        return character - c"0"
    return (character | 0x20) - c"a" + 10 if c"a" <= character | 0x20 <= c"f" else -1


cdef inline bint parse_magnitude(Token* token, uint64_t* magnitude) noexcept:
    """Read an integer, in decimal or hex, less its sign. It must fit in 64 bits."""
    cdef const char* at = after_sign(token)
    cdef uint64_t value = 0
    cdef Py_ssize_t count = token.end - at
    if count > 2 and at[0] == c"0" and at[1] | 0x20 == c"x":
        for index in range(2, count):
            if hex_digit(at[index]) < 0 or value >> 60:
                return False
            value = value << 4 | hex_digit(at[index])
    else:
        if not 0 < count <= 20:
            return False
        for index in range(count):
            if not is_digit(at[index]):
                return False
            value = value * 10 + (at[index] - c"0")
        if count == 20 and memcmp(at, b"18446744073709551615", 20) > 0:
            return False
    magnitude[0] = value
    return True


cdef const char* closing_quote(const char* opening) except NULL:
    cdef const char* at = opening + 1
    while at[0] != opening[0]:
        at += at[0] == c"\\"
        if not at[0] or at[0] == c"\n":
            decline()
        at += 1
    return at


cdef int hex_number(const char* at, int count) except -1:
    cdef int value = 0
    for index in range(count):
        if hex_digit(at[index]) < 0:
            decline()
        value = value << 4 | hex_digit(at[index])
    return value


cdef const char* undo_escape(const char* letter, char** out) except NULL:
    """Add what the escape after a backslash stands for, and return where it ends."""
    cdef const char* known
    cdef const char* end = letter + 1
    cdef int point, low
    if letter[0] == c"u":
        point, end = hex_number(end, 4), end + 4
        if 0xD800 <= point <= 0xDFFF:
            if point >= 0xDC00 or end[0] != c"\\" or end[1] != c"u":
                decline()
            low, end = hex_number(end + 2, 4), end + 6
            if not 0xDC00 <= low <= 0xDFFF:
                decline()
            point = 0x10000 + (point - 0xD800 << 10) + low - 0xDC00
        out[0] = spell_utf8(out[0], point)
        return end
    if letter[0] == c"x":
        out[0][0], end = <char>hex_number(end, 2), end + 2
    elif letter[0] == c"/" or letter[0] == c"'":
        out[0][0] = letter[0]
    else:
        known = strchr(ESCAPE_LETTERS, letter[0])
        if known == NULL:
            decline()
        out[0][0] = ESCAPED[known - ESCAPE_LETTERS]
    out[0] += 1
    return end
