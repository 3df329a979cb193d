"""Seeded property tests over random schemas and values."""

import json
import os
import random

import flatbuffers
import pytest
from helpers import random_values, values
from helpers.cpp import CppVerifier
from helpers.packages import Generated
from helpers.random_schemas import RandomSchema
from helpers.tools import parse_json

pytestmark = pytest.mark.slow

SEEDS = range(int(os.environ.get("FBSGEN_SEEDS", "30")))
VALUES_PER_SCHEMA = 4


class Case:
    def __init__(self, seed, folder):
        self.rng = random.Random(seed)
        # flatc cannot print 64-bit vectors, so only some schemas get them.
        self.offset64 = seed % 6 == 5
        text = RandomSchema(self.rng, f"seed{seed}", offset64=self.offset64).text
        self.path = folder / f"seed{seed}.fbs"
        self.path.write_text(text)
        self.package = Generated(self.path, folder)
        self.root = self.package.root
        self.samples = [
            random_values.random_record(self.rng, self.package, self.root)
            for _ in range(VALUES_PER_SCHEMA)
        ]

    def plain(self, data):
        return random_values.to_object(self.package, self.root, data)

    def check_read(self, buffer, data):
        reader = self.package.cls(self.root).verify(buffer)
        wanted = random_values.with_defaults(self.package, self.root, data)
        values.assert_same(values.read(self.package, self.root, reader), wanted)
        return reader


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("random")
    return [Case(seed, folder) for seed in SEEDS]


@pytest.mark.parametrize("seed", SEEDS)
def test_values_survive_bytes_objects_and_json(seed, cases):
    case = cases[seed]
    for data in case.samples:
        plain = case.plain(data)
        reader = case.check_read(plain.to_bytes(), data)
        assert reader.unpack() == plain
        assert type(plain).from_json(json.dumps(data)) == plain
        assert type(plain).from_json(reader.to_json()) == plain


@pytest.mark.parametrize("seed", [seed for seed in SEEDS if seed % 6 != 5])
def test_flatc_and_we_read_each_other(seed, cases, flatc):
    case = cases[seed]
    for data in case.samples:
        ours = case.plain(data).to_bytes()
        decoded = flatc.decode(case.path, ours, "--defaults-json")
        wanted = random_values.with_defaults(case.package, case.root, data)
        values.assert_same(decoded, wanted)
        theirs = flatc.encode(case.path, json.dumps(data).replace("Infinity", "inf"))
        reader = case.check_read(theirs, data)
        values.assert_same(
            parse_json(reader.to_json()), flatc.decode(case.path, theirs)
        )


@pytest.mark.parametrize("force_defaults", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_create_equals_start_add_end(seed, force_defaults, cases):
    case = cases[seed]
    package, root = case.package, case.root
    helpers = package.cls(root, "Builder")

    def in_one_call(package, root, given, builder):
        return helpers.create(builder, **given)

    results = []
    for write in (in_one_call, random_values.write_in_steps):
        builder = random_values.dirty_builder(case.rng)
        builder.ForceDefaults(force_defaults)
        for data in case.samples:
            given = random_values.arguments(package, root, data)
            given = random_values.write_children(package, root, given, builder)
            offset = write(package, root, given, builder)
        results.append(helpers.finish(builder, offset))
        case.check_read(results[-1], data)
    assert results[0] == results[1]


@pytest.mark.parametrize("seed", SEEDS)
def test_create_from_values_equals_pack(seed, cases):
    case = cases[seed]
    helpers = case.package.cls(case.root, "Builder")
    for data in case.samples:
        builder = flatbuffers.Builder()
        given = random_values.arguments(case.package, case.root, data)
        created = helpers.finish(builder, helpers.create(builder, **given))
        assert created == case.plain(data).to_bytes()


def test_cpp_verifier_accepts_what_we_write(cases, flatc, tmp_path):
    roots = [(case.path, (), case.root.name) for case in cases]
    buffers = [
        (case.root.name, prefixed, case.plain(data).to_bytes(size_prefixed=prefixed))
        for case in cases
        for data in case.samples
        for prefixed in (False, True)
    ]
    halves = [(name, prefixed, data[:13]) for name, prefixed, data in buffers]
    verifier = CppVerifier(flatc, tmp_path, roots)
    assert all(verifier.accepts(buffers))
    assert not any(verifier.accepts(halves))
