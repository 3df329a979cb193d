"""What holds for `inspect` and `diff` on random schemas and on real buffers."""

import functools
import random
from contextlib import suppress

import pytest
from helpers import corpus
from helpers.drawing import random_object
from helpers.listings import check_tiling, ranges
from helpers.packages import Generated
from helpers.random_schemas import RandomSchema

from fbsgen import ir
from fbsgen.inspection.diff import UNKNOWN, Comparison
from fbsgen.inspection.faults import Faults
from fbsgen.inspection.listing import range_lines, size_lines
from fbsgen.inspection.survey import Survey
from fbsgen.project.loading import load_schema
from fbsgen.support import VerificationError

CHECKS = {"size_prefixed": False, "check_alignment": True, "check_utf8": True}
CHECKS |= {"max_depth": 64, "max_tables": 1_000_000}
# Stands in for a verdict, so that each part is checked even if the buffer is sound.
NO_VERDICT = VerificationError("none")


@pytest.fixture(scope="module", params=range(6))
def case(request, tmp_path_factory):
    """A reader class, some buffers, and the source of their randomness."""
    seed, folder = request.param, tmp_path_factory.mktemp("schema")
    rng, path = random.Random(seed), folder / "main.fbs"
    path.write_text(RandomSchema(rng, f"inside{seed}", offset64=seed % 3 == 2).text)
    package = Generated(path, folder)
    root = package.root
    buffers = [random_object(rng, package).to_bytes() for _ in range(4)]
    return load_schema(path, ()).reader(root), buffers, rng


def plain(text, _colour):
    return text


def inspected(cls, data, **checks):
    table, buf, checks = cls._descriptor, memoryview(data), CHECKS | checks
    faults = Faults(table, buf, checks, NO_VERDICT)
    found = Survey(table, buf, checks["size_prefixed"], checks["max_tables"], faults)
    del found.faults[0]
    listing = "\n".join(range_lines(found, plain))
    check_tiling(listing, len(data))
    assert listing.replace("\n", "").isprintable()
    rows = list(size_lines(found, plain))
    sizes = (row.split()[0].replace(",", "") for row in rows[1 : rows.index("")])
    assert sum(map(int, sizes)) == len(data)
    return found, listing


def changes(cls, old, new, size_prefixed=False):
    comparison = Comparison(memoryview(old), memoryview(new), size_prefixed, 1_000_000)
    return list(comparison.changes(cls._descriptor))


def damaged(rng, data):
    data = bytearray(data)
    if rng.random() < 0.1:
        return bytes(data[: rng.randrange(len(data))])
    data[rng.randrange(len(data))] = rng.choice([0, 1, 4, 255, rng.randrange(256)])
    return bytes(data)


def test_all_that_we_write_is_explained(case):
    cls, buffers, _ = case
    for data in buffers:
        found, listing = inspected(cls, data)
        assert not found.faults
        assert "(unreached)" not in listing and "continued" not in listing


def test_diff_is_empty_exactly_for_equal_objects(case):
    cls, buffers, _ = case
    for old in buffers:
        obj = cls.verify(old).unpack()
        for new in (*buffers, obj.to_bytes(force_defaults=True)):
            assert (not changes(cls, old, new)) == (obj == cls.verify(new).unpack())


def test_damage(case):
    cls, buffers, rng = case
    original = min(buffers, key=len)
    _, listing = inspected(cls, original)
    for _ in range(40):
        data = damaged(rng, original)
        found, _ = inspected(cls, data)
        try:
            reader = cls.verify(data)
        except VerificationError as error:
            # Only these faults of the whole file are left to the verdict.
            if error.code != "identifier" and len(data) >= 12:
                places = [(f.steps, f.offset) for f in found.faults]
                assert (error.steps[1:], error.offset) in places, error
            continue
        assert not found.faults
        marks = [change.mark for change in changes(cls, original, data)]
        differs, unknown = bool(marks), UNKNOWN in marks
        # Objects hold a nested buffer as bytes, and no unlisted member or lone tag.
        if "nested" not in listing and not unknown:
            with suppress(ValueError):
                is_equal = reader.unpack() == cls.verify(original).unpack()
                assert differs != is_equal


@corpus.each("buffer", [b for b in corpus.BUFFERS if b.flatc_decodes])
def test_corpus(buffer):
    cls, data = _reader_class(buffer.schema, buffer.root_type), buffer.data
    checks = {"size_prefixed": buffer.size_prefixed, "check_identifier": False}
    checks |= {"check_alignment": False, "check_utf8": False}
    found, listing = inspected(cls, data, **checks)
    assert not found.faults and ranges(listing)
    assert changes(cls, data, data, buffer.size_prefixed) == []


@functools.cache
def _reader_class(schema, name):
    loaded = load_schema(schema.path, schema.include)
    (table,) = (t for t in loaded.package.schema.types() if t.full_name == name)
    return loaded.reader(ir.TableRef(table.file, name))
