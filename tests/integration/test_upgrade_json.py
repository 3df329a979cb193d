"""JSON that each release wrote, under today's fbsgen."""

import sys

import pytest
from helpers.release import RELEASES, Release
from helpers.tools import check

import fbsgen

SCHEMA = """
enum Color : byte { Red, Green }
enum Trait : ubyte (bit_flags) { Fast, Loud }
struct Point { x:float; path:[short:2]; }
table Sword { damage:int = 3; }
union Gear { Sword, Point, Note:string }
table Hero {
  name:string; color:Color; traits:Trait; gear:Gear; bag:[Gear]; reals:[double];
  singles:[float]; luck:long = null; id:uint (hash: "fnv1a_32"); big:ulong;
  inner:[ubyte] (nested_flatbuffer: "Sword"); flex:[ubyte] (flexbuffer);
}
"""
VALUES = r"""
from math import inf, nan
from pathlib import Path
from flatbuffers import flexbuffers
from wire.main import *

flex = {"a": [1, 2.5, None, True, "\xe9"], "b": -inf}
heroes = [
    HeroT(),
    HeroT(name="\xe9\0\U0001f600", color=Color(9), traits=Trait(129), big=2**64 - 1),
    HeroT(traits=Trait(3), gear=PointT(1.5, [1, 2]), bag=[None, "a", SwordT()]),
    HeroT(reals=[-0.0, nan, -inf, 5e-324], singles=[0.1, 1e-45, 3.4028234e38]),
    HeroT(luck=0, id=5, bag=[], inner=SwordT(damage=4).to_bytes()),
    HeroT(flex=bytes(flexbuffers.Dumps(flex))),
]
files = {Path(f"{number}.json"): hero for number, hero in enumerate(heroes)}
"""
DUMP = """
for path, hero in files.items():
    path.write_bytes(hero.to_json().encode())
"""
LOAD = """
for path, hero in files.items():
    loaded = HeroT.from_json(path.read_bytes())
    assert loaded.to_json() == hero.to_json(), path
assert flexbuffers.Loads(bytes(loaded.flex)) == flex
"""


@pytest.mark.parametrize("commit", RELEASES)
def test_json_still_loads(commit, write, tmp_path):
    write({"main.fbs": SCHEMA})
    release = Release(commit, tmp_path / "release")
    release("generate", tmp_path / "main.fbs", "-o", tmp_path / "wire")
    release.python("-c", VALUES + DUMP, cwd=tmp_path)
    fbsgen.generate("main.fbs", "wire")
    check(sys.executable, "-c", VALUES + LOAD)
