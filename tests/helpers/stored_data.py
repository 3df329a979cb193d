"""A project, and programs that store its data and that open it again.

One version of fbsgen, or one support, runs `DUMP`, and another runs `LOAD`.
"""

SCHEMAS = {
    "schemas/parts/kinds.fbs": """
        enum Color : byte { Red, Green }
        enum Trait : ubyte (bit_flags) { Fast, Loud, Rare }
        struct Point { x:float; color:Color; path:[short:2]; }
        struct Line { ends:[Point:2]; colors:[Color:2]; }
        table Sword { damage:int = 3; }
    """,
    "schemas/hero.fbs": """
        include "parts/kinds.fbs";
        union Gear { Sword, Spare:Sword, Point, Note:string }
        table Hero {
          name:string; at:Point; color:Color; traits:Trait; gear:Gear; bag:[Gear];
          swords:[Sword]; data:[ubyte]; route:[Point]; titles:[string];
          colors:[Color]; line:Line; old:int (deprecated); luck:long = null;
          speed:float = 1.5; far:string (offset64); many:[int] (vector64);
          stops:[Point] (offset64);
        }
        rpc_service Arena { Fight(Hero):Sword; }
    """,
}

# The two ways for a program to get the types.
GENERATED = """
from wire import fbs_support
from wire.hero import Gear, Hero, HeroT
from wire.parts.kinds import Color, LineT, PointT, SwordT, Trait
"""
LOADED = """
import fbsgen
m = fbsgen.load("schemas/hero.fbs")
fbs_support, Gear, Hero, HeroT = m.fbs_support, m.Gear, m.Hero, m.HeroT
Color, LineT, PointT, SwordT, Trait = m.Color, m.LineT, m.PointT, m.SwordT, m.Trait
"""

OBJECTS = """
point = PointT(1.5, Color.Green, [1, 2])
hero = HeroT(
    name="Ada", at=point, color=Color(9), traits=Trait.Fast | Trait.Rare,
    gear=SwordT(damage=7), gear_type=Gear.Spare, bag=[point, "note"],
    swords=[SwordT()], data=b"ab", route=[point, PointT()], titles=["a", "b"],
    colors=[Color.Green], line=LineT([point, point], [Color.Green, Color.Red]),
    luck=0, far="away", many=[1, 2], stops=[point],
)
values = [
    hero, HeroT.from_bytes(hero.to_bytes()), HeroT(), point, Color.Green, Color(9),
    Trait.Loud, Trait.Fast | Trait.Rare, Trait(0), Trait(129), Gear.Note,
]
errors = []
"""
ERRORS = """
errors += [
    fbs_support.VerificationError("cut short", "Hero.name"),
    fbs_support.JsonError("bad", 1, 2, "Hero.at"),
]
for fail in (
    lambda: Hero.verify(hero.to_bytes()[:-40]),
    lambda: HeroT.from_json('{swords: [{damage: "x"}]}'),
):
    try:
        fail()
    except ValueError as error:
        errors.append(error)
assert len(errors) == 4
"""
# The first release could not pickle these.
READERS = """
r = Hero.verify(hero.to_bytes())
values += [
    r, r.at, r.gear, r.line, r.swords, r.route, r.route[::-1], r.titles, r.colors,
    r.bag, r.bag_type, r.stops, r.line.ends, r.line.colors,
    Hero.verify(HeroT().to_bytes()).swords,
]
"""

_FILES = """
import pickle
from pathlib import Path

protocols = range(2, pickle.HIGHEST_PROTOCOL + 1)
stored = Path(f"stored-{Hero.__module__.partition('.')[0]}")
"""
DUMP = f"""{_FILES}
stored.mkdir(exist_ok=True)
for protocol in protocols:
    # An error's text is stored beside it, as another version may word it otherwise.
    facts = [(type(e).__name__, str(e), e.path) for e in errors]
    data = pickle.dumps((values, errors, facts), protocol)
    (stored / f"{{protocol}}.pickle").write_bytes(data)
(stored / "hero.bin").write_bytes(hero.to_bytes())
(stored / "prefixed.bin").write_bytes(hero.to_bytes(size_prefixed=True))
(stored / "hero.json").write_bytes(hero.to_json().encode())
"""
LOAD = f"""{_FILES}
buffer = (stored / "hero.bin").read_bytes()
for protocol in protocols:
    data = (stored / f"{{protocol}}.pickle").read_bytes()
    old_values, old_errors, facts = pickle.loads(data)
    assert old_values == values
    assert list(map(type, old_values)) == list(map(type, values))
    assert old_values[0].to_bytes() == buffer
    assert list(map(type, old_errors)) == list(map(type, errors))
    assert [(type(e).__name__, str(e), e.path) for e in old_errors] == facts
prefixed = (stored / "prefixed.bin").read_bytes()
assert Hero.verify(buffer).unpack() == values[1]
assert Hero.verify(prefixed, size_prefixed=True).unpack() == values[1]
assert HeroT.from_json((stored / "hero.json").read_bytes()) == values[1]
"""
