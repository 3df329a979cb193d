"""Making, comparing, copying and pickling objects is the same on both engines."""

import array
import copy
import copyreg
import dataclasses
import inspect
import io
import itertools
import math
import operator
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest
from helpers.engine_cases import every_kind, full_buffer, full_root
from helpers.engines import Engines, on_engine, outcome
from helpers.observations import plain


def through_pickle(obj):
    return pickle.loads(pickle.dumps(obj))


COPIES = [copy.copy, copy.deepcopy, through_pickle, lambda obj: obj.__replace__()]


def python_calls(job):
    """The names of the support's Python functions that a job runs."""
    names = []

    def note(frame, event, _):
        file, name = frame.f_code.co_filename, frame.f_code.co_name
        if event == "call" and ("fbs_support" in file or name == "__init__"):
            names.append(name)

    sys.setprofile(note)
    try:
        job()
    finally:
        sys.setprofile(None)
    return names


def test_no_python_code_runs_in_classes_that_were_never_packed():
    main = on_engine(every_kind().python, "native").main

    def use():
        node = main.NodeT(children=[main.NodeT(n=1)], item=main.PointT(1, 0.5, color=0))
        assert all(each(node) == node for each in COPIES)

    use()
    assert python_calls(use) == []
    with mock.patch.object(main.NodeT, "__ne__", None):
        assert "__init__" in python_calls(use)
    assert python_calls(use) == []


CALLS = [
    lambda m: m.RootT(),
    lambda m: m.RootT(flex=b"", small=1, **{"TEXT".lower(): "a"}),
    lambda m: m.RootT(1),
    lambda m: m.RootT(smal=1),
    lambda m: m.PointT(1),
    lambda m: m.PointT(1, color=2, y=3),
    lambda m: m.PointT(1, 2, x=3),
    lambda m: m.PointT(1, 2, 3, 4),
    lambda m: m.GridT(on=True),
    lambda m: m.GridT().cells is m.GridT().cells,
    lambda m: m.NodeT(n=1).__replace__(next=m.NodeT(), n=2),
    lambda m: m.NodeT().__replace__(m=2),
    lambda m: m.NodeT().__replace__(2),
    lambda m: (m.NodeT() == 1, m.NodeT() != m.NodeT(), m.NodeT() != m.NodeT(n=1)),
    lambda m: m.NodeT() == m.NodeT() < m.NodeT(),
    lambda m: m.NodeT() == m.NodeT.__new__(m.NodeT),
    lambda m: copy.deepcopy(m.NodeT.__new__(m.NodeT)),
    lambda m: hash(m.NodeT()),
    lambda m: list(inspect.signature(m.NodeT).parameters),
    lambda m: pickle.dumps(m.NodeT(), 1),
    lambda m: m.NodeT(n=1, nested=memoryview(b"a")).__reduce_ex__(2)[2:],
    lambda m: m.NodeT(n=1).__reduce_ex__(2)[2:],
]


@pytest.mark.parametrize("call", CALLS)
def test_calls(call):
    every_kind().agree(lambda package: plain(call(package.main)))


def values_by_field(m):
    nan, point = math.nan, m.PointT
    reader = m.Named.from_bytes(m.NamedT(name="a").to_bytes())
    return {
        "large": [None, 0, False, 2**63, int(str(2**63)), 1.0, "1"],
        "real": [0.1, 0.10000000149011612, nan, -nan, 0, -0.0, 1e39, 1e40, math.inf],
        "color": [m.Color.Red, m.Color.Dark, 0, m.Color(7), m.Color(7)],
        "text": [None, "", "é", "É".lower(), b"", 1],
        "raw": [None, b"", b"a", [97], [98], bytearray(b"a"), memoryview(b"a")],
        "numbers": [[], [1], [2], [True], [1.0], (1,), array.array("i", [1]), b"\1"],
        "reals": [[1], [1.0], [nan], [-nan], [2**53], [2**53 + 1], b"a", b"b"],
        "flags": [[1], [2], [True], [0]],
        "flex": [None, b"", [], b"a"],
        "texts": [None, [], ["a"], ("a",), ["b"], [None], "a"],
        "points": [[point(1, 0.1)], [point(1, 0.10000000149011612)], [point()], [1]],
        "named": [[reader], [reader.unpack()], [m.NamedT()], [point()], [None]],
        "item": [None, "a", reader, reader.unpack(), m.NamedT(), point(), m.NodeT()],
        "items": [None, [], [None], ["a", point()], ["a", point()], [reader]],
        "item_type": [None, m.Item.Named, m.Item.Alias, 1],
    }


def test_equality_of_every_pair_of_values():
    def compare(package):
        m, results = package.main, []
        lefts, rights = values_by_field(m), values_by_field(m)
        for name in lefts:
            for pair in itertools.product(lefts[name], rights[name]):
                roots = [m.RootT(**{"item": m.NamedT(), name: v}) for v in pair]
                results.append((name, outcome(operator.eq, *roots)))
        return results

    results = every_kind().agree(compare)[1]
    assert {result for _, result in results} >= {("returned", b) for b in (True, False)}


@pytest.mark.parametrize("duplicate", COPIES)
def test_copies_keep_values_marks_and_iterators(duplicate):
    def check(package):
        root = full_root(package)
        assert duplicate(root) == root
        marked = package.main.RootT.from_bytes(full_buffer() + b"more")
        assert outcome(duplicate(marked).to_bytes)[0] == "DataLossError"
        root.numbers = iter([1, 2])
        assert duplicate(root).numbers == root.numbers == [1, 2]
        return plain(duplicate(root))

    assert every_kind().agree(check)[0] == "returned"


