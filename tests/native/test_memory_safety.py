"""No misuse crashes the native engine. The build with sanitizers sees the most here."""

import copy
import gc
import io
import operator
import os
import pickle
import random
import struct
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import flatbuffers
import numpy as np
import pytest
from helpers.engine_cases import builder_state, every_kind, full_buffer, full_root
from helpers.engines import Engines, outcome
from helpers.observations import Walk, corrupted, plain
from helpers.tools import need_module


@pytest.fixture
def main():
    return every_kind().native.main


@pytest.fixture
def restless_threads():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def test_bytes_that_change_under_open_readers(main):
    data, rng, errors = full_buffer(), random.Random(0), []
    for _ in range(60):
        storage = bytearray(data)
        root = main.Root.from_bytes(storage)
        opened = [root, root.node, root.grid, root.items, root.named, root.texts]
        for _ in range(8):
            storage[:] = corrupted(rng, storage).ljust(len(data), b"\xff")
        walk = Walk()
        for each in opened:
            walk.see(each)
        errors += walk.errors
    assert errors and all(errors), "every error has a message"


def converted_row(storage, name, values):
    """The buffer for a `Root` with one converted column, or None if it is declined."""
    native, buffers = every_kind().native, []
    kinds, root = native.module("fbs_support.columns.converted"), native.main.Root
    columns = {root._descriptor.field(name): kinds.Column(values, None)}
    batch = mock.Mock(tables=kinds.Tables(columns, 1))
    batch.written_so_far.return_value = storage
    batch.write_all.return_value = b"", []
    root._codec.to_buffers(batch, False, buffers)
    return buffers[0] if buffers else None


def test_tables_that_are_copied_out_of_damaged_bytes(main):
    written = every_kind().native.module("fbs_support.columns.converted").Written
    data, rng = full_buffer(), random.Random(0)
    node = main.Root.from_bytes(data).node
    nodes = written(np.array([len(data) - node._pos]))
    assert main.Root.verify(converted_row(data, "node", nodes)).node == node
    copies = [converted_row(corrupted(rng, data), "node", nodes) for _ in range(200)]
    assert any(copies) and not all(copies)
    for offset in (-(2**63), -1, 0, len(data) + 1, 2**63 - 1):
        assert converted_row(data, "node", written(np.array([offset]))) is None


def test_converted_columns_whose_indexes_are_out_of_range(main):
    kinds = every_kind().native.module("fbs_support.columns.converted")

    def texts(*bounds):
        return kinds.Runs(None, np.frombuffer(b"abc", "u1"), np.array(bounds))

    assert main.Root.verify(converted_row(b"", "text", texts(1, 3))).text == "bc"
    for name, values in [
        ("text", texts(0, 4)),
        ("text", texts(-1, 2)),
        ("text", texts(2, 1)),
        ("text", texts(0)),
        ("text", kinds.Picked(texts(0, 3), np.array([1]))),
        ("texts", kinds.Lists(None, texts(0, 3), np.array([0, 2]))),
        ("large", np.zeros(1, "u4")),
    ]:
        assert converted_row(b"", name, values) is None


@pytest.mark.parametrize("verify", [True, False])
def test_damaged_streams_end_alike_on_both_engines(verify):
    def ending(package, source):
        stream = package.support.read_stream(package.main.Node, source, verify=verify)
        return [outcome(lambda: next(stream)._pos) for _ in range(5)]

    engines, rng = every_kind(), random.Random(0)
    data = engines.native.main.NodeT(n=1).to_bytes(size_prefixed=True) * 3
    for _ in range(150):
        damaged = bytes(corrupted(rng, data))
        for kind in (bytes, io.BytesIO):
            expected = ending(engines.python, kind(damaged))
            assert ending(engines.native, kind(damaged)) == expected


def test_a_vtable_that_moves_out_of_the_buffer(main):
    storage = bytearray(main.NodeT(n=1).to_bytes())
    node = main.Node.from_bytes(storage)
    struct.pack_into("<i", storage, storage[0], 1000)
    for read in (lambda: node.n, lambda: node.has_field("n"), node.unpack):
        with pytest.raises(ValueError, match="the vtable starts before the buffer"):
            read()


