"""Both engines write the same JSON, and read the same objects or errors from it."""

import json
import random
import re

import pytest
from helpers import random_values
from helpers.corpus import BUFFERS, JSON_FILES, each
from helpers.engines import Engines
from helpers.json_cases import DIALECT, SCHEMA, SEEDS, damaged, spelled, to_bytes
from helpers.random_schemas import RandomSchema

PIECES = [
    *"{}[],:\"'\\/*-+.0189ex \n\0é\ud800",
    *[
        "null",
        "true",
        "NONE",
        "nan",
        "1e999",
        "256",
        "-129",
        "4294967296",
        "18446744073709551616",
    ],
    *[
        r"\u",
        r"\ud800",
        r"\udc00",
        r"\xFF",
        r"/*",
        r"//",
        r"rad(90)",
        r"0x1p1",
        r"{}",
        r"[]",
        r"n:1,",
        r"old:1,",
    ],
]


def root_of(package, name):
    return package.table(name) if name else package.root


def read(package, text, root=None):
    return spelled(package.cls(root_of(package, root), "T").from_json(text))


def write(package, data, root=None, prefixed=False):
    cls = package.cls(root_of(package, root))
    return cls.from_bytes(data, size_prefixed=prefixed).to_json()


def mutated(rng, text):
    tokens = re.findall(r"\w+|\s+|.", text)
    start = rng.randrange(len(tokens))
    piece = rng.choice([[], [rng.choice(PIECES)], [rng.choice(tokens)]])
    tokens[start : start + rng.choice([0, 1, 1, 4])] = piece
    return "".join(tokens)


def reversed_keys(value):
    if isinstance(value, dict):
        return {key: reversed_keys(value[key]) for key in reversed(value)}
    return list(map(reversed_keys, value)) if isinstance(value, list) else value


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    return Engines.of_text(SCHEMA, tmp_path_factory.mktemp("json"))


@pytest.mark.parametrize("text", DIALECT)
def test_the_dialect_stays_native(engines, text):
    for given in (text, text.encode(), memoryview(bytearray(text.encode()))):
        engines.agree_natively(read, given)
    written = engines.agree_natively(write, engines.agree_natively(to_bytes, text))
    engines.agree_natively(read, written)


@pytest.mark.parametrize("text", DIALECT)
def test_faults_in_the_dialect(engines, text):
    rng, data = random.Random(text), to_bytes(engines.python, text)
    for _ in range(10 * len(SEEDS)):
        engines.agree(read, mutated(rng, text))
        engines.agree(read, damaged(rng, text.encode()))
        engines.agree(write, damaged(rng, data))
    for size in range(len(text)):
        engines.agree(read, text[:size])


@pytest.mark.parametrize(
    "stored",
    [
        "c080",
        "c2",
        "e08080",
        "eda080",
        "ed9fbf",
        "efbfbf",
        "f08fbfbf",
        "f48fbfbf",
        "f4908080",
        "f880",
        "e228a1",
    ],
)
def test_the_edges_of_utf8(engines, stored):
    data = to_bytes(engines.python, "{text: 'abcd'}")
    engines.agree(write, data.replace(b"abcd", bytes.fromhex(stored).rjust(4)))


def test_a_nested_buffer_as_bytes_must_verify(engines):
    text = "{letter: [8, 0, 0, 0, 4, 0, 4, 0, %d, 0, 0, 0]}"
    assert engines.agree(read, text % 4)[0] == "returned"
    assert engines.agree(read, text % 40)[0] == "JsonError"


def test_unions_with_their_tags_last_nest(engines):
    text = json.dumps({"texts": ["]}"] * 100})
    for _ in range(50):
        text = f"{{many: [{{one: {text}, one_type: Root}}], many_type: [Root]}}"
    engines.agree_natively(read, text)


@pytest.mark.parametrize("start", ["{one_type: Root, one:", "{one:", "{old:", "{flex:"])
def test_endless_nesting_is_an_error(engines, start):
    assert engines.agree(read, start * 20_000)[0] == "JsonError"


def test_a_subclass_writes_its_own_properties(engines):
    def write_subclass(package):
        class Doubled(package.main.Root):
            n = property(lambda self: 2 * super().n)

        return Doubled.from_bytes(package.main.RootT(n=2).to_bytes()).to_json()

    assert engines.agree(write_subclass) == ("returned", '{\n  "n": 4\n}\n')


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_random_schemas(seed, tmp_path):
    rng = random.Random(seed)
    schema = RandomSchema(rng, f"json{seed}", offset64=seed % 3 == 2)
    engines = Engines.of_text(schema.text, tmp_path)
    for _ in range(4):
        value = random_values.random_record(rng, engines.python, engines.python.root)
        data = to_bytes(engines.python, json.dumps(value))
        text = engines.agree_natively(write, data)
        for given in (text, json.dumps(reversed_keys(value), ensure_ascii=False)):
            engines.agree_natively(read, given)
            for _ in range(10):
                engines.agree(read, mutated(rng, given))
                engines.agree(write, damaged(rng, data))


def is_small(item):
    """The Python engine takes seconds for the weights of a model."""
    return item.path.stat().st_size < 20_000


def is_whole(item):
    """This file has a union without its tag."""
    return item.path.name != "evolution_v1.json"


@pytest.mark.slow
@each("item", [item for item in BUFFERS if item.flatc_decodes and is_small(item)])
def test_real_buffers(item):
    engines = Engines(item.schema.generated())
    text = engines.agree_natively(write, item.data, item.root_type, item.size_prefixed)
    engines.agree_natively(read, text, item.root_type)


@pytest.mark.slow
@each("item", [item for item in JSON_FILES if item.flatc_decodes and is_whole(item)])
def test_real_json_files(item):
    Engines(item.schema.generated()).agree_natively(read, item.data, item.root_type)
