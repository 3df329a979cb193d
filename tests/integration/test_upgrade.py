"""What the first release generated and pickled, under today's fbsgen."""

import shutil
import sys

import pytest
from helpers.packages import tree
from helpers.release import first_release
from helpers.tools import check

import fbsgen

pytestmark = pytest.mark.slow

SCHEMAS = {
    "parts/kinds.fbs": """
        enum Color : byte { Red, Green }
        enum Trait : ubyte (bit_flags) { Fast, Loud, Rare }
        struct Point { x:float; color:Color; path:[short:2]; }
        table Sword { damage:int = 3; }
    """,
    "hero.fbs": """
        include "parts/kinds.fbs";
        union Gear { Sword, Spare:Sword, Point, Note:string }
        table Hero {
          name:string; at:Point; color:Color; traits:Trait; gear:Gear; bag:[Gear];
          swords:[Sword]; data:[ubyte];
        }
        rpc_service Arena { Fight(Hero):Sword; }
    """,
}
VALUES = """
import pickle
from pathlib import Path
from wire import fbs_support
from wire.hero import Gear, HeroT
from wire.parts.kinds import Color, PointT, SwordT, Trait

point = PointT(1.5, Color.Green, [1, 2])
hero = HeroT(
    name="Ada", at=point, color=Color(9), traits=Trait.Fast | Trait.Rare,
    gear=SwordT(damage=7), gear_type=Gear.Spare, bag=[point, "note"],
    swords=[SwordT()], data=b"ab",
)
values = [
    hero, HeroT.from_bytes(hero.to_bytes()), HeroT(), point, Color.Green, Color(9),
    Trait.Loud, Trait.Fast | Trait.Rare, Trait(0), Trait(129), Gear.Note,
]
errors = [
    fbs_support.VerificationError("cut short", "Hero.name"),
    fbs_support.JsonError("bad", 1, 2, "Hero.at"),
]
protocols = range(2, pickle.HIGHEST_PROTOCOL + 1)
"""
DUMP = """
for protocol in protocols:
    Path(f"{protocol}.pickle").write_bytes(pickle.dumps((values, errors), protocol))
Path("hero.bin").write_bytes(hero.to_bytes())
"""
LOAD = """
for protocol in protocols:
    old_values, old_errors = pickle.loads(Path(f"{protocol}.pickle").read_bytes())
    assert old_values == values
    assert list(map(type, old_values)) == list(map(type, values))
    assert old_values[0].to_bytes() == Path("hero.bin").read_bytes()
    assert [(type(e), str(e), e.path) for e in old_errors] == [
        (type(e), str(e), e.path) for e in errors
    ]
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A project as the first release left it, with its bytecode and pickles."""
    folder = tmp_path_factory.mktemp("project")
    for name, text in SCHEMAS.items():
        (folder / "schemas" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "schemas" / name).write_text(text)
    run = first_release(tmp_path_factory.mktemp("release"))
    run("generate", folder / "schemas", "-o", folder / "wire")
    assert (folder / "wire" / "fbs_support" / "internal.py").exists()
    check(sys.executable, "-c", VALUES + DUMP, cwd=folder)
    return folder


@pytest.fixture(params=[None, "lender"], ids=["own support", "borrowed support"])
def support(request, released, tmp_path, monkeypatch):
    """Upgrades a copy of that project in the working folder."""
    shutil.copytree(released, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    if request.param:
        fbsgen.generate("schemas/parts", request.param)
    fbsgen.generate("schemas", "wire", support=request.param)
    return request.param


def test_one_run_leaves_what_a_fresh_one_does(support):
    fbsgen.generate("schemas", "fresh", support=support)
    assert tree("wire") == tree("fresh")


@pytest.mark.usefixtures("support")
def test_pickles_still_load():
    check(sys.executable, "-c", VALUES + LOAD)


def test_pickles_of_today_load_after_a_switch_to_a_borrowed_support(write):
    write({f"schemas/{name}": text for name, text in SCHEMAS.items()})
    fbsgen.generate("schemas", "wire")
    check(sys.executable, "-c", VALUES + DUMP)
    fbsgen.generate("schemas/parts", "lender")
    fbsgen.generate("schemas", "wire", support="lender")
    check(sys.executable, "-c", VALUES + LOAD)


@pytest.mark.usefixtures("support")
@pytest.mark.parametrize("module", ["hero", "hero_grpc"])
def test_old_module_is_told_to_regenerate(module, released):
    shutil.copy(released / "wire" / f"{module}.py", "wire")
    code = f"try: import wire.{module}\nexcept ImportError as error: print(error)"
    message = check(sys.executable, "-c", code)
    assert "regenerate" in message.lower()
    assert "wire.fbs_support" in message


def test_borrowing_from_the_first_release_names_both_packages(released, write):
    write({"own/main.fbs": 'include "hero.fbs"; table Team { lead:Hero; }'})
    shutil.copytree(released / "wire", "wire")
    fbsgen.generate("own", "teams", extern={released / "schemas": "wire"})
    code = "try: import teams.main\nexcept ImportError as error: print(error)"
    message = check(sys.executable, "-c", code)
    assert message.startswith("teams.fbs_support cannot use the support of wire ")
    assert "regenerate both" in message
