"""Importing a package whose extern was generated from other schemas."""

import importlib
import pickle
import sys
from pathlib import Path

import pytest
from helpers.tools import REPOSITORY

import fbsgen
from fbsgen.frontend.compiler import compile_files

UNITS = """
namespace u;
enum Scale : byte { Milli, Kilo }
table Unit { scale:Scale; ratio:float = 0.1; label:string = "a b"; }
table Sealed { n:int; }
"""
MONEY = """
include "units.fbs";
enum Currency : byte { EUR, USD }
enum Mark : ubyte (bit_flags) { Net, Due }
struct Rate { factor:int; to:short; }
table Card { pin:int; }
table Money {
  cents:long; tax:long; unit:u.Unit; id:uint; zero:double; more:[int];
  inner:[ubyte] (nested_flatbuffer: "u.Sealed");
}
table Unused { n:int; }
table A {} table B {} table C {} table D {} table E {} table F {}
union Payment { Money, Card, A, B, C, D, E, F }
root_type Money; file_identifier "CASH";
"""
ORDER = """
include "money.fbs";
struct Quote { rate:Rate; }
table Order { total:Money; currency:Currency = USD; marks:Mark; paid:Payment; }
rpc_service Till { Pay(Money):Money; }
"""


@pytest.fixture
def load(write, monkeypatch, tmp_path):
    """Imports a module of the packages in the working folder, and forgets them later."""
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module
    for name in list(sys.modules):
        if name.partition(".")[0] in ("common", "shop", "billing"):
            del sys.modules[name]


def generate_common(folder="a"):
    # Borrowing a support that is already imported keeps these tests quick.
    fbsgen.generate(folder, "common", support="generated")


@pytest.fixture(params=["common", "shop"])
def change(request, write):
    """Generates both packages, only one of them after a change to the schemas."""

    def change(old, new):
        assert old in UNITS + MONEY
        for package in ("common", "shop"):
            now = new if package == request.param else old
            schemas = {"a/units.fbs": UNITS, "a/money.fbs": MONEY, "b/order.fbs": ORDER}
            write({name: text.replace(old, now) for name, text in schemas.items()})
            if package == "common":
                generate_common()
            else:
                fbsgen.generate("b", "shop", extern={"a": "common"})

    return change


@pytest.mark.parametrize(
    ("type_", "old", "new"),
    [
        ("Currency", "EUR, USD", "EUR, GBP, USD"),
        ("Currency", "Currency : byte", "Currency : short"),
        ("Mark", "Net, Due", "Due, Net"),
        ("Mark", "(bit_flags) { Net, Due }", "{ None, Net, Due }"),
        ("Payment", "{ Money, Card,", "{ Card, Money,"),
        ("Payment", "Money, Card,", "Money, Card:Unused,"),
        ("Rate", "to:short;", "to:short; pad:short;"),
        ("Rate", "struct Rate {", "struct Rate (force_align: 8) {"),
        ("Money", "cents:long; tax:long;", "tax:long; cents:long;"),
        ("Money", "cents:long", "cents:ulong"),
        ("Money", "cents:long", "cents:long = 1"),
        ("Money", "cents:long", "cents:long = null"),
        ("Money", "cents:long", "cents:long (key)"),
        ("Money", "zero:double", "zero:double = -0.0"),
        ("Money", "id:uint", 'id:uint (hash: "fnv1_32")'),
        ("Money", "more:[int]", "more:[int] (vector64)"),
        ("Money", "CASH", "COIN"),
        ("Card", "pin:int", "pin:float"),
        ("u.Scale", "Milli, Kilo", "Kilo, Milli"),
        ("u.Unit", '"a b"', '"a c"'),
        ("u.Sealed", "Sealed { n:int", "Sealed { n:short"),
    ],
)
def test_out_of_step(change, load, type_, old, new):
    change(old, new)
    message = rf"^shop\.order is out of step with common\.\w+: the type {type_} "
    with pytest.raises(ImportError, match=message):
        load("shop.order")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("EUR, USD", "EUR, USD, GBP"),
        ("Net, Due", "Net, Due, Paid"),
        ('"u.Sealed");', '"u.Sealed"); extra:Unused;'),
        ("union Payment { Money, Card, A, B, C, D, E, F", "table G {} {old}, G"),
        ("unit:u.Unit;", "unit:u.Unit (deprecated);"),
        ("Unused { n:int", "Unused { n:float"),
    ],
)
def test_in_step(change, load, old, new):
    change(old, new.replace("{old}", old))
    order, money = load("shop.order"), load("common.money")
    value = order.OrderT(total=money.MoneyT(cents=5), paid=money.CardT(pin=1))
    assert order.OrderT.from_bytes(value.to_bytes()) == value


