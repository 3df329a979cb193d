"""What the fuzzers try. Each target fails if the engines differ on its input.

An input's first byte picks a schema, its second holds options, and the rest is the
buffer or the text.
"""

import contextlib
import functools
import random
import signal

import numpy
from helpers.engine_cases import EVERY_KIND_JSON, every_kind, random_schema
from helpers.engines import outcome
from helpers.observations import Walk, plain
from helpers.random_values import random_record, to_object

# Unverified bytes can share a table so often that copying them out never ends.
PATIENCE_SECONDS = 1


class TooSlow(BaseException):
    pass


@functools.cache
def schemas():
    return [every_kind(), *map(random_schema, (1, 2, 3))]


def split(data):
    choice, options = data[:2].ljust(2, b"\0")
    return schemas()[choice % len(schemas())], options, data[2:]


def exact_copy(data):
    """Unlike `bytes`, it has no spare byte at its end to hide a read too far."""
    return numpy.frombuffer(data, "u1").copy()


@contextlib.contextmanager
def abandoned_if_slow():
    def abandon(*_):
        raise TooSlow

    # libFuzzer keeps the ordinary alarm for itself.
    previous = signal.signal(signal.SIGVTALRM, abandon)
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE_SECONDS)
    try:
        with contextlib.suppress(TooSlow):
            yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def verify(data):
    def check(package):
        package.cls(package.root).verify(
            exact_copy(buffer),
            size_prefixed=bool(options & 1),
            check_identifier=not options & 2,
            check_alignment=not options & 4,
            max_depth=3 if options & 8 else 64,
            max_tables=9 if options & 16 else 2000,
        )

    engines, options, buffer = split(data)
    return engines.agree(check)


def reads(data):
    def read(package):
        cls, size_prefixed = package.cls(package.root), bool(options & 1)
        reader = cls.from_bytes(exact_copy(buffer), size_prefixed=size_prefixed)
        return READS[options // 2 % len(READS)](reader)

    engines, options, buffer = split(data)
    with abandoned_if_slow():
        return engines.agree(read)


def column(reader, vector, name):
    values = getattr(reader, vector).column(name)
    if values.dtype.hasobject:
        content = [Walk(most_readers=1).see(value) for value in values[:8].tolist()]
    elif values.dtype.names:
        # The padding between a struct's members means nothing.
        content = repr(values.tolist())
    else:
        content = values.tobytes()
    masked = numpy.ma.getmask(values).tobytes()
    return type(values).__name__, str(values.dtype), values.shape, content, masked


def columns(reader):
    return [
        outcome(column, reader, vector.name, field.name)
        for vector in reader._descriptor.fields
        if vector.shape.name == "VECTOR" and hasattr(vector.element, "fields")
        for field in vector.element.fields
    ]


READS = [
    lambda reader: Walk(most_readers=30).see(reader),
    lambda reader: plain(reader.unpack()),
    lambda reader: reader.to_json(),
    columns,
]


def json(data):
    def parse(package):
        given = text.decode(errors="surrogateescape") if options & 1 else text
        obj = package.cls(package.root, "T").from_json(given)
        return plain(obj), outcome(obj.to_bytes)

    engines, options, text = split(data)
    return engines.agree(parse)


TARGETS = {"verify": verify, "reads": reads, "json": json}


def valid_inputs(name):
    """Where a fuzzer starts from."""
    for choice, engines in enumerate(schemas()):
        package, rng = engines.python, random.Random(choice)
        if engines is every_kind():
            objects = [package.main.RootT.from_json(EVERY_KIND_JSON)] * 8
        else:
            records = (random_record(rng, package, package.root) for _ in range(8))
            objects = [to_object(package, package.root, each) for each in records]
        for options, obj in enumerate(objects):
            if name == "json":
                body = " ".join(obj.to_json().split()).encode()
            else:
                body = obj.to_bytes(size_prefixed=bool(options & 1))
            yield bytes([choice, options]) + body
