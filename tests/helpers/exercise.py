"""Uses generated packages under whichever Python runs this; prints what it got.

It needs only the standard library and the runtime.
"""

import copy
import dataclasses
import importlib
import json
import pickle
import sys

import flatbuffers


def exercise(module_name, root, text):
    module = importlib.import_module(module_name)
    reader_class, plain_class, helpers = (
        getattr(module, root + s) for s in ("", "T", "Builder")
    )
    plain = plain_class.from_json(text)
    assert plain == dataclasses.replace(plain) == copy.deepcopy(plain)
    assert plain == pickle.loads(pickle.dumps(plain)) and repr(plain)

    builder = flatbuffers.Builder(0)
    builder.CreateSharedString("from the runtime")
    given = {f.name: getattr(plain, f.name) for f in dataclasses.fields(plain)}
    data = helpers.finish(builder, helpers.create(builder, **given))
    reader = reader_class.verify(data)
    assert repr(reader) and reader.unpack().to_json() == plain.to_json()
    return [data.hex(), reader.to_json()]


def steps_and_columns():
    from generated.monster import Monster, MonsterBuilder, WeaponBuilder

    builder = flatbuffers.Builder(0)
    name = builder.CreateString("Orc")
    WeaponBuilder.start(builder)
    WeaponBuilder.add_name(builder, name)
    weapon = builder.EndObject()
    MonsterBuilder.start_weapons_vector(builder, 1)
    builder.PrependUOffsetTRelative(weapon)
    weapons = builder.EndVector()
    MonsterBuilder.start(builder)
    MonsterBuilder.add_weapons(builder, weapons)
    MonsterBuilder.add_name(builder, name)
    data = MonsterBuilder.finish(builder, MonsterBuilder.end(builder))
    try:
        return data.hex(), Monster.verify(data).weapons.column("damage").tolist()
    except ImportError as error:
        return data.hex(), str(error)


if __name__ == "__main__":
    results = [exercise(*case) for case in json.load(sys.stdin)]
    assert "fbsgen" not in sys.modules
    json.dump([results, *steps_and_columns()], sys.stdout)
