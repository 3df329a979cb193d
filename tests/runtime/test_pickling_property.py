"""A seeded property: the copy of any part of a buffer is sound, and reads the same."""

import pickle
import random

import pytest
from helpers.drawing import random_object
from helpers.packages import Generated
from helpers.random_schemas import RandomSchema

pytestmark = pytest.mark.slow


def parts_of(reader, support):
    """Every table and vector below a table, and a slice of each vector."""
    for field in reader._descriptor.fields:
        value = getattr(reader, field.name)
        is_vector = isinstance(value, support.Vector)
        if is_vector:
            yield from (value, value[::-2])
        for item in value if is_vector else [value]:
            if hasattr(item, "has_field"):
                yield item
                yield from parts_of(item, support)


@pytest.mark.parametrize("seed", range(4))
def test_parts_and_trailing_bytes_of_random_buffers(seed, tmp_path):
    rng, path = random.Random(seed), tmp_path / "random.fbs"
    schema = RandomSchema(rng, "parts", offset64=seed == 3)
    path.write_text(schema.text)
    package = Generated(path, tmp_path)
    support, count = package.support, 0
    for _ in range(25):
        ref = package.table(f"parts.{rng.choice(schema.tables)}")
        data = random_object(rng, package, ref).to_bytes()
        root = package.cls(ref).verify(data + b"\0\0\0\0tail")
        assert support.trailing_bytes(root) == b"\0\0\0\0tail"
        for part in parts_of(root, support):
            twin, count = pickle.loads(pickle.dumps(part)), count + 1
            assert twin == part
            if hasattr(part, "has_field"):
                assert support.lost_on_unpack(twin) == []
                assert twin.to_bytes() == part.to_bytes()
    assert count > 10
