"""Objects as pydantic fields, and as the bodies and responses of a FastAPI app."""

import json
import math
import subprocess
import sys
from typing import Annotated

import pytest
from helpers.packages import Generated
from helpers.tools import REPOSITORY, need_module

import fbsgen

SCHEMA = """
namespace other;
table Weapon { calibre:float; }

namespace game;
/// A paint.
enum Color : ubyte { Red, Green, Blue }
struct Vec { x:float; y:float; }
table Weapon { name:string (required); damage:short; }
table Shield { armor:int; }
table Cloak { armor:int; }
union Equipment { Weapon, Shield, Cloak, Note:string }
/// Lives in a cave.
table Monster {
  name:string (required);
  /// Hit points.
  hp:short = 100;
  color:Color = Blue;
  id:ulong; debt:long; speed:double; reach:float = inf; from:int;
  pos:Vec; inventory:[ubyte]; weapons:[Weapon]; gun:other.Weapon;
  equipped:Equipment; spares:[Equipment]; minions:[Monster];
  extra:[ubyte] (flexbuffer);
}
"""
ORC = {
    "name": "Orc",
    "color": "Red",
    "id": 2**64 - 1,
    "debt": -(2**63) + 1,
    "speed": "-inf",
    "from": 1,
    "pos": {"x": "nan", "y": 0.1},
    "inventory": [0, 128, 255],
    "equipped_type": "Cloak",
    "equipped": {"armor": 2},
    "spares_type": ["Note", "NONE", "Shield"],
    "spares": ["nan", None, {"armor": 2}],
    "minions": [{"name": "Imp", "gun": {"calibre": 0.5}}],
}


@pytest.fixture(scope="module")
def pydantic():
    return need_module("pydantic")


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    path = tmp_path_factory.mktemp("schema") / "main.fbs"
    path.write_text(SCHEMA)
    return Generated(path, path.parent)


@pytest.fixture(scope="module")
def m(package):
    return package.main


@pytest.fixture(scope="module")
def client(m, pydantic):
    app = need_module("fastapi").FastAPI()
    app.state.received = []

    class Encounter(pydantic.BaseModel):
        monsters: list[m.MonsterT]
        boss: m.MonsterT | None = None

    @app.post("/monster")
    def echo(monster: m.MonsterT) -> m.MonsterT:
        app.state.received.append(monster)
        return monster

    @app.post("/encounter")
    def meet(encounter: Encounter) -> Encounter:
        return encounter

    @app.get("/readers", response_model=list[m.MonsterT])
    def readers():
        return [m.Monster.from_bytes(m.MonsterT(name="Orc", hp=1).to_bytes())]

    @app.get("/public", response_model_exclude={"id"})
    def public() -> m.MonsterT:
        return m.MonsterT(name="Orc", id=7)

    with need_module("fastapi.testclient").TestClient(app) as client:
        yield client


def test_a_body_comes_back_as_it_was_sent(client, m):
    assert client.post("/monster", json=ORC).json() == ORC
    orc = client.app.state.received[-1]
    assert type(orc.equipped) is m.CloakT and orc.color is m.Color.Red
    assert (orc.inventory, orc.id, orc.speed) == (b"\0\x80\xff", 2**64 - 1, -math.inf)
    assert math.isnan(orc.pos.x)
    encounter = {"monsters": [ORC], "boss": None}
    assert client.post("/encounter", json=encounter).json() == encounter


def test_a_response_may_be_a_reader_and_may_leave_fields_out(client):
    assert client.get("/readers").json() == [{"name": "Orc", "hp": 1}]
    assert client.get("/public").json() == {"name": "Orc"}


@pytest.mark.parametrize(
    ("fields", "path", "shown"),
    [
        ({"hp": 70000}, ["hp"], 70000),
        ({"id": 2**64}, ["id"], 2**64),
        ({"color": "{Pink}"}, ["color"], "{Pink}"),
        ({"inventory": [1, 256]}, ["inventory", 1], 256),
        ({"weapons": [{"name": "axe"}, {}]}, ["weapons", 1, "name"], None),
        ({"pos": {"x": 1}}, ["pos", "y"], None),
        ({"equipped": {"armor": 1}}, ["equipped"], "{'armor': 1}"),
        ({"equipped_type": "Shield", "equipped": {"a": 1}}, ["equipped", "a"], 1),
        ({"a.b[0]": 1}, ["a.b[0]"], 1),
        ({"hp": math.nan}, ["hp"], "nan"),
        ({"name": "\ud800"}, ["name"], "\\ud800"),
        ({"\ud800": 1}, ["\\ud800"], 1),
    ],
    ids=ascii,
)
def test_a_bad_body_gets_422_with_the_path(client, fields, path, shown):
    body = json.dumps({"monsters": [{"name": "Orc"} | fields]})
    headers = {"content-type": "application/json"}
    reply = client.post("/encounter", content=body, headers=headers)
    assert reply.status_code == 422
    [error] = reply.json()["detail"]
    assert (error["loc"], error["input"]) == (["body", "monsters", 0, *path], shown)
    assert error["type"] == ("missing" if shown is None else "value_error")


