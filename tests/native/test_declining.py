"""The native engine keeps ordinary input, and hides no error by falling back."""

import contextlib
import gc
import io
import random
import signal
from collections import OrderedDict, UserDict, UserList
from fractions import Fraction

import flatbuffers
import pytest
from helpers import corpus as real
from helpers import random_values
from helpers.engine_cases import every_kind, full_buffer, random_schema
from helpers.engines import Engines
from helpers.observations import Walk
from helpers.tools import need_module


def run_every_job(package, cls, data, size_prefixed=False):
    support = package.support
    reader = cls.verify(data, size_prefixed=size_prefixed, check_identifier=False)
    Walk().see(cls.from_bytes(bytearray(data), size_prefixed=size_prefixed))
    obj = reader.unpack()
    object_class, written = type(obj), obj.to_bytes()
    support.dump(obj, io.BytesIO())
    obj.pack(flatbuffers.Builder())
    object_class.from_json(obj.to_json(indent=None, ascii=False))
    object_class.from_json(reader.to_json(defaults=True))
    support.from_dict(object_class, support.to_dict(reader))
    assert not support.lost_on_unpack(cls.from_bytes(written))
    object_class.from_bytes(written)
    assert reader.to_bytes() == written


def write_in_steps(package, value):
    builder, ref = flatbuffers.Builder(), package.root
    given = random_values.arguments(package, ref, value)
    given = random_values.write_children(package, ref, given, builder)
    root = random_values.write_in_steps(package, ref, given, builder)
    return package.cls(ref, "Builder").finish(builder, root)


def test_every_kind_of_field_stays_native():
    engines = every_kind()
    with engines.staying_native():
        run_every_job(engines.native, engines.native.main.Root, full_buffer())


@pytest.mark.parametrize("seed", [1, 2, 3, 7])
def test_random_schemas_stay_native(seed):
    engines, rng = random_schema(seed), random.Random(seed)
    package = engines.native
    for _ in range(5):
        value = random_values.random_record(rng, package, package.root)
        with engines.staying_native():
            data = write_in_steps(package, value)
            run_every_job(package, package.cls(package.root), data)


@real.each("schema", dict.fromkeys(buffer.schema for buffer in real.BUFFERS))
def test_real_files_stay_native(schema):
    engines = Engines(schema.generated())
    for buffer in real.BUFFERS:
        if buffer.schema != schema or len(buffer.data) > 100_000:
            continue
        package, before = engines.native, engines.fallbacks
        cls = package.cls(package.table(buffer.root_type))
        # Some of the files are faulty on purpose, and Python words those errors.
        with contextlib.suppress(ValueError):
            run_every_job(package, cls, buffer.data, buffer.size_prefixed)
            assert engines.fallbacks == before, buffer


@pytest.fixture
def fresh():
    """An import of its own, which a test may break."""
    return Engines(every_kind().python)


def test_a_descriptor_that_the_engine_misreads_raises(fresh):
    main = fresh.native.main
    vars(main.Named._descriptor.fields[0])["width"] = None
    with fresh.staying_native(), pytest.raises(AttributeError, match="offset"):
        main.NamedT(name="a").to_bytes()


def test_a_wrong_call_of_python_raises(fresh):
    fresh.native.module("fbs_support.pure.engine").encode_elements = lambda: b""
    with fresh.staying_native(), pytest.raises(TypeError, match="0 positional"):
        fresh.native.main.RootT(numbers=memoryview(b"12").cast("h")).to_bytes()


