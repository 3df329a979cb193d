"""Writes a monster and reads it back. `make demo` runs this."""

import flatbuffers  # type: ignore[import-untyped]

from generated.monster import Monster, MonsterBuilder, ShieldT, Vec3T, WeaponT

builder = flatbuffers.Builder()
orc = MonsterBuilder.create(
    builder,
    name="Orc",
    hp=80,
    pos=Vec3T(1, 2, 3),
    weapons=[WeaponT(name="sword", damage=3), WeaponT(name="axe", damage=5)],
    equipped=ShieldT(armor=2),
)
data = MonsterBuilder.finish(builder, orc)

monster = Monster.from_bytes(data)
print(f"{len(data)} bytes: {monster}")
print(f"{monster.name} has {monster.hp} hit points and is {monster.color.name}")
print(f"Found by key: {monster.weapons.find('axe')}")
