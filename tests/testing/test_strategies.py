"""`objects` gives valid and varied objects, and shrinks them well."""

import dataclasses
import math
import os
import random
import re
import subprocess
import sys

import hypothesis
import pytest
from helpers import corpus as real
from helpers.drawing import random_object
from helpers.engine_cases import EVERY_KIND
from helpers.packages import Generated, import_package
from helpers.random_schemas import RandomSchema
from helpers.tools import REPOSITORY
from hypothesis import Phase
from hypothesis import strategies as st
from hypothesis.internal.conjecture import providers

import fbsgen
from fbsgen.frontend.compiler import compile_files
from fbsgen.project.loading import load_compiled
from fbsgen.testing import differences, objects
from generated.monster import Monster, MonsterT, Vec3T, WeaponT

EXAMPLES = int(os.environ.get("FBSGEN_EXAMPLES", "15"))
# The parent is named, because the profile that Hypothesis picks in CI drops a check.
SETTINGS = hypothesis.settings(
    hypothesis.settings.get_profile("default"),
    derandomize=True,
    database=None,
    deadline=None,
)


@pytest.fixture(autouse=True)
def no_constants_from_modules(monkeypatch):
    """Hypothesis mines every imported module for values to try, and has no switch.

    With the packages that other tests generate, that takes minutes, and it makes the
    examples depend on which tests ran before.
    """
    nothing = providers.Constants()
    monkeypatch.setattr(providers, "_get_local_constants", lambda: nothing)


def check_valid(obj):
    data = obj.to_bytes()
    assert obj._descriptor.reader_class.verify(data).unpack() == obj
    return data


def valid_draws(strategy, count=EXAMPLES):
    """What `given` draws, with all of Hypothesis's health checks on."""
    drawn = []

    @hypothesis.settings(SETTINGS, max_examples=count, phases=[Phase.generate])
    @hypothesis.given(strategy)
    def check(obj):
        check_valid(obj)
        drawn.append(obj)

    check()
    return drawn


def smallest(strategy, condition):
    settings = hypothesis.settings(SETTINGS, max_examples=2000)
    return hypothesis.find(strategy, condition, settings=settings)


@pytest.fixture(scope="module")
def kinds():
    return fbsgen.load(EVERY_KIND / "main.fbs")


def test_every_kind_of_field_is_valid(kinds):
    assert len(valid_draws(objects(kinds.RootT), 40)) == 40


def test_every_kind_of_field_varies(tmp_path):
    package, rng = Generated(EVERY_KIND / "main.fbs", tmp_path), random.Random(0)
    kinds, drawn = package.main, [random_object(rng, package) for _ in range(100)]
    for field in dataclasses.fields(kinds.RootT):
        assert len({repr(getattr(obj, field.name)) for obj in drawn}) > 1, field.name
    assert {obj.item_type for obj in drawn} >= set(kinds.Item) - {kinds.Item.NONE}
    assert kinds.Bits.Low | kinds.Bits.High in {obj.bits for obj in drawn}
    assert {obj.color for obj in drawn} == set(kinds.Color)
    for name in ("named", "ranked", "placed", "points", "items"):
        assert max(len(getattr(obj, name) or ()) for obj in drawn) > 1, name
    for obj in drawn:
        stored = kinds.Root.from_bytes(check_valid(obj))
        assert stored.real == obj.real or math.isnan(obj.real)
    roots = (kinds.Root.from_bytes(obj.to_bytes()) for obj in drawn if obj.flex)
    assert {list, dict} < {type(root.flex_flexbuffer_root.Value) for root in roots}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("FBSGEN_SEEDS", "4"))))
def test_random_schemas(seed, tmp_path):
    rng, path = random.Random(seed), tmp_path / "main.fbs"
    path.write_text(RandomSchema(rng, "drawn", offset64=seed % 2 == 1).text)
    package = Generated(path, tmp_path)
    assert len({check_valid(random_object(rng, package)) for _ in range(20)}) > 10


def has_root_type(schema):
    return schema.accepted and re.search(
        rb"(?m)^\s*root_type", schema.path.read_bytes()
    )


@real.each("schema", filter(has_root_type, real.SCHEMAS))
def test_every_root_type_of_the_corpus(schema):
    compiled = compile_files([schema.path], schema.include)
    loaded = load_compiled(compiled, schema.path, schema.include)
    reader = loaded.reader(compiled.files[schema.path].root_type)
    cls = reader._descriptor.object_class
    distinct = {obj.to_bytes() for obj in valid_draws(objects(cls))}
    assert len(distinct) >= (5 if dataclasses.fields(cls) else 1)


HARD = f"""
union Tree {{ Fork, Leaf }}
table Leaf {{}}
table Fork {{ left:Tree (required); right:Tree (required); more:[Fork] (required); }}
table Endless {{ next:Endless (required); }}
union Way {{ Endless, Leaf }}
table Avoids {{ a:Endless; b:[Endless] (required); c:Way (required); d:[Way]; }}
table Wraps {{ inner:[ubyte] (required, nested_flatbuffer: "Fork"); }}
struct Row {{ cells:[float:40]; }}
struct Block {{ rows:[Row:40]; }}
table Large {{ a:Block (required); b:[Block]; }}
table Wide {{ {" ".join(f"f{n}:float;" for n in range(600))} }}
table Far {{ a:[ubyte] (vector64); b:string (offset64, required); c:[Row] (offset64); }}
"""


