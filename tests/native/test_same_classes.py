"""Generated classes look and act the same on both engines."""

import copy
import dataclasses
import gc
import inspect
import mmap
import pickle
import pydoc
import weakref
from collections.abc import Sequence
from functools import partial
from unittest import mock

import flatbuffers
import pytest
from helpers.engine_cases import every_kind, full_buffer
from helpers.engines import on_engine, outcome
from helpers.observations import Walk, plain


def open_root(package):
    return package.main.Root.from_bytes(full_buffer())


def test_subclasses_of_readers():
    def use(package):
        class Special(package.main.Root):
            def __init__(self):
                self.note = "made"

            @property
            def small(self):
                return 2 * super().small

        data, seen = full_buffer(), []
        for reader in (Special.from_bytes(data), Special.from_bytes(bytearray(data))):
            assert weakref.ref(reader)() is reader
            twin = copy.copy(reader)
            seen += [reader.note, twin.small, twin == reader, Walk().see(twin)]
        return seen

    assert every_kind().agree_natively(use)[:3] == ["made", -14, True]


def test_subclasses_of_objects():
    def use(package):
        main = package.main

        @dataclasses.dataclass
        class Noted(main.NamedT):
            note: str = "none"

        class Computed(main.NamedT):
            name = property(lambda self: "computed", lambda self, value: None)

        class Silent(main.NamedT):
            def pack(self, builder):
                return main.NamedT(name="replaced").pack(builder)

        objects = [cls(name="given") for cls in (Noted, Computed, Silent)]
        parent = main.RootT(named=objects, items=objects, item=objects[1])
        back = Noted.from_bytes(objects[0].to_bytes())
        return [each.to_bytes() for each in (*objects, parent)], plain(back), back.note

    assert every_kind().agree(use)[0] == "returned"


def test_help_and_signatures():
    def describe(package):
        main, seen = package.main, []
        # Reading is what makes the native engine replace the properties.
        Walk().see(open_root(package))
        for cls in (main.Root, main.RootT, main.RootBuilder, main.Point, main.PointT):
            # Pickling in Python leaves this cache behind, which other tests may have done.
            if "__slotnames__" in vars(cls):
                del cls.__slotnames__
            text = pydoc.plaintext.docclass(cls).partition("inherited from")[0]
            seen += text.partition(" defined here:")[2].splitlines()[:-1]
            seen.append(
                outcome(lambda cls=cls: list(inspect.signature(cls).parameters))
            )
            for name in dir(cls):
                if not name.startswith("_"):
                    member = getattr(cls, name)
                    signature = callable(member) and inspect.signature(member)
                    seen.append((name, inspect.getdoc(member), str(signature)))
        return repr(seen).replace(main.__package__, "package")

    assert "A small number." in every_kind().agree_natively(describe)


def test_properties_can_be_called_and_patched():
    def use(package):
        root, cls = open_root(package), package.main.Root
        seen = [root.small, cls.small.fget(root), isinstance(cls.small, property)]
        with mock.patch.object(cls, "small", 99):
            seen.append(root.small)
        return *seen, root.small

    assert every_kind().agree_natively(use) == (-7, -7, True, 99, -7)


def test_a_programs_own_init_runs_however_it_was_made():
    main = on_engine(every_kind().native, "native").main
    scope = {"generated": main.PointT.__init__}
    source = "def __init__(self, x, *rest): generated(self, 2 * x, *rest)"
    exec(source, scope)  # noqa: S102
    scope["__init__"].__qualname__ = "PointT.__init__"
    main.PointT.__init__ = scope["__init__"]
    # The first write plans the struct, which is when the engine looks at `__init__`.
    main.PointT(1, 0.5, 0).pack(flatbuffers.Builder())
    assert main.PointT(1, 0.5, 0).x == 2


def test_methods_are_values_like_any_other():
    def use(package):
        main = package.main
        obj = main.NamedT(name="n")
        data, seen = obj.to_bytes(), []
        calls = {
            obj.to_bytes: (),
            main.NamedT.to_bytes: (obj,),
            main.NamedT.from_bytes: (data,),
            main.Named.from_bytes: (data,),
        }
        for method, arguments in calls.items():
            for each in (method, copy.copy(method), pickle.loads(pickle.dumps(method))):
                seen.append(repr(each(*arguments)))
            seen += [method.__name__, method.__qualname__, inspect.getsource(method)]
            seen += [str(inspect.signature(method)), inspect.ismethod(method)]
            seen += [outcome(method, 1, 2, 3), outcome(partial(method, wrong=1))]
        assert obj.to_bytes == obj.to_bytes
        assert weakref.WeakMethod(main.NamedT.from_bytes)()(data) == obj
        return seen

    assert every_kind().agree(use)[0] == "returned"


