"""The distribution `fbsgen-runtime`, built from `runtime/`, and packages that borrow it."""

import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from helpers.engines import need_native
from helpers.environments import make_environment, other_python
from helpers.git import commit_all
from helpers.packages import tree
from helpers.stored_data import DUMP, ERRORS, GENERATED, LOAD, OBJECTS, READERS, SCHEMAS
from helpers.tools import REPOSITORY, check, need_module

import fbsgen
from fbsgen.support.descriptors import FORMAT

pytestmark = pytest.mark.any_engine

ONE_FIELD = {"one.fbs": "table One { n:int; }"}
PROGRAM = """
from wire import fbs_support
from wire.one import One, OneT

reader = One.verify(OneT(n=7).to_bytes())
number: int = reader.n
print(fbs_support.ENGINE, number, fbs_support.to_dict(reader))
"""


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """What a build needs of the repository."""
    folder = tmp_path_factory.mktemp("checkout")
    ignore = shutil.ignore_patterns("__pycache__")
    for name in ("runtime", "fbsgen"):
        shutil.copytree(REPOSITORY / name, folder / name, ignore=ignore)
    shutil.copy(REPOSITORY / ".gitignore", folder)
    return folder


@pytest.fixture(scope="module")
def dist(checkout, tmp_path_factory):
    """The sdist, and the wheel that `build` makes from that sdist."""
    need_module("build")
    folder = tmp_path_factory.mktemp("dist")
    build = sys.executable, "-m", "build", "--no-isolation"
    check(*build, "--outdir", folder, checkout / "runtime")
    return {"sdist": next(folder.glob("*.tar.gz")), "wheel": next(folder.glob("*.whl"))}


@pytest.fixture(scope="module")
def site(dist, tmp_path_factory):
    """A folder with the wheel's contents."""
    folder = tmp_path_factory.mktemp("site")
    with zipfile.ZipFile(dist["wheel"]) as wheel:
        wheel.extractall(folder)
    return folder


@pytest.fixture
def python(site):
    """Runs this environment's Python, with the runtime on its path."""
    return lambda *arguments, **variables: check(
        sys.executable,
        *arguments,
        env=os.environ | {"PYTHONPATH": str(site)} | variables,
    )


@pytest.fixture
def wire(write):
    write(ONE_FIELD | {"program.py": PROGRAM})
    fbsgen.generate("one.fbs", "wire", support="fbsgen_runtime")


def test_wheel_holds_the_support_and_has_the_version_of_fbsgen(dist, site):
    support = tree(REPOSITORY / "fbsgen" / "support")
    assert tree(site / "fbsgen_runtime" / "fbs_support") == support
    assert dist["wheel"].name == f"fbsgen_runtime-{fbsgen.__version__}-py3-none-any.whl"


@pytest.mark.usefixtures("wire")
def test_one_field_gives_under_200_lines():
    files = [path for path in Path("wire").rglob("*") if path.is_file()]
    assert sum(len(path.read_bytes().splitlines()) for path in files) < 200


@pytest.mark.usefixtures("wire")
@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_it_is_all_that_a_fresh_environment_needs(source, dist, checkout, tmp_path):
    if source == "git":
        clone = shutil.copytree(checkout, tmp_path / "clone")
        commit_all(clone)
        requirement = f"git+{clone.as_uri()}#subdirectory=runtime"
    else:
        requirement = dist[source]
    python = make_environment(other_python("oldest"), tmp_path / "env", requirement)
    installed = check(python, "-m", "pip", "freeze").splitlines()
    names = {line.replace("=", " ").split()[0].replace("_", "-") for line in installed}
    assert names == {"fbsgen-runtime", "flatbuffers"}
    assert check(python, "-W", "error", "program.py") == "python 7 {'n': 7}\n"


@pytest.mark.usefixtures("wire")
def test_it_uses_the_native_engine(python):
    need_native()
    assert python("program.py") == "native 7 {'n': 7}\n"


@pytest.mark.usefixtures("wire")
def test_a_borrowing_package_is_typed_and_clean(python):
    for tool in ("mypy", "ruff"):
        need_module(tool)
    python("-m", "mypy", "--strict", "--config-file=", "wire", "program.py")
    python("-m", "ruff", "check", "--isolated", "wire")


@pytest.mark.usefixtures("wire")
def test_borrowing_loads_no_more_of_the_support_than_a_copy_does(python):
    fbsgen.generate("one.fbs", "copied")
    code = "import sys, {}.one; print(sum('fbs_support.' in m for m in sys.modules))"
    borrowed, copied = (int(python("-c", code.format(p))) for p in ("wire", "copied"))
    # The borrowing package has its own names for `enums` and `errors`, and loads the
    # lender's `enums` to give it that name.
    assert borrowed == copied + 3


@pytest.mark.usefixtures("wire")
def test_packages_work_side_by_side(python, write):
    write(
        {
            "rival/one.fbs": "table One { text:string; }",
            "user/pair.fbs": 'include "one.fbs"; table Pair { one:One; }',
        }
    )
    fbsgen.generate("rival", "other", support="fbsgen_runtime")
    fbsgen.generate(
        "user", "pairs", extern={"rival": "other"}, support="fbsgen_runtime"
    )
    program = """
import wire.one, other.one, pairs.pair
values = wire.one.OneT(n=1), pairs.pair.PairT(one=other.one.OneT(text="a"))
for value in values:
    assert type(value).from_bytes(value.to_bytes()) == value
    assert type(value).from_json(value.to_json()) == value
assert wire.fbs_support.VerificationError is other.fbs_support.VerificationError
"""
    python("-c", program)


def test_pickles_survive_a_switch_to_the_runtime_and_back(python, write):
    write(SCHEMAS)
    program = GENERATED + OBJECTS + ERRORS + READERS
    fbsgen.generate("schemas", "wire")
    check(sys.executable, "-c", program + DUMP)
    fbsgen.generate("schemas", "wire", support="fbsgen_runtime")
    python("-c", program + LOAD)
    shutil.copytree("stored-wire", "stored-by-the-copy")
    # An error is left out here, as it comes back as the runtime's class.
    without_errors = GENERATED + OBJECTS + READERS
    python("-c", without_errors + DUMP)

    fbsgen.generate("schemas", "wire")
    python("-c", without_errors + LOAD)
    shutil.copytree("stored-by-the-copy", "stored-wire", dirs_exist_ok=True)
    check(sys.executable, "-c", program + LOAD)


IMPORT = "try: import wire.one\nexcept ImportError as error: print(error)"


@pytest.mark.usefixtures("wire")
def test_another_format_names_both_and_what_to_run(python):
    path = Path("wire/one.py")
    path.write_text(path.read_text().replace(f"__name__, {FORMAT})", "__name__, 99)"))
    assert python("-c", IMPORT) == (
        "wire.one was generated for format 99, but fbsgen_runtime.fbs_support has"
        f" format {FORMAT}: install the same version of fbsgen and fbsgen-runtime,"
        " and run `fbsgen generate`\n"
    )


@pytest.mark.usefixtures("wire")
def test_without_it_the_import_says_what_to_install():
    assert check(sys.executable, "-c", IMPORT).endswith(": install fbsgen-runtime\n")