@pytest.fixture(scope="module")
def hard(tmp_path_factory):
    path = tmp_path_factory.mktemp("hard") / "hard.fbs"
    path.write_text(HARD)
    return fbsgen.load(path)


@pytest.mark.parametrize("name", ["Fork", "Avoids", "Wraps", "Large", "Wide", "Far"])
def test_schemas_that_make_small_valid_objects_hard_to_find(hard, name):
    drawn = valid_draws(objects(getattr(hard, f"{name}T")))
    assert len({obj.to_bytes() for obj in drawn}) > 3


def test_a_table_with_no_valid_object_is_refused(hard):
    with pytest.raises(ValueError, match="no Endless is valid: .* without end"):
        objects(hard.EndlessT)


def test_a_struct_has_no_element_twice(hard):
    for large in valid_draws(objects(hard.LargeT), 3):
        assert len(set(map(id, large.a.rows))) == 40


def test_types_of_another_package(write, tmp_path, monkeypatch):
    write(
        {
            "common/money.fbs": "enum Unit:byte { A, B } table Money { u:Unit (key); }",
            "shop/cart.fbs": 'include "money.fbs"; table Cart { all:[Money]; }',
        }
    )
    monkeypatch.syspath_prepend(tmp_path)
    fbsgen.generate("common", "drawn_common")
    fbsgen.generate(
        "shop",
        "out",
        include="common",
        extern={"common": "drawn_common"},
        support="drawn_common",
    )
    carts = objects(import_package(tmp_path / "out")("cart").CartT)
    full = smallest(carts, lambda cart: check_valid(cart) and len(cart.all or ()) > 1)
    assert type(full.all[0]) is sys.modules["drawn_common.money"].MoneyT
    shorter = dataclasses.replace(full, all=full.all[:1])
    assert differences(full, shorter)[0] == "Cart.all: length 2 != 1"


def test_shrinking_leaves_only_what_matters(kinds):
    def is_armed(monster):
        return any(weapon.damage > 9 for weapon in monster.weapons or ())

    def is_deep(node):
        return node.next and node.next.children

    armed = MonsterT(name="", weapons=[WeaponT(name="", damage=10)])
    assert smallest(objects(MonsterT), is_armed) == armed
    deep = kinds.NodeT(next=kinds.NodeT(children=[kinds.NodeT()]))
    assert smallest(objects(kinds.NodeT), is_deep) == deep


def test_a_failing_example_is_shown_as_plain_values():
    @hypothesis.settings(SETTINGS, phases=[Phase.generate, Phase.shrink])
    @hypothesis.given(objects(MonsterT))
    def check(monster):
        assert not (monster.weapons and monster.pos)

    with pytest.raises(AssertionError) as caught:
        check()
    shown = "".join("".join(caught.value.__notes__).split())
    assert "pos=Vec3T(x=0.0,y=0.0,z=0.0)" in shown
    assert "weapons=[WeaponT(name='',damage=0" in shown


def test_strategies_by_field(kinds):
    strategy = objects(MonsterT, hp=st.integers(1, 3), pos=objects(Vec3T, x=st.just(7)))
    drawn = valid_draws(strategy)
    assert {obj.hp for obj in drawn} <= {1, 2, 3}
    assert {obj.pos.x for obj in drawn} == {7}
    drawn = valid_draws(objects(kinds.NodeT, item=objects(kinds.NamedT)))
    assert {type(obj.item) for obj in drawn} == {kinds.NamedT}


def test_a_subclass_with_a_field_of_its_own():
    @dataclasses.dataclass(kw_only=True, eq=False)
    class Boss(MonsterT):
        title: str

    drawn = valid_draws(objects(Boss, title=st.just("king")))
    assert {(type(obj), obj.title) for obj in drawn} == {(Boss, "king")}


def test_wrong_arguments(kinds):
    for cls, given, message in [
        (dict, {}, "takes a generated T class"),
        (MonsterT(), {}, "takes a generated T class"),
        (Monster, {}, "takes MonsterT, not the reader Monster"),
        (MonsterT, {"hit_points": st.none()}, "MonsterT has no field 'hit_points'"),
        (MonsterT, {"hp": 3}, "Monster.hp: expected a strategy"),
        (kinds.NodeT, {"item_type": st.none()}, "needs a strategy for item too"),
    ]:
        with pytest.raises(TypeError, match=message):
            objects(cls, **given)


def test_without_hypothesis():
    program = """
import sys
sys.modules["hypothesis"] = None
from fbsgen.testing import differences, objects
from generated.monster import MonsterT
print(differences(MonsterT(hp=1), MonsterT(hp=2)))
objects(MonsterT)
"""
    command = [sys.executable, "-c", program]
    done = subprocess.run(
        command, cwd=REPOSITORY, capture_output=True, text=True, check=False
    )
    assert done.stdout == "['Monster.hp: 1 != 2']\n"
    assert done.stderr.endswith("needs Hypothesis: pip install 'fbsgen[testing]'\n")
