"""Tries an installed wheel on the checked-in package, with no fbsgen and no NumPy.

Run `python -m speedups.smoke_test` from the top of the repository.
"""

from generated import fbs_support
from generated.fbs_support.engine import engine
from generated.monster import Monster, MonsterT, ShieldT, Vec3T, WeaponT


def main() -> None:
    orc = MonsterT(
        name="Orc",
        pos=Vec3T(1, 2, 3),
        weapons=[WeaponT(name="axe", damage=5), WeaponT(name="bow", damage=3)],
        equipped=ShieldT(armor=2),
    )
    data = orc.to_bytes()
    reader = Monster.verify(data)
    assert reader.name == "Orc"
    assert reader.unpack() == orc
    assert MonsterT.from_json(reader.to_json()).to_bytes() == data

    assert fbs_support.ENGINE == "native"
    # The Python engine would hide a build that gives up on every call.
    assert getattr(engine, "fallbacks", None) == 0

    try:
        Monster.verify(data[: len(data) // 2])
    except fbs_support.VerificationError:
        print("The native engine works.")
    else:
        raise AssertionError("half a buffer passed the verifier")


if __name__ == "__main__":
    main()
