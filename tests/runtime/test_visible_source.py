"""What the runtime does can be read: in the module, or else in a traceback."""

import inspect
import traceback

import flatbuffers
import pytest

SCHEMA = """
table Monster {
  old:int (deprecated);
  /// Hit points.
  hp:short = 100;
  /// What it carries.
  inventory:[ushort] (force_align: 16);
  name:string (required);
}
"""


@pytest.fixture
def module(load):
    return load(SCHEMA)


def body_of(function):
    return " ".join(inspect.getsource(function).split())


def test_helpers_show_slot_type_and_default(module):
    helpers = module.MonsterBuilder
    assert "_Monster.start(builder)" in body_of(helpers.start)
    assert 'add_int16(builder, 1, value, 100, "Monster.hp")' in body_of(helpers.add_hp)
    assert "_Monster.add_offset(builder, 2, value)" in body_of(helpers.add_inventory)
    assert "vector(builder, 2, values)" in body_of(helpers.create_inventory_vector)
    assert "vector(builder, 2, count)" in body_of(helpers.start_inventory_vector)


def test_helpers_have_the_doc_comment(module):
    helpers = module.MonsterBuilder
    assert helpers.add_hp.__doc__ == "Hit points."
    for name in ("add_inventory", "create_inventory_vector", "start_inventory_vector"):
        assert getattr(helpers, name).__doc__ == "What it carries."


def compiled_frames(error):
    """The frames of functions with no file, in an error and in those behind it."""
    while error:
        frames = traceback.extract_tb(error.__traceback__)
        yield from (frame for frame in frames if frame.filename.startswith("<"))
        error = error.__context__


def create(module):
    module.MonsterBuilder.create(flatbuffers.Builder(), name=1.5)


def pack(module):
    module.MonsterT(name=1.5).to_bytes()


def unpack(module):
    data = module.MonsterT(name="Orc").to_bytes()
    module.MonsterT.from_bytes(data.replace(b"Orc", b"\xff" * 3))


@pytest.mark.parametrize("job", [create, pack, unpack])
def test_compiled_function_shows_in_a_traceback(job, module):
    with pytest.raises((TypeError, ValueError)) as caught:
        job(module)
    frames = list(compiled_frames(caught.value))
    assert {frame.name for frame in frames} == {f"{job.__name__}_Monster"}
    assert all(frame.line for frame in frames)
