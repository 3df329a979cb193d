"""A chain of packages that share types: installed, type-checked and frozen."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from helpers.formatting import assert_black_layout
from helpers.tools import check, need_module

import fbsgen

pytestmark = pytest.mark.slow

SCHEMAS = {
    "common/schemas/units/money.fbs": """
        enum Currency : byte { EUR, USD }
        enum Mark : ubyte (bit_flags) { Net, Due }
        struct Rate { factor:float; to:Currency; }
        table Money { cents:long (key); currency:Currency = USD; }
        union Payment { Money, Rate, Note:string }
        root_type Money; file_identifier "CASH";
    """,
    "shop/schemas/order.fbs": """
        include "units/money.fbs";
        struct Quote { rates:[Rate:2]; currency:Currency; }
        union Item { Money, Quote }
        table Order {
          total:Money; parts:[Money]; rate:Rate; rates:[Rate]; quote:Quote;
          currency:Currency = USD; accepted:[Currency]; marks:Mark = "Net Due";
          paid:Payment; refunds:[Payment]; item:Item;
          sealed:[ubyte] (nested_flatbuffer: "Money");
        }
    """,
    "billing/schemas/invoice.fbs": """
        include "order.fbs"; include "terms.fbs";
        table Invoice { order:Order; item:Item; quote:Quote; terms:Terms; }
        rpc_service Till { Pay(Order):Money; }
    """,
    # An enum in an import cycle puts a module's imports further down.
    "billing/schemas/terms.fbs": """
        include "invoice.fbs";
        enum Speed : byte { Slow }
        table Terms { last:Invoice; currency:Currency = USD; speed:Speed; }
    """,
}
PACKAGES = {
    "common": "",
    "shop": 'extern = { "../common/schemas" = "common.wire" }',
    "billing": 'support = "shop.wire"\n'
    'extern = { "../common/schemas" = "common.wire", "../shop/schemas" = "shop.wire" }',
}
PYPROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[project]
name = "{name}"
version = "1"
[tool.hatch.build.hooks.fbsgen]
[tool.fbsgen]
schemas = ["schemas"]
output = "{name}/wire"
{keys}
"""
APP = """
import flatbuffers  # type: ignore[import-untyped]

from billing.wire import fbs_support, invoice_grpc
from billing.wire.invoice import Invoice, InvoiceT
from billing.wire.terms import TermsT
from common.wire import fbs_support as original
from common.wire.units.money import Currency, Mark, MoneyBuilder, MoneyT, Payment, RateT
from shop.wire import fbs_support as between
from shop.wire.order import Order, OrderBuilder, OrderT, QuoteT

money, rate = MoneyT(cents=5), RateT(0.5, Currency.USD)
quote = QuoteT([rate, rate], Currency.USD)
order = OrderT(
    total=money, parts=[money], rate=rate, rates=[rate], quote=quote, item=money,
    accepted=[Currency.EUR], paid=rate, refunds=[money, "none"], sealed=money.to_bytes(),
)
invoice = InvoiceT(order=order, item=money, quote=quote, terms=TermsT())
reader = Invoice.verify(invoice.to_bytes())
assert reader.unpack() == invoice == InvoiceT.from_json(reader.to_json())
assert reader.order and reader.order.total and reader.order.sealed_nested_root
cash: MoneyT = reader.order.total.unpack()
assert type(cash) is MoneyT and type(reader.unpack().item) is MoneyT
assert reader.order.sealed_nested_root.unpack() == money
assert reader.order.currency is Currency.USD and reader.order.paid_type is Payment.Rate
assert reader.order.marks == Mark.Net | Mark.Due
assert hasattr(invoice_grpc.TillServicer, "Pay")

builder = flatbuffers.Builder()
total = MoneyBuilder.create(builder, cents=7)
builder.Finish(OrderBuilder.create(builder, total=total, rate=rate, paid=money))
assert Order.verify(builder.Output()).unpack().total == MoneyT(cents=7)

assert fbs_support.__all__ == original.__all__
for name in original.__all__:
    assert getattr(fbs_support, name) is getattr(original, name), name
error: type[original.VerificationError] = fbs_support.VerificationError
assert error is between.VerificationError
try:
    Invoice.verify(invoice.to_bytes()[:-8])
except original.VerificationError:
    print("shared")
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder into which pip has installed the three packages, and nothing else."""
    need_module("hatchling")
    projects, site = (tmp_path_factory.mktemp(name) for name in ("projects", "site"))
    files = dict(SCHEMAS)
    for name, keys in PACKAGES.items():
        files[f"{name}/pyproject.toml"] = PYPROJECT.format(name=name, keys=keys)
        files[f"{name}/{name}/__init__.py"] = files[f"{name}/{name}/py.typed"] = ""
    for name, text in files.items():
        (projects / name).parent.mkdir(parents=True, exist_ok=True)
        (projects / name).write_text(text)
    flags = "--no-build-isolation", "--no-deps", "--no-index", "--target", site
    check(sys.executable, "-m", "pip", "install", *flags, *projects.iterdir())
    shutil.rmtree(projects)
    return site


@pytest.fixture
def python(site, write):
    write({"app.py": APP})
    env = os.environ | {"PYTHONPATH": str(site)}
    return lambda *arguments: check(sys.executable, *arguments, env=env)


def test_one_class_and_one_error(python, site):
    assert python("-W", "error", "app.py") == "shared\n"
    assert [path.parts[-4] for path in site.rglob("money.py")] == ["common"]


def test_typed(python, write):
    need_module("mypy")
    misuse = """
from shop.wire import fbs_support
from shop.wire.order import OrderT
OrderT(total=OrderT())  # type: ignore[arg-type]
number: int = fbs_support.VerificationError("")  # type: ignore[assignment]
"""
    write({"misuse.py": misuse})
    python("-m", "mypy", "--strict", "--config-file=", "app.py", "misuse.py")


def test_frozen(python, tmp_path):
    need_module("PyInstaller")
    unused = "numpy", "grpc", "pandas", "pyarrow"
    python("-m", "PyInstaller", *(f"--exclude-module={m}" for m in unused), "app.py")
    assert check(tmp_path / "dist" / "app" / "app") == "shared\n"


@pytest.mark.parametrize("prefix", ["", "_A_company_with_a_very_long_name_indeed" * 2])
def test_passes_black_ruff_and_mypy(prefix, write, tmp_path):
    for tool in ("ruff", "mypy"):
        need_module(tool)
    write(SCHEMAS)
    extern = {}
    for name in PACKAGES:
        fbsgen.generate(f"{name}/schemas", f"out/{prefix}{name}", extern=extern)
        extern[f"{name}/schemas"] = prefix + name
    ruff = sys.executable, "-m", "ruff", "check", "--isolated", "--ignore=N999"
    # From the first folder the packages are the user's own, and from the second not.
    for folder in (tmp_path / "out", tmp_path):
        check(*ruff, tmp_path / "out", cwd=folder)
    borrowers = [f"out/{prefix}{name}" for name in ("shop", "billing")]
    assert_black_layout(f for name in borrowers for f in Path(name).rglob("*.py"))
    check(sys.executable, "-m", "mypy", "--strict", "--config-file=", ".", cwd="out")
