"""Values that run code of their own while they are written."""

import functools

import flatbuffers
import pytest
from helpers.tools import need_module

from generated import fbs_support
from generated.monster import Monster, MonsterBuilder, MonsterT, Vec3T, WeaponT


def name_after(builder, value, name):
    """Packs a monster, and reads back the string that `name` wrote meanwhile."""
    value.pack(builder)
    builder.Finish(MonsterBuilder.create(builder, name=name()))
    return Monster.from_bytes(builder.Output()).name


def test_what_a_property_writes_to_the_builder_is_kept():
    builder = flatbuffers.Builder()
    name = functools.cache(lambda: builder.CreateString("kept"))

    class Busy(WeaponT):
        damage = property(lambda self: name() and 1, lambda self, value: None)

    value = MonsterT(name="a long enough name", weapons=[Busy(name="axe")])
    assert name_after(builder, value, name) == "kept"


def test_a_write_is_not_committed_over_one_that_it_set_off():
    builder, names = flatbuffers.Builder(), []

    class Busy(Vec3T):
        x = property(
            lambda self: names.append(builder.CreateString("kept")) or 1.0,
            lambda self, value: None,
        )

    value = MonsterT(name="a long enough name", path=[Busy()])
    assert name_after(builder, value, lambda: names[-1]) == "kept"


@pytest.mark.frames
@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_a_frames_column_is_a_vector_of_numbers(library):
    module = need_module(library)
    column = (module.array if library == "pyarrow" else module.Series)([1, 2])
    engine = fbs_support.engine.engine
    before = getattr(engine, "fallbacks", 0)

    data = MonsterT(name="Orc", inventory=column).to_bytes()
    made = fbs_support.from_dict(MonsterT, {"name": "Orc", "inventory": column})

    assert bytes(Monster.verify(data).inventory) == made.inventory == b"\1\2"
    assert getattr(engine, "fallbacks", 0) == before