@pytest.mark.usefixtures("restless_threads")
def test_bytes_and_lists_that_another_thread_changes(main):
    obj, rng = full_root(every_kind().native), random.Random(0)
    data, lists = obj.to_bytes(), [obj.named, obj.numbers, obj.items, obj.points]
    storage, kinds = bytearray(data), set()

    def use():
        for _ in range(150):
            kinds.add(outcome(main.RootT.from_bytes, storage)[0])
            outcome(lambda: Walk(5).see(main.Root.from_bytes(storage)))
            outcome(obj.to_bytes)

    with ThreadPoolExecutor(1) as pool:
        user = pool.submit(use)
        while not user.done():
            storage[:] = corrupted(rng, data).ljust(len(data), b"\xff")
            items = rng.choice(lists)
            saved = items.copy()
            items.clear()
            items += saved
    user.result()
    errors = {"VerificationError", "DataLossError", "UnicodeDecodeError"}
    assert kinds <= {"returned", *errors}


@pytest.mark.usefixtures("restless_threads")
def test_threads_that_all_make_the_first_call():
    expected = full_buffer()
    engines, start = Engines(every_kind().python), threading.Barrier(6)

    def copy_twice(_):
        main = engines.native.main
        start.wait()
        data = main.RootT.from_bytes(expected).to_bytes()
        return data, Walk().see(main.Root.from_bytes(data))

    with engines.staying_native(), ThreadPoolExecutor(6) as pool:
        results = list(pool.map(copy_twice, range(6)))
    seen = Walk().see(engines.python.main.Root.from_bytes(expected))
    assert results == [(expected, seen)] * 6


@pytest.mark.usefixtures("restless_threads")
def test_threads_that_share_a_builder_and_an_iterator(main):
    obj, builder = full_root(every_kind().native), flatbuffers.Builder(0)
    texts = [str(number) for number in range(3000)]
    iterator = iter(main.Root.from_bytes(main.RootT(texts=texts).to_bytes()).texts)

    def work(_):
        for _ in range(50):
            outcome(obj.pack, builder)
            outcome(builder.CreateString, "a" * 300)
        return list(iterator)

    with ThreadPoolExecutor(3) as pool:
        taken = [text for part in pool.map(work, range(3)) for text in part]
    assert sorted(taken, key=int) == texts


LINKS = {
    "table": lambda main, node: main.NodeT(next=node),
    "vector": lambda main, node: main.NodeT(children=[node]),
    "union": lambda main, node: main.NodeT(item=node),
    "nested buffer": lambda main, node: main.NodeT(nested=node),
}


def chain(main, link, depth, node=None):
    node = node or main.NodeT()
    for _ in range(depth):
        node = LINKS[link](main, node)
    return node


def on_a_stack_of(kilobytes, job):
    # AddressSanitizer pads every frame to many times its size.
    factor = 16 if "ASAN_OPTIONS" in os.environ else 1
    previous = threading.stack_size(factor * kilobytes * 1024)
    try:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(job).result()
    finally:
        threading.stack_size(previous)


def deep_buffer(main, depth):
    builder, offset = flatbuffers.Builder(0), None
    for _ in range(depth):
        offset = main.NodeBuilder.create(builder, next=offset)
    return main.NodeBuilder.finish(builder, offset)


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("depth", [60, 127, 128, 129])
def test_deep_objects(link, depth):
    def copy_twice(package):
        data = chain(package.main, link, depth).to_bytes()
        return data, package.main.NodeT.from_bytes(data).to_bytes()

    agree = every_kind().agree_natively if depth < 100 else every_kind().agree
    # The Python engine takes many frames for each nested buffer.
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(3000)
    try:
        agree(copy_twice)
    finally:
        sys.setrecursionlimit(limit)


@pytest.mark.parametrize("link", LINKS)
def test_a_fault_deep_down_is_found_quickly(link):
    def write(package):
        return chain(package.main, link, 40, package.main.NodeT(n="1")).to_bytes()

    assert every_kind().agree(write)[0] == "TypeError"


