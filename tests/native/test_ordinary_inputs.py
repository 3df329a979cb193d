"""Input that acts like plain numbers, lists and dicts stays native, with their bytes."""

import array
import gc
import sys
import tracemalloc
from collections import ChainMap, OrderedDict, UserDict, defaultdict, deque
from decimal import Decimal
from fractions import Fraction
from types import MappingProxyType

import pytest
from helpers.engine_cases import every_kind, full_buffer
from helpers.tools import need_module

NUMPY_INTS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "q", "Q"]


def subclass(base):
    return type("Sub", (base,), {})


def written(make):
    """The bytes of the root that has the fields `make(main)`, on both engines."""
    return every_kind().agree_natively(
        lambda p: p.main.RootT(**make(p.main)).to_bytes()
    )


@pytest.mark.parametrize("dtype", NUMPY_INTS)
def test_numpy_ints_go_anywhere(dtype):
    def fields(main, one):
        single = dict.fromkeys(["small", "large", "real", "maybe", "flag", "bits"], one)
        vectors = dict.fromkeys(["raw", "numbers", "reals", "flags", "colors"], (one,))
        item = {"item": main.NamedT(name="a"), "item_type": one}
        return single | vectors | item | {"points": [main.PointT(one, one, one)]}

    one = need_module("numpy").dtype(dtype).type(1)
    assert written(lambda m: fields(m, one)) == written(lambda m: fields(m, 1))


@pytest.mark.parametrize(
    "kind", ["f2", "f4", "f8", "g", Fraction, Decimal, subclass(float)]
)
def test_other_reals_are_floats(kind):
    real = need_module("numpy").dtype(kind).type if isinstance(kind, str) else kind
    expected = written(lambda _: {"real": 0.5, "reals": [0.5]})
    assert written(lambda _: {"real": real(0.5), "reals": [real(0.5)]}) == expected


@pytest.mark.parametrize("field", ["small", "flag", "real"])
def test_the_engines_refuse_the_same_numpy_scalars(field):
    numpy = need_module("numpy")
    numbers = numpy.True_, numpy.int64(300), numpy.float64(1e300), numpy.complex64(1)
    for value in (*numbers, numpy.timedelta64(1), numpy.str_("1"), numpy.ma.masked):
        given = {field: value}
        every_kind().agree(lambda p, given: p.main.RootT(**given).to_bytes(), given)
        every_kind().agree(
            lambda p, given: repr(p.support.from_dict(p.main.RootT, given)), given
        )


def test_numpy_ints_are_offsets_limits_indexes_and_keys():
    def read(package, number):
        data = bytes(8) + full_buffer()
        limits = {"max_depth": number(64), "max_tables": number(1000)}
        root = package.main.Root.verify(data, offset=number(8), **limits)
        point = root.points[number(0)]
        return root.to_json(), root.points.find(number(point.x)).y

    agree = every_kind().agree_natively
    assert agree(read, need_module("numpy").int64) == agree(read, int)


def object_array(values):
    return need_module("numpy").fromiter(values, object)


@pytest.mark.parametrize(
    "container",
    [tuple, deque, iter, object_array, *map(subclass, (list, tuple, deque))],
)
def test_any_sequence_is_a_vector(container):
    def fields(main, wrap):
        leaf = main.NodeT(children=wrap([main.NodeT(n=1)]))
        return {
            "numbers": wrap([1, 2]),
            "texts": wrap(["a", "é"]),
            "points": wrap([main.PointT(2), main.PointT(1)]),
            "items": wrap(["a", None, main.NodeT()]),
            "node": main.NodeT(children=wrap([leaf, leaf])),
        }

    assert written(lambda m: fields(m, container)) == written(lambda m: fields(m, list))


@pytest.mark.parametrize("field", ["numbers", "reals", "colors"])
def test_other_containers_of_numbers_are_vectors(field):
    arrays = [need_module("numpy").arange(2, dtype=dtype) for dtype in NUMPY_INTS[:4]]
    others = range(2), {0, 1}, {0: 0, 1: 1}.keys(), array.array("q", [0, 1])
    expected = written(lambda _: {field: [0, 1]})
    for values in (*arrays, *others):
        assert written(lambda _, values=values: {field: values}) == expected


@pytest.mark.parametrize("last", [255, 256, -1])
def test_a_long_array_of_wider_integers_is_never_wrapped(last):
    values = need_module("numpy").array([1] * 300 + [last])
    found = every_kind().agree(lambda p: p.main.RootT(raw=values).to_bytes())
    if last == 255:
        assert found[1] == written(lambda _: {"raw": values.tolist()})
    else:
        assert found[0] == "ValueError"