@pytest.mark.parametrize("error", [TypeError, ValueError, KeyError])
def test_a_bug_in_a_borrowed_conversion_raises(error, fresh):
    def broken(*arguments):
        raise error("a bug")

    fresh.native.module("fbs_support.wire.scalars").checked = broken
    number = Fraction(1, 2)
    with fresh.staying_native(), pytest.raises(error, match="a bug"):
        fresh.native.main.RootT(real=number).to_bytes()


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
@pytest.mark.parametrize("job", ["unpack", "to_json", "to_dict"])
def test_a_signal_handlers_error_reaches_the_caller(job):
    def interrupt(*_):
        raise ValueError("time is up")

    engines, builder, children = every_kind(), flatbuffers.Builder(), []
    main = engines.native.main
    # Each level holds the one below twice, which makes a million tables to walk.
    for _ in range(20):
        children = [main.NodeBuilder.create(builder, children=children)] * 2
    node = main.Node.from_bytes(main.NodeBuilder.finish(builder, children[0]))
    walk = getattr(main.Node, job, engines.native.support.to_dict)
    previous = signal.signal(signal.SIGVTALRM, interrupt)
    # A collection runs other libraries' callbacks and finalizers. If the handler ran
    # inside one of those, Python would drop its error.
    gc.disable()
    try:
        with engines.staying_native(), pytest.raises(ValueError, match="time is up"):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.005)
            walk(node)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
        gc.enable()


def test_an_error_in_the_middle_of_parsing_json_reaches_the_caller(fresh):
    def interrupted(pairs):
        raise ValueError("time is up")

    for package in (fresh.native, fresh.python):
        package.module("fbs_support.pure.json.syntax")._unique = interrupted
        with pytest.raises(ValueError, match="time is up"):
            package.main.RootT.from_json('{"flex": {"a": 1}}')


def calls_with_code(package, run):
    """Each reaches `run`, and later meets an iterator or a fault, which is declined."""
    main, numpy = package.main, need_module("numpy")
    computed = property(lambda self: run() or 1, lambda self, value: None)
    table = type("Table", (main.NamedT,), {"weight": computed})(name="a")
    struct = type("Struct", (main.PointT,), {"x": computed})()
    index = type("Index", (), {"__index__": lambda self: run() or 1})()
    methods = {"__array__": None, "__iter__": lambda self: run() or iter([1])}
    array = type("Array", (UserList,), methods)([1])
    fields = type("Fields", (UserDict,), {"keys": lambda self: run() or []})()
    texts = main.Root.from_bytes(main.RootT(texts=["a"]).to_bytes()).texts

    def write(**given):
        return lambda: main.RootT(**given, items=iter([])).to_bytes()

    def from_dict(**given):
        return lambda: package.support.from_dict(main.RootT, given | {"unknown": 1})

    return {
        "a table's property": write(named=[table]),
        "a struct's property": write(points=[struct]),
        "__index__": write(numbers=[index]),
        "__index__ in an array": write(numbers=numpy.array([index])),
        "an array-like": write(numbers=array),
        "a generator": write(numbers=(run() or 1 for _ in range(1))),
        "an index out of range": lambda: texts[index],
        "a mapping": from_dict(node=fields),
        "a mapping in a dict": from_dict(node=OrderedDict(next=fields)),
    }


def test_the_callers_code_runs_as_often_as_in_python():
    def count(package):
        runs, counts = [], {}
        for name, call in calls_with_code(package, lambda: runs.append(1)).items():
            runs.clear()
            with contextlib.suppress(IndexError, TypeError, ValueError):
                call()
            counts[name] = len(runs)
        return counts

    kind, counts = every_kind().agree(count)
    assert kind == "returned" and all(counts.values()), counts


def test_an_iterator_of_numpy_is_not_used_up():
    def write(package):
        numbers = need_module("numpy").arange(3).flat
        data = package.main.RootT(numbers=numbers, items=iter([])).to_bytes()
        return list(package.main.Root.from_bytes(data).numbers)

    assert every_kind().agree(write) == ("returned", [0, 1, 2])


def test_the_callers_own_error_is_raised_once():
    main, errors = every_kind().native.main, []

    class Failing(main.Named):
        def __init__(self):
            errors.append(ValueError("mine"))
            raise errors[-1]

    with pytest.raises(ValueError) as caught:
        Failing.from_bytes(main.NamedT(name="a").to_bytes())
    assert errors == [caught.value]


def test_a_property_that_is_replaced_before_the_first_read_stays(fresh):
    main = fresh.native.main
    generated = main.Named.weight.fget

    def doubled(self):
        return 2 * generated(self)

    doubled.__qualname__ = generated.__qualname__
    main.Named.weight = property(doubled)
    assert main.Named.from_bytes(main.NamedT(name="a", weight=2).to_bytes()).weight == 4