@pytest.mark.parametrize("link", LINKS)
def test_an_object_that_holds_itself(link, main):
    last = main.NodeT()
    last.next = chain(main, "table", 100, LINKS[link](main, last))
    with pytest.raises(ValueError, match="deep"):
        last.to_bytes()


def test_deep_writes_leave_the_recursion_limit_alone(main):
    def frames_left():
        try:
            return frames_left() + 1
        except RecursionError:
            return 0

    obj, before = chain(main, "table", 135), frames_left()
    for _ in range(50):
        obj.to_bytes()
    assert frames_left() == before


def test_a_property_that_packs_again_from_deep_down(main):
    class Again(main.NodeT):
        n = property(lambda self: len(root.to_bytes()), lambda self, value: None)

    root = chain(main, "vector", 120, Again())
    with pytest.raises((RecursionError, ValueError), match="recursion|deep"):
        on_a_stack_of(4096, root.to_bytes)


def test_a_buffer_that_is_too_deep():
    data = deep_buffer(every_kind().native.main, 20_000)
    _, message = every_kind().agree(lambda p: p.main.NodeT.from_bytes(data))
    assert "deep" in message


def test_the_deepest_native_walks_fit_a_small_stack(main):
    def copy_twice(link):
        data = chain(main, link, 126).to_bytes()
        return main.NodeT.from_bytes(data).to_bytes() == data

    with every_kind().staying_native():
        assert on_a_stack_of(512, lambda: all(map(copy_twice, LINKS)))


DELETED = object()
TAMPERINGS = [
    *(DELETED, None, True, -1, 0, 3, 5, 4096, 2**31, 2**63, 2**80, 1.5, "a", b"abcd"),
    *(bytearray(), bytearray(3), [], [-1] * 40, [2**40] * 40, [1] * 40_000, ["a"] * 40),
    *({"vector64": 1}, {"Grüße \x01 😀": 2**31}, {"Grüße \x01 😀": -4}),
]


@pytest.mark.parametrize("attribute", flatbuffers.Builder.__slots__)
def test_a_tampered_builder(attribute, main):
    obj, root = full_root(every_kind().native), main.RootBuilder
    idle_calls = [obj.pack, root.start, lambda b: root.finish(b, 4)]
    idle_calls += [lambda b: root.create_named_vector(b, [4, 8, *obj.named])]
    open_calls = [root.end, obj.grid.pack, lambda b: root.add_large(b, 1)]
    open_calls += [lambda b: root.add_text(b, 4), lambda b: root.add_grid(b, obj.grid)]
    expected = obj.to_bytes()
    for value in TAMPERINGS:
        # The Python engine would dutifully pad to such an alignment.
        if attribute == "minalign" and value == 2**31:
            continue
        for call in idle_calls + open_calls:
            builder = flatbuffers.Builder(0)
            obj.pack(builder)
            if call in open_calls:
                root.start(builder)
                root.add_item_type(builder, 1)
                root.add_item(builder, 4)
            if value is DELETED:
                outcome(delattr, builder, attribute)
            else:
                setattr(builder, attribute, getattr(value, "copy", lambda v=value: v)())
            assert outcome(call, builder)[0] != "SystemError"
    assert obj.to_bytes() == expected


@pytest.mark.parametrize("builder", [None, 1, b"", bytearray(64), flatbuffers.Builder])
def test_something_else_for_a_builder(builder):
    calls = [
        lambda p: full_root(p).pack(builder),
        lambda p: p.main.PointBuilder.create(builder, 1, 2, 0),
        lambda p: p.main.RootBuilder.add_small(builder, 1),
        lambda p: p.main.NamedBuilder.end(builder),
        lambda p: p.main.RootBuilder.create_raw_vector(builder, b""),
    ]
    for call in calls:
        assert every_kind().agree(call)[0] != "returned"


def test_a_builder_that_is_given_its_own_bytes(main):
    builder = flatbuffers.Builder(256)
    builder.CreateString("abc")
    for make in (lambda own: memoryview(own)[150:], lambda own: own):
        expected = bytes(make(builder.Bytes))
        root = main.RootBuilder.create(builder, raw=make(builder.Bytes))
        data = main.RootBuilder.finish(builder, root)
        assert main.Root.from_bytes(data).raw == expected


