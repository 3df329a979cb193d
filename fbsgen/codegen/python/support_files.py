"""A package's `fbs_support`: a copy of `fbsgen.support`, or a link to another's."""

from collections.abc import Iterable, Iterator
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import PurePosixPath

from fbsgen.codegen.common import header
from fbsgen.codegen.common.identifiers import SUPPORT_PACKAGE
from fbsgen.codegen.common.rendering import render
from fbsgen.codegen.common.wrapping import wrap
from fbsgen.codegen.python.scope import SUPPORT_MODULE

# In a project for a newer Python, ruff would rewrite what Python 3.10 needs.
_KEEP_OLD_SYNTAX = "# ruff: noqa: UP035, UP040, UP046, UP047, RUF100"
# mypy checks the support strictly. pyright infers otherwise in places, and must not
# report those in a copy that its user cannot edit.
_PYRIGHT_RULES = (
    "ArgumentType AttributeAccessIssue IncompatibleMethodOverride"
    " IncompatibleVariableOverride InvalidTypeForm MissingImports MissingModuleSource"
    " OperatorIssue OptionalCall OptionalIterable OptionalMemberAccess"
    " PossiblyUnboundVariable ReturnType"
)
_QUIET_PYRIGHT = "# pyright: " + ", ".join(
    f"report{rule}=false" for rule in _PYRIGHT_RULES.split()
)
# Code review on GitHub folds the files that are marked so.
_ATTRIBUTES = {
    PurePosixPath(SUPPORT_PACKAGE, ".gitattributes"): (
        f"{header.SUPPORT}\n* linguist-generated=true\n"
    )
}
# The package of the distribution `fbsgen-runtime`.
_RUNTIME_PACKAGE = "fbsgen_runtime"


def copied_support() -> dict[PurePosixPath, str]:
    top = f"{header.SUPPORT}\n# fmt: off\n{_KEEP_OLD_SYNTAX}\n{_QUIET_PYRIGHT}\n"
    sources = _sources(resources.files("fbsgen") / "support", SUPPORT_PACKAGE)
    return {PurePosixPath(path): top + text for path, text in sources} | _ATTRIBUTES


def borrowed_support(
    lender: str, imported_packages: Iterable[str], line_length: int
) -> dict[PurePosixPath, str]:
    """An `fbs_support` that passes on the lender's.

    On import, it checks that the packages whose types this one uses end up at the
    same support, since the types of two supports cannot be mixed.
    """
    view = {
        "header": header.SUPPORT,
        "lender": lender,
        "is_runtime": lender == _RUNTIME_PACKAGE,
        "api": SUPPORT_MODULE,
        "others": [package for package in imported_packages if package != lender],
    }
    text = wrap(render("python/borrowed_support.py.jinja", module=view), line_length)
    return {PurePosixPath(SUPPORT_PACKAGE, "__init__.py"): text} | _ATTRIBUTES


def _sources(folder: Traversable, path: str) -> Iterator[tuple[str, str]]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.is_dir():
            yield from _sources(entry, f"{path}/{entry.name}")
        elif entry.name.endswith(".py"):
            yield f"{path}/{entry.name}", entry.read_text("utf-8")