def test_grpc_module_checks_its_messages(change, load):
    change("Milli, Kilo", "Kilo, Milli")
    with pytest.raises(ImportError, match="shop.order_grpc .* common.units: .*u.Scale"):
        load("shop.order_grpc")


@pytest.mark.parametrize(
    ("theirs", "message"),
    [
        ("enum E : byte { A } table T {} union U { T }", "E lacks `B@1`"),
        ("enum E : byte { A, B } table T {}", "U is no longer, or not yet"),
        ("enum E : byte { A, B } table T {} union U { T, Twin:T }", "U has two"),
    ],
)
def test_what_the_module_itself_needs(write, load, theirs, message):
    write(
        {"old/x.fbs": theirs, "b/y.fbs": 'include "x.fbs"; table Y { e:E = B; u:U; }'}
    )
    write({"a/x.fbs": "enum E : byte { A, B } table T {} union U { T }"})
    generate_common("old")
    fbsgen.generate("b", "shop", extern={"a": "common"})
    with pytest.raises(ImportError, match=f"shop.y .* common.x: the type {message}"):
        load("shop.y")


def test_type_of_a_package_that_is_not_named(write, load):
    write(
        {"a/units.fbs": UNITS, "b/y.fbs": 'include "units.fbs"; table Y { u:u.Unit; }'}
    )
    write({"c/z.fbs": 'include "y.fbs"; table Z { y:Y; }'})
    generate_common()
    fbsgen.generate("b", "shop", extern={"a": "common"})
    write({"a/units.fbs": UNITS.replace("0.1", "0.2")})
    fbsgen.generate("c", "billing", include="a", extern={"b": "shop"})
    with pytest.raises(ImportError, match="billing.z .* common.units: the type u.Unit"):
        load("billing.z")


def test_every_kind_of_field_is_in_step_with_itself(write, load):
    folder = REPOSITORY / "tests" / "data" / "every-kind"
    generate_common(folder)
    for path in folder.glob("*.fbs"):
        types = compile_files([path], []).files[path].types
        fields = "".join(f"f{n}:[{item.full_name}];" for n, item in enumerate(types))
        write({f"b/{path.name}": f'include "{path}"; table UsesAll {{ {fields} }}'})
    fbsgen.generate("b", "shop", extern={folder: "common"})
    modules = list(Path("shop").glob("[!_]*.py"))
    assert any("check_externs" in module.read_text() for module in modules)
    for module in modules:
        load(f"shop.{module.stem}")


@pytest.mark.parametrize("module", ["shop.order", "shop.order_grpc"])
def test_extern_module_that_is_missing(write, load, module):
    write({"a/units.fbs": UNITS, "a/money.fbs": MONEY, "b/order.fbs": ORDER})
    generate_common("a/units.fbs")
    fbsgen.generate("b", "shop", extern={"a": "common"})
    with pytest.raises(
        ImportError, match=f"{module} is out of step with common .*money"
    ):
        load(module)


def test_pickle_of_a_type_that_has_become_extern(write, load):
    write({"a/x.fbs": "table X { n:int; }", "b/y.fbs": 'include "x.fbs";'})
    fbsgen.generate("b", "shop", include="a", support="generated")
    stored = pickle.dumps(load("shop.x").XT(n=7))
    del sys.modules["shop"], sys.modules["shop.x"]
    generate_common()
    fbsgen.generate("b", "shop", extern={"a": "common"})
    alias = 'import sys; from common import x; sys.modules["shop.x"] = x'
    write({"shop/__init__.py": alias})
    assert pickle.loads(stored) == load("common.x").XT(n=7)
