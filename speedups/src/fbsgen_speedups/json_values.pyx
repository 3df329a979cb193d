# The scalar that a JSON token stands for: numbers, enum names and hashed text.

from libc.math cimport INFINITY, NAN


cdef inline object read_scalar(Scanner scanner, FieldPlan field):
    cdef uint64_t bits
    if field.number.code >= FLOAT32:
        return read_real(scanner, field)
    bits = read_integer(scanner, field)
    return number_at(field.number, <uint8_t*>&bits)


cdef object rare_scalar(FieldPlan field, Token* token):
    """Text such as "Color.Red" for a plain integer, by the Python engine's rules."""
    if not token.is_quoted:
        decline()
    from_json = field.support.python_engine.scalar_from_json
    text = token_text(token)
    return accepted(from_json(field.owner, field.descriptor, text))


cdef double read_real(Scanner scanner, FieldPlan field) except? -1:
    """For a 32-bit field, this is a double that rounds to the text's nearest float."""
    cdef Token token
    cdef double value
    cdef uint64_t whole
    scanner.token(&token)
    if parse_decimal(token.start, token.end, &value):
        if field.number.code == FLOAT32:
            break_tie(token.start, token.end, &value)
            if fabs(value) >= FLOAT32_OVERFLOW:
                decline()
        return decline() if isinf(value) else value
    cdef double sign = -1 if token.start[0] == c"-" else 1
    # An integer in hex. A larger one might need rounding.
    if parse_magnitude(&token, &whole) and whole < 1 << 24:
        return sign * whole
    word = token_bytes(&token)[after_sign(&token) - token.start:].lower()
    if word == b"nan":
        return NAN
    if word == b"inf" or word == b"infinity":
        return sign * INFINITY
    return rare_scalar(field, &token)


cdef uint64_t read_integer(Scanner scanner, FieldPlan field) except? 1:
    """The bits of an integer, an enum or a bool."""
    cdef Number number = field.number
    cdef Token token
    cdef uint64_t bits = 0
    if scanner.takes_digits(number.maximum, &bits):
        return bits
    scanner.token(&token)
    if field.hash != NO_HASH and (token.is_quoted or is_name(&token)):
        return hashed(field.hash, number.size, &token)
    if parse_magnitude(&token, &bits):
        if token.start[0] == c"-":
            if bits > 0 - <uint64_t>number.minimum:
                decline()
            return 0 - bits
        if bits > (255 if number.code == BOOL else number.maximum):
            decline()
        return bits
    if number.code == BOOL:
        if token_is(&token, "true", 4):
            return 1
        if token_is(&token, "false", 5):
            return 0
    value = None
    if field.enum_names is not None and (token.is_quoted or is_name(&token)):
        value = named_number(field.enum_names, token_bytes(&token))
    if value is None:
        value = rare_scalar(field, &token)
    return bits if convert(number, value, &bits) else decline()


cdef inline bint is_name(Token* token) noexcept:
    if token_is(token, "true", 4) or token_is(token, "false", 5):
        return False
    return is_word(token) and not token_is(token, "null", 4)


cdef object named_number(EnumNames enum, bytes text):
    """The number of one name, or of several with spaces between; else None."""
    value = enum.numbers.get(text)
    if value is not None:
        return value
    value = 0
    for name in text.split(b" "):
        if name not in enum.numbers:
            return None
        value |= enum.numbers[name]
    return value


cdef uint64_t hashed(Hash algorithm, int size, Token* token) noexcept:
    """FNV-1 or FNV-1a, with the constants that FlatBuffers uses."""
    cdef uint64_t value = 0xCBF29CE484222645ULL if size == 8 else 0x811C9DC5ULL
    cdef uint64_t prime = 0x100000001B3ULL if size == 8 else 0x01000193ULL
    cdef const char* at = token.start
    while at < token.end and at[0]:
        if algorithm == FNV1A:
            value = (value ^ <uint8_t>at[0]) * prime
        else:
            value = value * prime ^ <uint8_t>at[0]
        at += 1
    return value >> 16 ^ value if size == 2 else value
