"""An app that PyInstaller has frozen holds only the modules that statements import."""

import json
import shutil
import sys

import pytest
from helpers.tools import check, need_module, need_program

from fbsgen.cli.main import main

pytestmark = pytest.mark.slow

MONEY = """
namespace pay;
enum Currency:byte { Euro, Yen }
table Money { cents:long; currency:Currency; }
"""
SHOP = """
include "money.fbs";
namespace shop;
struct Point { x:int; y:int; }
table Gift { order:Order; }
union Extra { Gift }
table Order { price:pay.Money; at:Point; extra:Extra; note:[ubyte] (flexbuffer); }
root_type Order;
"""
# Each part imports one module, which must bring all else that it needs.
APP = """
import json, sys

import flatbuffers

ORDER = {
    "price": {"cents": 5, "currency": "Yen"},
    "at": {"x": 1, "y": 2},
    "extra_type": "Gift",
    "extra": {"order": {"price": {"cents": 6}}},
    "note": {"wrap": [1, "red"]},
}


def main_mode():
    from generated.shop import Order, OrderT

    data = OrderT.from_json(json.dumps(ORDER)).to_bytes()
    order = Order.verify(data)
    return {
        "json": json.loads(order.to_json()) == ORDER,
        "equal": order.unpack() == OrderT.from_bytes(data),
        "repr": "cents=5" in repr(order.unpack()),
        "currency": order.price.currency.name,
        "note": order.note_flexbuffer_root.Value,
        "gift": order.extra.order.price.cents,
    }


def flatc_mode(reader_class, object_class):
    unpacked = object_class.InitFromPackedBuf(open("order.bin", "rb").read())
    builder = flatbuffers.Builder(0)
    builder.Finish(unpacked.Pack(builder))
    order = reader_class.GetRootAs(builder.Output())
    return order.Price().Cents(), order.At().Y(), unpacked.extra.order.price.cents


def on_path():
    from shop.Order import Order, OrderT

    return flatc_mode(Order, OrderT)


def in_package():
    from inner.shop.Order import Order, OrderT

    return flatc_mode(Order, OrderT)


def one_file():
    from shop_generated import Order, OrderT

    return flatc_mode(Order, OrderT)


def hidden_import():
    from dashed.shop_generated import Order, OrderT

    return flatc_mode(Order, OrderT)


print(json.dumps(globals()[sys.argv[1]]()))
"""
ORDER = """{
  price: {cents: 5}, at: {x: 1, y: 2},
  extra_type: Gift, extra: {order: {price: {cents: 6}}}
}"""


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    """Runs one function of the frozen app, once the sources are gone."""
    need_module("PyInstaller")
    if sys.platform == "linux":
        need_program("objdump")
    folder = tmp_path_factory.mktemp("frozen")
    source = folder / "source"
    files = {
        "app.py": APP,
        "order.json": ORDER,
        "plain/money.fbs": MONEY,
        "plain/shop.fbs": SHOP,
        "dash/my-money.fbs": MONEY,
        "dash/shop.fbs": SHOP.replace("money.fbs", "my-money.fbs"),
    }
    for name, text in files.items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(text)
    flatc = "flatc --python --gen-object-api"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(source)
        for command in (
            "generate plain -o generated",
            "encode plain/shop.fbs order.json -o ../order.bin",
            f"{flatc} --gen-all -o . plain/shop.fbs",
            f"{flatc} --gen-all -o inner plain/shop.fbs",
            f"{flatc} --gen-onefile -o . plain/shop.fbs",
            f"{flatc} --gen-onefile -o dashed dash/shop.fbs",
        ):
            assert main(command.split()) == 0
    excluded = "fbsgen", "grpc", "numpy", "pandas", "pyarrow", "setuptools"
    check(
        *(sys.executable, "-m", "PyInstaller", "app.py", "--distpath", folder),
        *(f"--exclude-module={name}" for name in excluded),
        "--hidden-import=dashed.my-money_generated",
        cwd=source,
    )
    shutil.rmtree(source)
    return lambda name: json.loads(check(folder / "app" / "app", name, cwd=folder))


def test_main_mode(frozen):
    assert frozen("main_mode") == {
        "json": True,
        "equal": True,
        "repr": True,
        "currency": "Yen",
        "note": {"wrap": [1, "red"]},
        "gift": 6,
    }


@pytest.mark.parametrize(
    "layout", ["on_path", "in_package", "one_file", "hidden_import"]
)
def test_flatc_mode(layout, frozen):
    assert frozen(layout) == [5, 2, 6]
