# Numbers: between bytes, their bits in a uint64_t, and Python objects.

cdef enum Code:
    BOOL
    INT8
    UINT8
    INT16
    UINT16
    INT32
    UINT32
    INT64
    UINT64
    FLOAT32
    FLOAT64

# The format of each code in `struct` and `memoryview`, two bytes apiece.
cdef const char* FORMATS = "?\0b\0B\0h\0H\0i\0I\0q\0Q\0f\0d"
# The smallest double that overflows a 32-bit float.
cdef double FLOAT32_OVERFLOW = 2.0**128 - 2.0**103


@cython.final
@cython.no_gc
cdef class Number:
    """A scalar type or an enum."""

    cdef Code code
    cdef int size
    cdef int64_t minimum
    cdef uint64_t maximum, mask
    cdef Support support
    cdef object descriptor
    # For an enum: the member of each number. Those of 0 to 255 are also in a tuple,
    # which is quicker to index, with None where the schema names none.
    cdef object members
    cdef tuple small_members

    def __cinit__(self, Support support not None, descriptor):
        self.support, self.descriptor = support, descriptor
        self.code = <Code>(<int>"?bBhHiIqQfd".index(descriptor.code))
        self.size = (1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8)[self.code]
        self.mask = ~<uint64_t>0 >> (64 - 8 * self.size)
        self.minimum, self.maximum = descriptor.minimum, descriptor.maximum
        self.members = descriptor.members
        if self.members is not None:
            self.small_members = tuple([self.members.get(n) for n in range(256)])


cdef inline const char* format_of(Number number) noexcept:
    return FORMATS + 2 * <int>number.code


cdef inline uint16_t load16(const uint8_t* at) noexcept nogil:
    cdef uint16_t bits
    memcpy(&bits, at, 2)
    return loaded_once(bits)


cdef inline uint32_t load32(const uint8_t* at) noexcept nogil:
    cdef uint32_t bits
    memcpy(&bits, at, 4)
    return loaded_once(bits)


cdef inline uint64_t load64(const uint8_t* at) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, at, 8)
    return loaded_once(bits)


cdef inline uint64_t load_bits(const uint8_t* at, int size) noexcept nogil:
    if size == 4:
        return load32(at)
    if size == 1:
        return loaded_once(at[0])
    return load64(at) if size == 8 else load16(at)


cdef inline void store32(uint8_t* at, uint32_t bits) noexcept:
    memcpy(at, &bits, 4)


cdef inline void store_bits(uint8_t* at, int size, uint64_t bits) noexcept:
    if size == 4:
        memcpy(at, &bits, 4)
    elif size == 8:
        memcpy(at, &bits, 8)
    elif size == 1:
        at[0] = <uint8_t>bits
    else:
        memcpy(at, &bits, 2)


cdef inline int64_t as_integer(Code code, uint64_t bits) noexcept:
    """The value of an integer's bits. That of a UINT64 may come out negative."""
    if code == INT8:
        return <int8_t>bits
    if code == INT16:
        return <int16_t>bits
    return <int32_t>bits if code == INT32 else <int64_t>bits


cdef inline object python_int(Code code, uint64_t bits):
    return <object>bits if code == UINT64 else <object>as_integer(code, bits)


cdef inline double as_real(Code code, uint64_t bits) noexcept:
    cdef double wide
    cdef float narrow
    if code == FLOAT64:
        memcpy(&wide, &bits, 8)
        return wide
    memcpy(&narrow, &bits, 4)
    return narrow


cdef inline object number_at(Number number, const uint8_t* at):
    """The bool, int, float or enum member that is stored at an address."""
    cdef Code code = number.code
    if number.members is not None:
        return enum_member_at(number, at)
    if code == FLOAT32:
        return as_real(FLOAT32, load32(at))
    if code == FLOAT64:
        return as_real(FLOAT64, load64(at))
    if code == INT32:
        return <int32_t>load32(at)
    if code == BOOL:
        return at[0] != 0
    return python_int(code, load_bits(at, number.size))


cdef object enum_member_at(Number number, const uint8_t* at):
    cdef uint64_t bits = load_bits(at, number.size)
    cdef int64_t integer = as_integer(number.code, bits)
    if 0 <= integer < 256:
        member = number.small_members[integer]
        if member is not None:
            return member
    return number.members[python_int(number.code, bits)]


cdef inline bint convert_quickly(Number number, object value, uint64_t* bits) noexcept:
    """As `convert`, for a small int or a float that plainly fits; else False."""
    cdef int64_t integer
    if number.code == FLOAT32:
        return float32_bits(value, bits)
    if number.code == FLOAT64:
        return float64_bits(value, bits)
    if not small_int(value, &integer) or integer < number.minimum:
        return False
    bits[0] = <uint64_t>integer & number.mask
    return integer <= 0 or <uint64_t>integer <= number.maximum


cdef inline bint float32_bits(object value, uint64_t* bits) noexcept:
    if not PyFloat_CheckExact(value):
        return False
    if not fabs(PyFloat_AS_DOUBLE(value)) < FLOAT32_OVERFLOW:
        return False
    cdef float narrow = <float>PyFloat_AS_DOUBLE(value)
    bits[0] = load32(<uint8_t*>&narrow)
    return True


cdef inline bint float64_bits(object value, uint64_t* bits) noexcept:
    if not PyFloat_CheckExact(value):
        return False
    cdef double real = PyFloat_AS_DOUBLE(value)
    memcpy(bits, &real, 8)
    return True


cdef int convert(Number number, object value, uint64_t* bits) except -1:
    """Give the bits of a bool, an int or a float, or decline if it does not fit.

    Returns 0 for an object of any other class.
    """
    cdef double real
    cdef float narrow
    cdef int64_t integer
    cdef int overflow
    if number.code >= FLOAT32:
        if type(value) is float:
            real = PyFloat_AS_DOUBLE(value)
        elif type(value) is int or type(value) is bool:
            try:
                real = PyLong_AsDouble(value)
            except OverflowError:
                decline()
        else:
            return 0
        if number.code == FLOAT64:
            memcpy(bits, &real, 8)
            return 1
        if fabs(real) >= FLOAT32_OVERFLOW and not isinf(real):
            decline()
        narrow = <float>real
        bits[0] = load32(<uint8_t*>&narrow)
        return 1
    if not PyLong_Check(value):
        return 0
    integer = PyLong_AsLongLongAndOverflow(value, &overflow)
    if overflow > 0 and number.code == UINT64:
        try:
            bits[0] = PyLong_AsUnsignedLongLong(value)
        except OverflowError:
            decline()
        return 1
    if overflow or integer < number.minimum:
        decline()
    if integer > 0 and <uint64_t>integer > number.maximum:
        decline()
    bits[0] = <uint64_t>integer & number.mask
    return 1


cdef inline bint same_number(Code code, uint64_t one, uint64_t other) noexcept:
    """Whether two values are stored alike, counting all NaNs as one."""
    if one == other:
        return True
    return code >= FLOAT32 and isnan(as_real(code, one)) and isnan(as_real(code, other))
