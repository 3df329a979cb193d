"""All that a program can see of objects and readers, as values that compare exactly."""

import enum
import struct

from helpers.engines import outcome

# Corrupt bytes can claim far more than they hold, so a walk of readers is cut short.
MOST_ELEMENTS = 6
MOST_READERS = 120


def plain(value):
    """A value with the names of its classes, and its floats as their bytes."""
    name = type(value).__name__
    if isinstance(value, float):
        return struct.pack("<d", value)
    if isinstance(value, enum.Enum):
        return name, value.name, int(value)
    if isinstance(value, memoryview):
        return value.format, value.readonly, value.shape, value.tobytes()
    if isinstance(value, list | tuple):
        return name, [plain(element) for element in value]
    if hasattr(value, "pack"):
        slots = value._descriptor.object_class.__slots__
        return name, {slot: plain(getattr(value, slot)) for slot in slots}
    return name, value


def is_reader(value):
    return hasattr(value, "unpack")


def is_vector(value):
    return type(value).__name__.endswith("Vector") and not is_reader(value)


class Walk:
    """Reads every field below a reader. Each read has an outcome of its own."""

    def __init__(self, most_readers=MOST_READERS):
        self._readers_left = most_readers
        self.errors = []

    def see(self, value):
        if is_vector(value):
            return type(value).__name__, self._vector(value)
        if not is_reader(value):
            return plain(value)
        self._readers_left -= 1
        if self._readers_left < 0:
            return type(value).__name__
        return type(value).__name__, self._fields(value)

    def _read(self, read, *arguments):
        kind, result = outcome(read, *arguments)
        if kind == "returned":
            return self.see(result)
        self.errors.append(result)
        return kind, result

    def _fields(self, reader):
        seen = {}
        for field in reader._descriptor.fields:
            is_stored = field.slot < 0 or outcome(reader.has_field, field.name)
            seen[field.name] = is_stored, self._read(getattr, reader, field.name)
        return seen

    def _vector(self, vector):
        seen = [len(vector), len(vector[1:-1]), len(vector[::2])]
        # Past the end of an empty vector is an error, which other tests provoke.
        if len(vector):
            seen.append(self._read(first_elements, vector))
            seen += [self._read(vector.__getitem__, i) for i in self._indexes(vector)]
            seen.append(self._read(vector[::-2].__getitem__, 0))
            if hasattr(vector, "find") and vector._field.element.key:
                seen.append(self._read(find_last, vector))
        return seen

    def _indexes(self, vector):
        return range(-1, min(len(vector) - 1, MOST_ELEMENTS))


def first_elements(vector):
    """By iteration. The walk looks into readers by index, so their class is enough."""
    elements = [element for _, element in zip(range(MOST_ELEMENTS), vector)]
    return [type(each).__name__ if is_reader(each) else each for each in elements]


def find_last(vector):
    key = getattr(vector[-1], vector._field.element.key.name)
    return vector.find(key)


def corrupted(rng, data):
    """A buffer that is cut short, or has a few bytes or offsets changed."""
    if rng.random() < 0.15:
        return data[: rng.randrange(len(data))]
    changed = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randrange(len(data) - 3)
        if rng.random() < 0.5:
            changed[at] = rng.choice([0, 1, 0x80, 0xFF, rng.randrange(256)])
        else:
            at -= at % 4
            numbers = [0, 4, -4, 2**31 - 1, -(2**31), len(data) - at - rng.randrange(9)]
            struct.pack_into("<i", changed, at, rng.choice(numbers))
    return bytes(changed)
