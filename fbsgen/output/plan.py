"""Works out what must change in an output folder, and changes nothing."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from fbsgen.codegen.common import header
from fbsgen.codegen.common.identifiers import SUPPORT_PACKAGE
from fbsgen.diagnostics import Diagnostic, SchemaError, file_error, reason
from fbsgen.frontend.paths import display_name

_INIT = "__init__.py"
_SUBPACKAGE_INIT = f"{header.SUPPORT}\n"
TEMP_SUFFIX = ".fbsgen-staged"


@dataclass(frozen=True)
class Change:
    """`old` is None for a missing file, and `new` is None for an extra one."""

    path: Path
    old: str | None
    new: str | None


@dataclass
class Plan:
    changes: list[Change] = field(default_factory=list)
    # Left behind by a run that was killed.
    stale_temp_files: list[Path] = field(default_factory=list)


def plan_package(
    folder: Path,
    files: Mapping[PurePosixPath, str],
    is_gone: Callable[[PurePosixPath], bool],
) -> Plan:
    """`is_gone` says whether the schema of some other generated module is gone."""
    wanted = {folder / path: text for path, text in files.items()}
    inits = {folder / parent / _INIT for path in files for parent in path.parents}
    plan = plan_files(wanted, header.is_generated)
    _check_no_other_schema_owns(plan, is_gone)
    plan.changes += missing_inits(
        {
            init.parent: "" if init.parent == folder else _SUBPACKAGE_INIT
            for init in inits - wanted.keys()
        }
    )
    kept = inits | wanted.keys()
    current = {header.source_of(text) for text in files.values()}
    others = [path for path in _package_files(folder, kept) if path not in kept]
    plan.stale_temp_files = [path for path in others if path.name.endswith(TEMP_SUFFIX)]
    extra = {}
    for path in others:
        if path.suffix == ".py" and header.is_generated(old := _read(path) or ""):
            source = header.source_of(old)
            in_support = path.is_relative_to(folder / SUPPORT_PACKAGE)
            if in_support or (source and (source in current or is_gone(source))):
                extra[path] = old
    extra |= _emptied_packages(others, extra)
    _check_no_package_hides_a_module(wanted, inits - {folder / _INIT}, extra)
    plan.changes += [Change(path, old, None) for path, old in extra.items()]
    return plan


def plan_files(wanted: Mapping[Path, str], may_replace: Callable[[str], bool]) -> Plan:
    plan, in_the_way = Plan(), []
    for path, new in wanted.items():
        old = _read(path)
        if old is not None and not may_replace(old):
            message = "fbsgen did not write this file, and will not overwrite it"
            hint = "move it away, or choose another output folder"
            in_the_way.append(Diagnostic(display_name(path), message, hint=hint))
        elif old != new:
            plan.changes.append(Change(path, old, new))
    if in_the_way:
        raise SchemaError(in_the_way)
    return plan


def missing_inits(texts: Mapping[Path, str]) -> list[Change]:
    """An `__init__.py` for each of these folders that has none."""
    inits = sorted((folder / _INIT, text) for folder, text in texts.items())
    return [
        Change(path, None, text) for path, text in inits if not os.path.lexists(path)
    ]


def _read(path: Path) -> str | None:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except FileNotFoundError:
        return None
    except OSError as error:
        raise access_error("write", path, error) from None


def _package_files(folder: Path, kept: set[Path]) -> Iterator[Path]:
    """The files of the package, without those of another one inside its folder."""
    ours = {path.parent for path in kept}
    for parent, folders, names in os.walk(folder):
        here = Path(parent)
        folders[:] = sorted(
            name
            for name in folders
            if here / name in ours
            or os.path.exists(here / name / _INIT)
            and not os.path.exists(here / name / SUPPORT_PACKAGE)
        )
        yield from (here / name for name in sorted(names))


def _emptied_packages(others: list[Path], extra: Mapping[Path, str]) -> dict[Path, str]:
    """Our own `__init__.py` goes with the last module of its folder."""
    inits = {p for p in others if p.name == _INIT and _read(p) == _SUBPACKAGE_INIT}
    staying = (p for p in others if p not in extra and p not in inits)
    in_use = {parent for path in staying for parent in path.parents}
    emptied = [init for init in inits if init.parent not in in_use]
    return dict.fromkeys(sorted(emptied, key=lambda p: -len(p.parts)), _SUBPACKAGE_INIT)


def _check_no_other_schema_owns(
    plan: Plan, is_gone: Callable[[PurePosixPath], bool]
) -> None:
    for change in plan.changes:
        old, new = (header.source_of(text or "") for text in (change.old, change.new))
        # A file system that ignores case still finds a schema under its old name.
        if old and str(old).lower() != str(new).lower() and not is_gone(old):
            message = f"'{old}' and '{new}' both become this module"
            raise file_error(display_name(change.path), message, "rename one of them")


def _check_no_package_hides_a_module(
    wanted: Mapping[Path, str], inits: set[Path], extra: Mapping[Path, str]
) -> None:
    pairs = [(path, path.with_suffix("") / _INIT) for path in wanted]
    pairs += [(init.parent.with_suffix(".py"), init) for init in sorted(inits)]
    for module, init in pairs:
        other = init if module in wanted else module
        if os.path.exists(other) and other not in extra:
            message = (
                f"the package {init.parent.name} would hide the module {module.name}"
            )
            raise file_error(display_name(other), message, "move it away")


def access_error(action: str, path: Path, error: OSError) -> SchemaError:
    return file_error(display_name(path), f"cannot {action} the file: {reason(error)}")