@pytest.mark.parametrize("duplicate", [copy.deepcopy, through_pickle])
def test_shared_and_circular_references(duplicate):
    for m in (every_kind().python.main, every_kind().native.main):
        leaf = m.NodeT(children=[])
        node = m.NodeT(children=[leaf, leaf, m.NodeT(children=leaf.children)])
        node.next = leaf.next = node
        again, new = duplicate([leaf, node])
        first, second, third = new.children
        assert first is second is again is not leaf and new.next is first.next is new
        assert third.children is first.children is not leaf.children


def test_deepcopy_uses_and_fills_the_memo():
    for m in (every_kind().python.main, every_kind().native.main):
        node = m.NodeT(next=m.NodeT(), children=[m.NodeT()])
        memo = {id(node.next): "kept"}
        new = copy.deepcopy(node, memo)
        assert new.next == "kept" and memo[id(node.children[0])] is new.children[0]
        assert any(kept is node.children for kept in memo[id(memo)])


def test_subclasses():
    def use(package):
        node = package.main.NodeT

        class Plain(node):
            def __init__(self, n=0, **fields):
                super().__init__(n=n + 1, **fields)
                self.notes = [n]

        @dataclasses.dataclass
        class Extended(node):
            more: int = 0

            def __post_init__(self):
                self.more += 1

        class Lenient(node):
            def __eq__(self, other):
                return True

        class Reduced(node):
            def __reduce__(self):
                return str, ("reduced",)

        class Copier:
            def __deepcopy__(self, memo):
                return "copied"

        class Mixed(node, Copier):
            pass

        found = []
        for cls in (Plain, Extended, Lenient, Reduced, Mixed):
            obj = cls(n=1)
            parent = node(next=obj, children=[obj])
            new = copy.deepcopy(parent).next
            found += [plain(new), getattr(new, "__dict__", 0), plain(copy.copy(obj))]
            found += [plain(obj.__replace__(n=5)), obj == node(n=1), node() == obj]
            found.append(parent == node(next=node(), children=[node()]))
        assert "copied" in str(found) and "reduced" in str(found)
        return found

    assert every_kind().agree(use)[0] == "returned"


@pytest.mark.parametrize("owner", ["NodeT", "Object"])
@pytest.mark.parametrize(
    "name", ["__eq__", "__ne__", "__deepcopy__", "__reduce_ex__", "__setstate__"]
)
def test_a_special_method_that_is_replaced_for_a_while(owner, name):
    def refuse(*arguments):
        raise LookupError("the replacement ran")

    def use(package):
        m = package.main
        cls = next(cls for cls in m.NodeT.__mro__ if cls.__name__ == owner)
        one, other = (m.RootT(node=m.NodeT()) for _ in range(2))
        jobs = [lambda root: root == other, lambda root: root.node != other.node]
        jobs += [lambda root, each=each: plain(each(root)) for each in COPIES]
        before = [job(one) for job in jobs]
        with mock.patch.object(cls, name, refuse):
            during = [outcome(job, one) for job in jobs]
        assert [job(one) for job in jobs] == before and "LookupError" in str(during)
        return during

    assert every_kind().agree(use)[0] == "returned"


def test_a_reducer_in_copyreg_makes_the_copies():
    for m in (every_kind().python.main, every_kind().native.main):
        reducers = {m.NodeT: lambda node: (str, ("reduced",))}
        with mock.patch.dict(copyreg.dispatch_table, reducers):
            assert copy.copy(m.NodeT()) == "reduced"
            assert copy.deepcopy(m.RootT(node=m.NodeT())).node == "reduced"


def test_pickles_open_on_the_other_engine_and_in_a_later_schema(tmp_path_factory):
    old, new = (
        Engines.of_text(f"table A {{ {fields} }}", tmp_path_factory.mktemp("schema"))
        for fields in (
            "x:int; y:int;",
            "y:int (id: 1); x:int (id: 0); z:int=7 (id: 2);",
        )
    )

    class Opener(pickle.Unpickler):
        def find_class(self, module, name):
            return getattr(reader.main, name)

    for writer in (old.python, old.native):
        data = pickle.dumps(writer.main.AT(x=1, y=2))
        for reader in (old.python, old.native, new.python, new.native):
            obj = Opener(io.BytesIO(data)).load()
            assert obj.to_bytes() == reader.main.AT(x=1, y=2).to_bytes()
            assert getattr(obj, "z", 7) == 7


@pytest.mark.parametrize("in_list", [False, True])
def test_deep_nesting_raises(in_list):
    def chain(m):
        node = m.NodeT()
        for _ in range(3000):
            node = m.NodeT(children=[node]) if in_list else m.NodeT(next=node)
        return node

    def errors(one, other):
        return outcome(operator.eq, one, other)[0], outcome(copy.deepcopy, one)[0]

    expected = "ValueError", "RecursionError"
    python, native = every_kind().python.main, every_kind().native.main
    assert errors(chain(python), chain(python)) == expected
    one, other = chain(native), chain(native)
    assert errors(one, other) == expected
    usual_size = threading.stack_size(128 * 1024)
    try:
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(errors, one, other).result() == expected
            assert pool.submit(outcome, pickle.dumps, one).result()[0] == expected[1]
    finally:
        threading.stack_size(usual_size)
