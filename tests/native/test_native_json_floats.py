"""Both engines spell and round floats alike."""

import math
import os
import random
import struct
from decimal import Decimal

import pytest
from helpers.engines import Engines

COUNT = 400 * int(os.environ.get("FBSGEN_SEEDS", "12"))
# Its shortest digits, 7.038531e-26, give another float if they are rounded twice.
ROUNDS_ASTRAY = 0x15AE43FD


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    schema = "table Root { f:[float]; d:[double]; } root_type Root;"
    return Engines.of_text(schema, tmp_path_factory.mktemp("floats"))


def float_of(bits):
    return struct.unpack("<f", struct.pack("<I", bits))[0]


def write(package, name, values):
    return package.main.RootT(**{name: values}).to_json().splitlines()


def read(package, name, texts):
    obj = package.main.RootT.from_json(f'{{"{name}": [{",".join(texts)}]}}')
    return list(map(repr, getattr(obj, name)))


def short_decimals(rng, largest_exponent):
    for _ in range(COUNT):
        digits = rng.randrange(10 ** rng.randint(1, 9))
        yield f"{rng.choice(['', '-'])}{digits}e{rng.randint(-30, largest_exponent)}"


def test_writing_floats(engines):
    rng = random.Random(0)
    powers = [(e << 23) + step for e in range(1, 256) for step in (-1, 0, 1)]
    bits = [*range(300), *powers, ROUNDS_ASTRAY, ROUNDS_ASTRAY + 1]
    bits += [rng.getrandbits(32) for _ in range(COUNT)]
    values = [*map(float_of, bits), *map(float, short_decimals(rng, 20))]
    engines.agree_natively(write, "f", values + [-value for value in values])


def test_writing_doubles(engines):
    rng = random.Random(0)
    values = [0.0, -0.0, math.inf, -math.inf, math.nan]
    values += struct.unpack(f"<{COUNT}d", rng.randbytes(8 * COUNT))
    values += [2.0**e for e in range(-1074, 1024)]
    values += [float(f"1e{e}") for e in range(-323, 309)]
    values += [rng.random() * 10 ** rng.randint(-7, 19) for _ in range(COUNT)]
    engines.agree_natively(write, "d", [*values, *map(float, short_decimals(rng, 20))])


@pytest.mark.parametrize("name", ["f", "d"])
def test_reading_numbers_near_a_tie(engines, name):
    rng = random.Random(0)
    texts = [*short_decimals(rng, 20), "1e-999", "-0", "7.038531e-26", str(2**60 + 1)]
    texts += [str(2**60 + 2**36 + 1), str(2**128 - 2**103 - 1)]
    for bits in [0, 1, 0x7FFFFF, *rng.sample(range(0x7F7FFFFF), COUNT // 10)]:
        tie = Decimal((float_of(bits) + float_of(bits + 1)) / 2)
        texts += [f"{tie:f}", f"-{tie:.17e}", f"{tie:.25e}", f"{tie:.200f}1"]
    engines.agree_natively(read, name, texts)


@pytest.mark.parametrize(
    ("name", "text"), [("f", str(2**128 - 2**103)), ("f", "-1e39"), ("d", "1e309")]
)
def test_a_number_that_would_round_to_infinity_is_an_error(engines, name, text):
    assert engines.agree(read, name, [text])[0] == "JsonError"