def test_deleted_slots():
    def write(package, owner, name):
        root = full_root(package)
        delattr(getattr(root, owner) if owner else root, name)
        return root.to_bytes()

    main = every_kind().python.main
    for owner, cls in (("", main.RootT), ("grid", main.GridT), ("node", main.NodeT)):
        for name in cls.__slots__:
            assert every_kind().agree(write, owner, name)[0] == "AttributeError"


def test_an_object_that_changes_its_class():
    def write(package):
        main = package.main

        class Turncoat(main.NamedT):
            __slots__ = ()

            def __getattribute__(self, name):
                self.__class__ = main.NamedT
                return getattr(self, name)

        return main.RootT(named=[Turncoat(name="a", weight=2)]).to_bytes()

    assert every_kind().agree(write)[0] == "returned"


@pytest.mark.parametrize("name", ["Grid", "Named", "Root"])
def test_a_reader_that_changes_its_class(name, main):
    node = main.Node.from_bytes(main.NodeT(n=-1).to_bytes())
    node.__class__ = getattr(main, name)
    walk = Walk()
    assert walk.see(node)[0] == name and all(walk.errors)
    assert outcome(node.unpack)[0] in ("returned", "VerificationError")


def test_a_vector_that_changes_its_class(main):
    texts = main.Root.from_bytes(main.RootT(texts=["a"]).to_bytes()).texts
    texts.__class__ = every_kind().native.support.TableVector
    assert list(texts) == ["a"] and outcome(texts.find, "a")[0] == "AttributeError"


MEDDLING = {
    "grows the builder": lambda builder, items: builder.CreateString("x" * 5000),
    "empties the list": lambda builder, items: items.clear(),
    "clears the builder": lambda builder, items: builder.Clear(),
    "shrinks the storage": lambda builder, items: builder.Bytes.clear(),
}


@pytest.mark.parametrize("meddle", MEDDLING.values(), ids=MEDDLING)
def test_an_index_or_an_iterator_that_meddles(meddle):
    def write(package, lazily):
        class Meddler:
            def __index__(self):
                meddle(builder, items)
                return 1

        def produce():
            for item in items:
                meddle(builder, items)
                yield item

        builder, items = flatbuffers.Builder(64), [1, 2 if lazily else Meddler(), 3]
        numbers = produce() if lazily else items
        create = package.main.RootBuilder.create
        return create(builder, text="a", numbers=numbers), builder_state(builder)

    for lazily in (False, True):
        every_kind().agree(write, lazily)


@pytest.mark.parametrize("meddle", MEDDLING.values(), ids=MEDDLING)
@pytest.mark.parametrize("field", ["points", "named", "items"])
def test_a_property_that_meddles_in_the_middle_of_a_write(field, meddle, main):
    base, name = (main.NamedT, "name") if field == "named" else (main.PointT, "x")

    def get(self):
        meddle(builder, items)
        return "a" if field == "named" else 1

    cls = type("Meddler", (base,), {name: property(get, lambda self, value: None)})
    builder, items = flatbuffers.Builder(4096), [cls() for _ in range(4)]
    kind, _ = outcome(main.RootT(**{field: items}).pack, builder)
    assert kind != "SystemError"


def test_readers_and_vectors_without_a_buffer():
    def use(package):
        main, cls = package.main, package.support.TableVector
        reader, point, vector = main.Root(), main.Point(), cls.__new__(cls)
        seen = [outcome(getattr, reader, name) for name in ("small", "text", "items")]
        seen += [outcome(reader.unpack), outcome(reader.has_field, "small")]
        seen += [outcome(getattr, point, "x"), outcome(main.RootT(item=point).to_bytes)]
        uses = [len, list, lambda v: v[0], lambda v: v[:], lambda v: v.find(1)]
        return seen, {outcome(each, vector)[0] for each in uses}

    assert every_kind().agree(use)[1][1] == {"AttributeError"}