def test_openapi_describes_the_fields(client):
    document = client.get("/openapi.json").json()
    schemas = document["components"]["schemas"]
    body = document["paths"]["/monster"]["post"]["requestBody"]
    root = body["content"]["application/json"]["schema"]
    monster = schemas[root["$ref"].rpartition("/")[2]]
    fields = monster["properties"]
    assert monster["description"] == "Lives in a cave."
    assert fields["hp"] == {
        "description": "Hit points.",
        "default": 100,
        "type": "integer",
        "minimum": -32768,
        "maximum": 32767,
    }
    assert (fields["color"]["default"], fields["reach"]["default"]) == ("Blue", "inf")
    assert fields["minions"]["items"] == root
    assert schemas["Color"]["description"] == "A paint."
    assert "description" not in schemas["Shield"] | schemas["Equipment"] | fields["id"]
    assert list(schemas["other__Weapon"]["properties"]) == ["calibre"]
    assert list(schemas["game__Weapon"]["properties"]) == ["name", "damage"]

    validator = need_module("jsonschema").Draft202012Validator(document | root)
    validator.validate(ORC)
    assert not validator.is_valid(ORC | {"equipped_type": "Weapon"})
    assert not validator.is_valid(ORC | {"color": "Pink"})


def test_an_instance_is_checked_and_kept(pydantic, m):
    adapter = pydantic.TypeAdapter(m.MonsterT)
    orc = m.MonsterT(name="Orc", minions=[m.MonsterT(name="Imp")])
    assert adapter.validate_python(orc) is orc
    orc.minions[0].hp = 70000
    for value, path in (orc, ("minions", 0, "hp")), (m.ShieldT(), ()), ([], ()):
        with pytest.raises(pydantic.ValidationError) as caught:
            adapter.validate_python(value)
        assert [error["loc"] for error in caught.value.errors()] == [path]


@pytest.mark.filterwarnings("error")
def test_a_union_takes_the_class_that_fits(pydantic, m):
    adapter = pydantic.TypeAdapter(list[m.ShieldT | m.CloakT | m.VecT | str])
    plain = [{"armor": 1}, {"x": 1.0, "y": 2.0}, "text"]
    values = adapter.validate_python([*plain, m.CloakT(armor=2)])
    assert values == [m.ShieldT(armor=1), m.VecT(1, 2), "text", m.CloakT(armor=2)]
    assert adapter.dump_python(values) == [*plain, {"armor": 2}]
    assert json.loads(adapter.dump_json(values)) == [*plain, {"armor": 2}]


def test_dumps_are_read_back(pydantic, m, package):
    adapter = pydantic.TypeAdapter(m.MonsterT)
    orc = adapter.validate_python(ORC | {"pos": None})
    assert adapter.dump_python(orc) == package.support.to_dict(orc)
    assert adapter.validate_json(adapter.dump_json(orc)) == orc


def test_a_blob_that_json_cannot_hold_is_refused(pydantic, m):
    adapter = pydantic.TypeAdapter(m.MonsterT)
    orc = adapter.validate_python({"name": "Orc", "extra": [b"\xff"]})
    with pytest.raises(ValueError, match="blob that is not UTF-8"):
        adapter.dump_json(orc)


def test_a_subclass_gets_its_own_instances(pydantic, m):
    class Buckler(m.ShieldT):
        pass

    adapter = pydantic.TypeAdapter(Buckler)
    for value in {"armor": 1}, m.ShieldT(armor=1):
        buckler = adapter.validate_python(value)
        assert (type(buckler), buckler.armor) == (Buckler, 1)


def test_a_fields_own_description_stays_out_of_the_definitions(pydantic, m):
    field = Annotated[m.MonsterT, pydantic.Field(description="The boss.")]
    schema = pydantic.TypeAdapter(field).json_schema()
    assert schema["description"] == "The boss."
    assert "The boss." not in json.dumps(schema["$defs"])


def test_two_versions_of_a_type_get_a_definition_each(pydantic, write):
    write({"old.fbs": "table A { x:int; }", "new.fbs": "table A { x:int; y:int; }"})
    both = tuple[fbsgen.load("old.fbs").AT, fbsgen.load("new.fbs").AT]
    definitions = pydantic.TypeAdapter(both).json_schema()["$defs"].values()
    assert [list(each["properties"]) for each in definitions] == [["x"], ["x", "y"]]


def test_the_mark_of_lost_data_is_kept(pydantic, load):
    data = load("table A { x:int; y:int; }").AT(x=1, y=2).to_bytes()
    old = load("table A { x:int; }")
    for value in old.A.from_bytes(data), old.AT.from_bytes(data):
        with pytest.raises(ValueError, match="would lose"):
            pydantic.TypeAdapter(old.AT).validate_python(value).to_bytes()


def test_generated_code_does_not_import_pydantic():
    program = (
        "import inspect, sys; from generated import fbs_support, monster;"
        "inspect.getmembers(monster.MonsterT); fbs_support.to_dict(monster.Vec3T());"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=REPOSITORY)
    assert b"generated.monster" in loaded and b"pydantic" not in loaded
