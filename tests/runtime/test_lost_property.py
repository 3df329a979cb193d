"""A seeded property: nothing is listed exactly when a round trip keeps every value."""

import random

import pytest
from helpers.drawing import random_object
from helpers.evolution import with_field, with_member
from helpers.packages import Generated
from helpers.random_schemas import RandomSchema

pytestmark = pytest.mark.slow

SEEDS = range(8)
VALUES_PER_SCHEMA = 25


def later_version(rng, schema):
    """Adds a field or a union member, or both, and uses the deprecated fields."""
    text = schema.text
    changes = rng.choice([["field"], ["member"], ["field", "member"]])
    if "field" in changes:
        kinds = ["int", "bool", "string", "[short]", *schema.tables, *schema.structs]
        text = with_field(text, rng.choice(schema.tables), rng.choice(kinds))
    if "member" in changes:
        member = rng.choice([*schema.tables, *schema.structs, "string"])
        text = with_member(text, rng.choice(schema.unions), member)
    return text.replace("(deprecated)", "").replace("deprecated, ", "")


def survives(old_reader, written):
    rewritten = old_reader.unpack(ignore_unknown=True).to_bytes()
    return type(written).from_bytes(rewritten) == written


def outcomes(seed, folder):
    rng = random.Random(seed)
    schema = RandomSchema(rng, "evolving", offset64=seed % 4 == 3)
    packages = []
    for name, text in (("old", schema.text), ("new", later_version(rng, schema))):
        path = folder / f"{name}{seed}.fbs"
        path.write_text(text)
        packages.append(Generated(path, folder))
    old, new = packages
    for _ in range(VALUES_PER_SCHEMA):
        name = f"evolving.{rng.choice(schema.tables)}"
        written = random_object(rng, new, new.table(name))
        prefixed = rng.random() < 0.3
        buffer = written.to_bytes(size_prefixed=prefixed)
        own = new.cls(new.table(name)).verify(buffer, size_prefixed=prefixed)
        assert new.support.lost_on_unpack(own) == []
        reader = old.cls(old.table(name)).verify(buffer, size_prefixed=prefixed)
        lines = old.support.lost_on_unpack(reader)
        assert (not lines) == survives(reader, own.unpack()), (seed, lines, written)
        yield bool(lines)


def test_nothing_is_listed_exactly_when_every_value_is_kept(tmp_path):
    found = [outcome for seed in SEEDS for outcome in outcomes(seed, tmp_path)]
    assert min(found.count(True), found.count(False)) > len(found) // 10