def test_a_reader_or_a_vector_that_is_pointed_elsewhere(main):
    root = main.Root.from_bytes(full_buffer())
    named, cls = root.named, type(root.named)
    for positions in (range(-8, 8, 4), range(0, 2**40, 4), [4]):
        with pytest.raises(ValueError, match="outside the buffer"):
            cls(root._buf, positions, named._field)
    with pytest.raises(AttributeError, match="another buffer"):
        root._buf = memoryview(b"")
    for pos in (len(root._buf) - 1, 2**62, 2**63 - 1):
        root._pos = pos
        assert outcome(getattr, root, "small")[0] == "VerificationError"
    named._buf.release()
    assert plain(named[0].name) == plain("a")


@pytest.mark.usefixtures("restless_threads")
def test_objects_that_another_thread_changes(main):
    one, other = (full_root(every_kind().native) for _ in range(2))
    jobs = [one.__eq__, copy.copy, copy.deepcopy, main.RootT.__replace__, pickle.dumps]

    def use():
        return {outcome(job, other)[0] for _ in range(100) for job in jobs}

    with ThreadPoolExecutor(1) as pool:
        user = pool.submit(use)
        while not user.done():
            fresh = full_root(every_kind().native)
            for name in ("named", "numbers", "points", "texts"):
                getattr(other, name).clear()
                delattr(other, name)
                setattr(other, name, getattr(fresh, name))
    assert "returned" in user.result()


@pytest.mark.parametrize("job", [operator.eq, lambda one, _: copy.deepcopy(one)])
def test_a_value_that_empties_the_objects_around_it(main, job):
    class Emptying(int):
        def __eq__(self, _):
            for root in roots:
                root.children.clear()
            return True

        __deepcopy__ = __eq__

    roots = [
        main.NodeT(children=[main.NodeT(n=Emptying()) for _ in range(50)])
        for _ in range(2)
    ]
    assert outcome(job, *roots)[0] == "returned"
    assert roots[0].children == []


@pytest.mark.parametrize("state", [(), ("x y color",), ("x y color", 1, 2, 3, 4), 5])
def test_a_state_of_the_wrong_size(main, state):
    with pytest.raises((TypeError, ValueError)):
        main.PointT().__setstate__(state)


def test_objects_are_freed_in_cycles_chains_and_subclasses(main):
    class Extended(main.NodeT):
        __slots__ = ("__dict__", "__weakref__", "more")

    for cls in (main.NodeT, Extended):
        chain = witness = Extended()
        witness.more = witness.note = witness
        witness = weakref.ref(witness)
        for _ in range(50_000):
            chain = cls(next=chain)
        point = main.PointT()
        point.x = cls(item=point, next=chain)
        del chain, point
        gc.collect()
        assert witness() is None


def test_a_finalizer_that_keeps_its_object(main):
    kept = []
    with mock.patch.object(
        main.NodeT, "__del__", lambda n: kept.append(n), create=True
    ):
        main.NodeT(n=77)
    assert 77 in [node.n for node in kept]


@pytest.mark.frames
@pytest.mark.parametrize("verify", [True, False])
def test_damaged_records_in_a_batch(verify):
    pa, data, rng = need_module("pyarrow"), full_buffer(), random.Random(0)

    def frame(package, messages):
        batch = package.support.records(package.main.Root, messages, verify=verify)
        return repr(pa.table(batch).to_pylist())

    kinds = {
        every_kind().agree(frame, [data, bytes(corrupted(rng, data)), data])[0]
        for _ in range(25)
    }
    assert "VerificationError" in kinds


@pytest.mark.parametrize("position", [-1, -(2**63), 63, 64, 2**63 - 1])
def test_positions_outside_a_batch(main, position):
    engine = every_kind().native.module("fbs_support.engine").engine
    buf, positions = bytes(64), np.array([position], "i8")
    one, other = np.zeros(1, "i8"), np.zeros(1, "i8")
    assert not engine.locate_fields(buf, positions, one)
    assert not engine.load_values(buf, positions, bytes(8), one)
    assert not engine.locate_runs(buf, positions, (4, 4), one, other)
    checks, bounds = (False, False, True, 64, None, True), np.array(
        [position, 64], "i8"
    )
    check_records = main.Root._codec.check_records
    assert check_records(buf, bounds, 0, checks, False, one, bytearray(1)) == 0