def test_subclasses_are_written_like_their_bases():
    def fields(main, cls):
        named = [cls(main.NamedT)(name=cls(str)("é"), weight=cls(int)(2))]
        return {
            "raw": cls(bytes)(b"ab"),
            "named": named,
            "points": [cls(main.PointT)()],
        }

    plain = written(lambda m: fields(m, lambda base: base))
    assert written(lambda m: fields(m, subclass)) == plain


@pytest.mark.parametrize(
    "mapping",
    [
        *(OrderedDict, MappingProxyType, ChainMap, UserDict, subclass(dict)),
        lambda fields: defaultdict(list, fields),
    ],
)
def test_from_dict_takes_any_mapping(mapping):
    def read(package):
        node = mapping({"n": need_module("numpy").int8(1)})
        given = mapping({"node": node, "numbers": range(2), "texts": deque("a")})
        return package.support.from_dict(package.main.RootT, given).to_bytes()

    plain = {"numbers": [0, 1], "texts": ["a"]}
    expected = written(lambda main: plain | {"node": main.NodeT(n=1)})
    assert every_kind().agree_natively(read) == expected


@pytest.mark.parametrize("last", [lambda: 1, lambda: "bad", lambda: int("bad")])
def test_a_generator_is_read_once_and_fails_alike(last):
    def write(package):
        runs, main, outcomes = [], package.main, []
        nodes = (runs.append(1) or main.NodeT(n=last()) for _ in range(2))
        root = main.RootT(node=main.NodeT(children=[main.NodeT(children=nodes)]))
        for _ in range(2):
            try:
                outcomes.append(root.to_bytes())
            except (TypeError, ValueError) as error:
                outcomes.append(repr(error))
        return outcomes, len(runs)

    kind, (_, runs) = every_kind().agree(write)
    assert kind == "returned" and 0 < runs <= 2


@pytest.mark.parametrize("engine", ["python", "native"])
def test_text_outside_ascii_leaves_nothing_behind(engine):
    package = getattr(every_kind(), engine)
    main, support = package.main, package.support

    def use(text, document):
        root = main.RootT(text=text, texts=[text], named=[main.NamedT(name=text)])
        reader = main.Root.from_bytes(root.to_bytes())
        assert reader.named.find(text).name == text
        assert support.from_dict(main.RootT, {"text": text}).text == text
        assert main.RootT.from_json(document).text == text
        assert text in reader.to_json(ascii=False)

    use("é", '{"text": "é"}')
    text = "é" * 100_000
    given = text, f'{{"text": "{text}"}}'
    sizes = list(map(sys.getsizeof, given))
    tracemalloc.start()
    try:
        use(*given)
        gc.collect()
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert list(map(sys.getsizeof, given)) == sizes
    assert kept < len(text)


def unpacked_aliases(main):
    """An object whose unions hold the second of two members that share a class."""
    named, alias = main.NamedT(name="a"), main.Item.Alias
    root = main.RootT(
        item=named, item_type=alias, items=[named, "b"], items_type=[alias, None]
    )
    return main.RootT.from_bytes(root.to_bytes())


@pytest.mark.parametrize(
    ("field", "make", "tags"),
    [
        ("item", lambda main: None, None),
        ("item", lambda main: main.NamedT(name="c"), "Alias"),
        ("items", lambda main: None, None),
        ("items", lambda main: [None, None], ["NONE"] * 2),
        ("items", lambda main: [main.NamedT(name="c"), None], ["Alias", "NONE"]),
    ],
)
def test_a_tag_stays_with_its_class_and_gives_way_to_none(field, make, tags):
    def assign(package):
        cls, support = package.main.RootT, package.support
        root = unpacked_aliases(package.main)
        setattr(root, field, make(package.main))
        assert cls.from_bytes(root.to_bytes()) == root
        return support.to_dict(root).get(f"{field}_type")

    assert every_kind().agree(assign) == ("returned", tags)


def test_from_dict_takes_an_object_whose_union_was_cleared():
    def read(package):
        main = package.main
        given = {"node": main.NodeT(item=None, item_type=main.Item.Alias)}
        return package.support.from_dict(main.RootT, given).to_bytes()

    expected = written(lambda main: {"node": main.NodeT()})
    assert every_kind().agree_natively(read) == expected


@pytest.mark.parametrize("change", [list.reverse, lambda items: items.insert(0, "c")])
def test_a_value_that_moved_away_from_its_tag_is_refused(change):
    def write(package):
        root = unpacked_aliases(package.main)
        change(root.items)
        return root.to_bytes()

    kind, message = every_kind().agree(write)
    assert kind == "ValueError" and "tag" in message
