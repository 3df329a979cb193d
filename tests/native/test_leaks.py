"""Memory and reference counts stay flat over many calls, failing ones too."""

import copy
import ctypes
import gc
import io
import pickle
import struct
import sys
import tracemalloc
import types

import flatbuffers
import pytest
from helpers.engine_cases import EVERY_KIND_JSON, every_kind, full_root
from helpers.engines import outcome
from helpers.observations import Walk
from helpers.tools import need_module

pytestmark = pytest.mark.slow

CALLS = 50
ROUNDS = 8


def steps(given):
    builder, root = flatbuffers.Builder(0), given.main.RootBuilder
    named = root.create_named_vector(builder, given.obj.named)
    root.start(builder)
    root.add_named(builder, named)
    root.add_grid(builder, given.obj.grid)
    root.add_large(builder, given.obj.large)
    return root.finish(builder, root.end(builder))


def create(given):
    values = {name: getattr(given.obj, name) for name in given.obj.__slots__}
    return given.main.RootBuilder.create(flatbuffers.Builder(0), **values)


def columns(given):
    named = given.main.Root.from_bytes(given.data).named
    return named.column("weight"), named.column("name")


def to_records(given):
    weights = [named.weight for named in given.obj.named]
    columns = {"name": ["é" * 2000] * len(weights), "weight": weights}
    to_records = every_kind().native.support.to_records
    to_records(given.main.Root, {"text": ["shared"]})
    return to_records(given.main.Named, columns)


def stream(given):
    record = given.main.NamedT(name="é").to_bytes(size_prefixed=True)
    last = record if "é".encode() in given.data else record.replace(b"\xc3", b"\xff")
    read_stream, data = every_kind().native.support.read_stream, record + last
    for source in (data, io.BytesIO(data)):
        outcome(list, read_stream(given.main.Named, source))


def batches(given):
    support, messages = every_kind().native.support, [bytes(given.data)] * 3
    batch = support.records(given.main.Root, [*messages, given.data])
    return batch[:3].column("text"), batch.column("text")


def frame(given):
    need_module("pyarrow")
    return given.main.Root.from_bytes(given.data).named.__arrow_c_stream__()


def log_index(given):
    engine = every_kind().native.module("fbs_support.engine").engine
    return engine.record_ends(struct.pack("<3I", 8, 4, 0) * 500, 0, 8)


def read(given):
    walk = Walk(most_readers=12)
    root = given.main.Root.from_bytes(given.data)
    walk.see(root)
    return root.named.find("é").name


def construct(given):
    obj = given.obj
    given.main.GridT(cells=obj.numbers), given.main.PointT(1, color=obj.color)
    outcome(lambda: given.main.RootT(text=obj.text, unknown=obj.raw))
    return given.main.RootT(named=obj.named, text=obj.text).__replace__(raw=obj.raw)


def compare(given):
    other = copy.deepcopy(given.obj)
    other.numbers, other.named[-1].weight = iter(other.numbers), 7
    return given.obj == other, given.obj == copy.copy(other)


JOBS = {
    "construct": construct,
    "compare": compare,
    "pickle": lambda given: pickle.loads(pickle.dumps(given.obj)),
    "to_bytes": lambda given: given.obj.to_bytes(),
    "create": create,
    "steps": steps,
    "read": read,
    "unpack": lambda given: given.main.RootT.from_bytes(given.data),
    "verify": lambda given: given.main.Root.verify(given.data),
    "columns": columns,
    "to_records": to_records,
    "stream": stream,
    "batches": batches,
    "frame": frame,
    "log_index": log_index,
    "to_json": lambda given: given.main.Root.from_bytes(given.data).to_json(),
    "from_json": lambda given: given.main.RootT.from_json(given.text),
}


def inputs(is_faulty):
    """Vectors are long enough to need the heap, and a fault comes late."""
    package = every_kind().native
    main, obj, text = package.main, full_root(package), EVERY_KIND_JSON
    obj.named[:0] = [main.NamedT(name=f"{n}") for n in range(50)]
    obj.raw = bytes(3000)
    data = bytearray(obj.to_bytes())
    if is_faulty:
        obj.named[-1].weight = "heavy"
        data = data.replace("é".encode(), b"\xff\xff")
        text = text.replace('"k": -1', '"k": ?')
    return types.SimpleNamespace(main=main, obj=obj, data=data, text=text)


def watched(given):
    main, obj = given.main, given.obj
    values = [getattr(obj, name) for name in ("text", "raw", "large", "grid", "named")]
    values += [obj, obj.named[-1], obj.named[-1].name, given.data, given.text]
    values += [main.Root, main.RootT, main.Named, main.NamedT, main.PointT]
    values += [main.Color.Dark, main.Item.Alias, main.Root._codec]
    return [*values, every_kind().native.support.TableVector]


def leaks(call, objects):
    """Whether memory, or the references to one of these objects, grow with each call.

    A leak shows in every round of calls. What else grows, such as one of Python's caches
    or another thread's memory, does so only now and then. So one flat round is enough.
    """

    def memory():
        # Free-threaded Python frees some of an error's memory only the second time.
        for _ in range(2):
            gc.collect()
            clear_caches()
        return tracemalloc.get_traced_memory()[0], len(
            tracemalloc.take_snapshot().traces
        )

    def grows():
        memory()
        counts_before = list(map(sys.getrefcount, objects))
        size_before, blocks_before = memory()
        for _ in range(CALLS):
            call()
        size, blocks = memory()
        # A leaked object is a block for each call, and a growing buffer is only bytes.
        # Free-threaded Python takes a few kilobytes for itself in many rounds.
        has_grown = blocks - blocks_before > CALLS // 2 or size - size_before > 5000
        return has_grown or list(map(sys.getrefcount, objects)) != counts_before

    clear_caches = getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache
    # The first call imports and compiles, which is slow while memory is traced.
    call()
    # Collections pass over what is frozen, which makes them quick.
    gc.freeze()
    tracemalloc.start()
    try:
        return all(grows() for _ in range(ROUNDS))
    finally:
        tracemalloc.stop()
        gc.unfreeze()


@pytest.mark.parametrize("is_faulty", [False, True], ids=["valid", "faulty"])
@pytest.mark.parametrize(
    "job",
    [
        pytest.param(job, marks=[pytest.mark.frames] if job == "frame" else [])
        for job in JOBS
    ],
)
def test_nothing_is_left_behind(job, is_faulty):
    given = inputs(is_faulty)

    def call():
        assert outcome(JOBS[job], given)[0] == "returned" or is_faulty

    assert not leaks(call, watched(given))
    # This fails if the bytes are still borrowed.
    given.data.clear()


@pytest.mark.parametrize("leaked", [object, None], ids=["an object", "a reference"])
def test_the_smallest_leak_is_caught(leaked):
    given = inputs(is_faulty=False)

    def call():
        JOBS["from_json"](given)
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(leaked() if leaked else given.obj))

    assert leaks(call, watched(given))


def test_a_cache_that_fills_up_is_no_leak():
    cache = []
    assert not leaks(lambda: len(cache) > 3 * CALLS or cache.append(object()), [])