def test_methods_can_be_patched_and_overridden():
    def use(package):
        cls = package.main.NamedT

        class Framed(cls):
            def to_bytes(self):
                return b"<" + super().to_bytes()

            @classmethod
            def from_bytes(cls, data):
                return super().from_bytes(data[1:])

        back = Framed.from_bytes(Framed(name="n").to_bytes())
        with mock.patch.object(cls, "to_bytes", autospec=True, return_value=b"x"):
            patched = cls(name="n").to_bytes()
        fake = mock.create_autospec(cls, instance=True)
        fake.to_bytes(size_prefixed=True)
        fake.from_bytes(b"", 0)
        with pytest.raises(TypeError):
            fake.to_bytes(wrong=1)
        return type(back) is Framed, back.name, patched

    assert every_kind().agree(use) == ("returned", (True, "n", b"x"))


def test_objects_are_plain_dataclasses():
    def use(package):
        root = package.main.RootT.from_bytes(full_buffer())
        copies = [copy.copy(root), copy.deepcopy(root), dataclasses.replace(root)]
        copies += [pickle.loads(pickle.dumps(root, n)) for n in (2, 5)]
        assert all(each == root for each in copies)
        assert gc.is_tracked(root) and gc.is_tracked(root.named)
        root.named.append(root.named[0])
        return repr(root), repr(dataclasses.asdict(root)), plain(copies)

    assert every_kind().agree(use)[0] == "returned"


def test_readers_and_vectors_as_values():
    def use(package):
        root, seen = open_root(package), []
        for value in (root, root.grid, root.named, root.colors, root.items):
            seen += [repr(value), copy.copy(value) == value, outcome(hash, value)]
            seen += [isinstance(value, Sequence), outcome(weakref.ref, value)]
            seen += [outcome(setattr, value, "other", 1), bool(value)]
            copies = copy.deepcopy(value), pickle.loads(pickle.dumps(value))
            seen += [(repr(each), each == value) for each in copies]
        texts = root.texts
        seen += [list(reversed(texts)), "ab" in texts, texts.index("ab")]
        return seen, outcome(package.main.Root, b"data")

    assert every_kind().agree(use)[0] == "returned"


def exhausted(vector):
    iterator = iter(vector)
    assert list(iterator)
    return iterator


def write_from(main, data):
    builder = flatbuffers.Builder(0)
    main.RootBuilder.create(builder, raw=memoryview(data))
    return builder


# Each returns something that the program keeps, or raises an error that it keeps.
FINISHED_USES = {
    "object": lambda main, data: main.RootT.from_bytes(data),
    "unpack": lambda main, data: main.Root.from_bytes(data).unpack(),
    "string": lambda main, data: main.Root.from_bytes(data).named.find("b").name,
    "half an iterator": lambda main, data: next(iter(main.Root.from_bytes(data).texts)),
    "whole iterator": lambda main, data: exhausted(
        main.Root.from_bytes(data).named[:1]
    ),
    "written": write_from,
    "failed open": lambda main, data: main.Root.from_bytes(data, len(data) - 8),
    "failed copy": lambda main, data: main.RootT.from_bytes(data, len(data) - 8),
    "failed unpack": lambda main, data: main.Node.from_bytes(data).unpack(),
}
BORROWERS = {
    "reader": lambda root: root.node.next,
    "key": lambda root: root.placed[0].at,
    "vector": lambda root: root.named[1:],
    "numbers": lambda root: root.numbers,
    "iterator": lambda root: iter(root.items),
}


@pytest.fixture(params=["bytearray", "mmap"])
def borrowed(request):
    """The bytes of a full root, and a call that fails while they are borrowed."""
    data = full_buffer() + b"\x7f" * 8
    gc.disable()
    if request.param == "bytearray":
        storage = bytearray(data)
        yield storage, storage.clear
    else:
        storage = mmap.mmap(-1, len(data))
        storage.write(data)
        yield storage, storage.close
    gc.enable()


@pytest.mark.parametrize("engine", ["python", "native"])
@pytest.mark.parametrize("use", FINISHED_USES)
def test_a_buffer_is_released_at_once(use, engine, borrowed):
    data, give_back = borrowed
    try:
        kept = FINISHED_USES[use](getattr(every_kind(), engine).main, data)
    except ValueError as error:
        kept = error
    assert isinstance(kept, ValueError) == use.startswith("failed")
    give_back()


@pytest.mark.parametrize("engine", ["python", "native"])
@pytest.mark.parametrize("borrower", BORROWERS)
def test_a_buffer_is_held_as_long_as_it_is_used(borrower, engine, borrowed):
    data, give_back = borrowed
    kept = BORROWERS[borrower](getattr(every_kind(), engine).main.Root.from_bytes(data))
    with pytest.raises(BufferError):
        give_back()
    del kept
    give_back()


def test_the_callers_view_can_be_released_under_a_reader():
    def read(package):
        with memoryview(bytearray(full_buffer())) as view:
            root = package.main.Root.from_bytes(view)
        with root.numbers as numbers:
            return numbers[0], root.small

    assert every_kind().agree_natively(read) == (1000, -7)
