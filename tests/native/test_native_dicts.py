"""Both engines give the same dicts, objects and errors, and obey JSON's options alike."""

import itertools
import random

import pytest
from helpers import random_values
from helpers.engines import Engines
from helpers.json_cases import DIALECT, SCHEMA, SEEDS, damaged, spelled, to_bytes
from helpers.random_schemas import RandomSchema

ODD_VALUES = [
    *[None, True, 0, 1, -1, 256, 2**24 + 1, 2**64, 0.1, 1e39, float("inf")],
    *["", "1", "nan", "NONE", "Leaf", "é", "\ud800", b"", b"\1", bytearray(2)],
    *[[], (), [None], [1], (1.5, [0, 1]), {}, {"n": 1}, {1: 2}, range(2), {1}],
]


def to_dict(package, data, defaults=False):
    reader = package.cls(package.root).from_bytes(data)
    return package.support.to_dict(reader, defaults=defaults)


def shown_dict(package, data, defaults):
    return repr(to_dict(package, data, defaults))


def from_dict(package, fields, ignore_unknown=False):
    cls = package.cls(package.root, "T")
    return spelled(package.support.from_dict(cls, fields, ignore_unknown))


def to_json(package, data, options):
    names = "defaults", "indent", "ascii", "quote_nan"
    reader = package.cls(package.root).from_bytes(data)
    return reader.to_json(**dict(zip(names, options, strict=True)))


def mutated(rng, value):
    """A copy with one value replaced, or one key added."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.15:
        return rng.choice(ODD_VALUES)
    copy = value.copy()
    place = rng.choice([*value, "new"] if type(value) is dict else range(len(value)))
    copy[place] = 1 if place == "new" else mutated(rng, value[place])
    return copy


def check(engines, rng, data):
    either = False, True
    for options in itertools.product(either, (None, 3), either, either):
        engines.agree_natively(to_json, data, options)
    for defaults in either:
        engines.agree_natively(shown_dict, data, defaults)
        fields = to_dict(engines.python, data, defaults)
        engines.agree_natively(from_dict, fields)
        engines.agree_natively(from_dict, fields | {"new": 1}, True)
        for _ in range(20):
            engines.agree(from_dict, mutated(rng, fields), rng.choice(either))
            engines.agree(shown_dict, damaged(rng, data), defaults)


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    return Engines.of_text(SCHEMA, tmp_path_factory.mktemp("dicts"))


@pytest.mark.parametrize("text", DIALECT)
def test_every_construct(engines, text):
    check(engines, random.Random(text), to_bytes(engines.python, text))


def test_every_odd_value_in_every_field(engines):
    for name in engines.python.main.Root._descriptor.by_schema_name:
        for value in ODD_VALUES:
            engines.agree(from_dict, {name: value})
            engines.agree(from_dict, {name: [value]})


def test_unknown_fields_in_text_stay_native(engines):
    def read(package):
        text = "{a: [1, {b: 'x'}], one: {z: 1, id: 2}, n: 1, b: null, one_type: Leaf}"
        return spelled(package.main.RootT.from_json(text, ignore_unknown=True))

    engines.agree_natively(read)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_random_schemas(seed, tmp_path):
    rng = random.Random(seed)
    schema = RandomSchema(rng, f"dicts{seed}", offset64=seed % 3 == 2)
    engines = Engines.of_text(schema.text, tmp_path)
    package = engines.python
    for _ in range(2):
        value = random_values.random_record(rng, package, package.root)
        obj = random_values.to_object(package, package.root, value)
        check(engines, rng, obj.to_bytes())
