"""Matches the files and types of two versions, and compares each pair.

Types are matched first by where they are used: as a root, in a call, or in a field of
a matched type. The rest are matched by name, and last by their fields' names.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import TypeVar

from fbsgen import ir
from fbsgen.breaking.context import Context, WaiversOf, key_of
from fbsgen.breaking.declarations import (
    compare_compounds,
    compare_enums,
    compare_services,
)
from fbsgen.breaking.version import Version, folded
from fbsgen.diagnostics import Diagnostic

T = TypeVar("T")


def compare(old: Version, new: Version, waivers_of: WaiversOf) -> list[Diagnostic]:
    """The findings in reading order, without those that a file's waivers cover."""
    context = Context(old, new, waivers_of)
    files = _match_files(old, new)
    successors = {was.path: now.path for was, now in files}
    # The files whose root, if they had one, must now be that of another file.
    rootless = [f for f in old.schema.files.values() if f.path not in successors]
    rootless = [file for file in rootless if file.path not in old.extern]
    root_names = {f.root_type.name for f in new.schema.files.values() if f.root_type}
    for was, now in files:
        if was.root_type and not now.root_type and was.root_type.name in root_names:
            rootless.append(was)
        else:
            _compare_roots(was, now, context)
    _match_services(context, successors)
    _match_types(context, successors)
    for item in old.types.values():
        _check_survives(item, context, successors)
    for file in rootless:
        _check_root_survives(file, context, successors)
    for file in old.schema.files.values():
        if file.path in old.stand_ins:
            message = "the old version has no copy of its own of this file"
            context.report("not-compared", file.span, message)
    findings = dict.fromkeys(context.findings)
    return sorted(findings, key=lambda f: (f.position, f.rule and f.rule.id))


def _pair_up(
    old: Iterable[T], new: Iterable[T], *keys: Callable[[T, bool], Hashable]
) -> list[tuple[T, T]]:
    """Pair an old and a new item if they have a key that no other item has.

    The keys are tried in order, each on the items that are still unpaired.
    """
    unpaired, pairs = (list(old), list(new)), []
    for key in keys:
        groups: dict[Hashable, tuple[list[T], list[T]]] = defaultdict(lambda: ([], []))
        for is_new, items in enumerate(unpaired):
            for item in items:
                groups[key(item, bool(is_new))][is_new].append(item)
        unpaired = [], []
        for olds, news in groups.values():
            if len(olds) == len(news) == 1:
                pairs.append((olds[0], news[0]))
            else:
                unpaired[0].extend(olds)
                unpaired[1].extend(news)
    return pairs


def _match_files(old: Version, new: Version) -> list[tuple[ir.File, ir.File]]:
    def source(file: ir.File, is_new: bool) -> Hashable:
        return (new if is_new else old).sources[file.path]

    def ending(length: int, with_source: bool) -> Callable[[ir.File, bool], Hashable]:
        return lambda file, is_new: (
            with_source and source(file, is_new),
            file.path.parts[-length:],
        )

    paths = [*old.sources, *new.sources]
    lengths = range(max((len(path.parts) for path in paths), default=0), 1, -1)
    pairs = _pair_up(
        old.schema.files.values(),
        new.schema.files.values(),
        source,
        # Several roots may hold a file at the same path. Then those two belong
        # together whose whole paths have the longest ending in common.
        *(ending(length, with_source=True) for length in lengths),
        *(ending(length, with_source=False) for length in lengths),
        lambda file, is_new: file.root_type.name if file.root_type else file.path,
        lambda file, is_new: bool(file.root_type),
        lambda file, is_new: None,
    )
    # Files whose paths differ were paired by a guess. Such a pair only counts if
    # they have a name in common, or if each version is a single file.
    alone = len(old.sources) == len(new.sources) == 1
    return [
        (was, now)
        for was, now in pairs
        if alone
        or source(was, False) == source(now, True)
        or _names_in(was) & _names_in(now)
    ]


def _names_in(file: ir.File) -> set[str]:
    return {
        name for item in file.types for name in (folded(item.name), *_inner_names(item))
    } | {folded(service.name) for service in file.services}


def _compare_roots(old: ir.File, new: ir.File, context: Context) -> None:
    was, now = old.root_type, new.root_type
    if was and now and not context.is_another_type(was, now):
        context.pair(was, now)
    elif was:
        change = f"from '{was.name}' to " + (f"'{now.name}'" if now else "none")
        message = f"the root type changes {change}"
        holder = None if now else new
        context.report_removal("root-type-changed", new.root_span, message, holder)
    _compare_identifiers(old, new, context)


def _compare_identifiers(old: ir.File, new: ir.File, context: Context) -> None:
    had_data = old.root_type or (
        new.root_type and new.root_type.name in context.old.by_name
    )
    if old.identifier != new.identifier and (had_data or old.identifier):
        was, now = (
            repr(f.identifier.decode()) if f.identifier else "none" for f in (old, new)
        )
        message = f"the file identifier changes from {was} to {now}"
        rule, holder = "file-identifier-changed", None if new.identifier else new
        context.report_removal(rule, new.identifier_span, message, holder)


def _check_root_survives(
    old: ir.File, context: Context, files: dict[Path, Path]
) -> None:
    """A file's root may have moved, with its identifier, to another file."""
    if old.root_type is None:
        return
    successors = context.successors.get(key_of(old.root_type), set())
    new_files = [
        file
        for file in context.new.schema.files.values()
        if file.root_type and key_of(file.root_type) in successors
    ]
    if new_files and all(file.identifier != old.identifier for file in new_files):
        _compare_identifiers(old, new_files[0], context)
    elif successors and not new_files:
        message = f"'{old.root_type.name}' is no longer a root type"
        holder = _new_file(old.path, context, files)
        context.report_removal("root-type-changed", old.root_span, message, holder)


def _new_file(old: Path, context: Context, files: dict[Path, Path]) -> ir.File | None:
    """The new version of a file, unless the file is gone."""
    return context.new.schema.files[files[old]] if old in files else None


def _match_services(context: Context, files: dict[Path, Path]) -> None:
    """A service keeps its name, which is on the wire, but several files may use that."""
    old, new = context.old.services, context.new.services
    pairs = _pair_up(
        old,
        new,
        lambda s, is_new: (s.file if is_new else files.get(s.file), s.full_name),
        lambda s, is_new: (s.full_name, frozenset(call.name for call in s.calls)),
        lambda s, is_new: s.full_name,
    )
    for was, now in pairs:
        compare_services(was, now, context)
    kept = {(was.file, was.full_name) for was, _ in pairs}
    for was in old:
        if (was.file, was.full_name) not in kept and was.file not in context.old.extern:
            message = f"the service '{was.full_name}' is removed"
            holder = _new_file(was.file, context, files)
            context.report_removal("rpc-removed", was.span, message, holder)


def _match_types(context: Context, files: dict[Path, Path]) -> None:
    old, new = context.old.types.values(), context.new.types.values()
    _compare_queued(context)
    same_name = _pair_up(
        old,
        new,
        lambda t, is_new: (t.file if is_new else files.get(t.file), t.full_name),
        lambda t, is_new: t.full_name,
    )
    for was, now in same_name:
        # If each is already matched with another type, they share a name by chance.
        apart = key_of(was) in context.successors and key_of(now) in context.matched_new
        if type(was) is type(now) and not apart:
            context.pair(was, now)
    _compare_queued(context)
    for was, now in _pair_up(
        (item for item in old if key_of(item) not in context.successors),
        (item for item in new if key_of(item) not in context.matched_new),
        lambda t, is_new: (type(t).__name__, t.name),
        lambda t, is_new: (type(t).__name__, folded(t.name)),
        lambda t, is_new: (type(t).__name__, _inner_names(t)),
    ):
        context.pair(was, now)
    _compare_queued(context)


def _inner_names(item: ir.Enum | ir.Compound) -> tuple[str, ...]:
    parts = item.members if isinstance(item, ir.Enum) else item.fields
    return tuple(folded(part.name) for part in parts)


def _compare_queued(context: Context) -> None:
    while context.queue:
        old_key, new_key = context.queue.pop()
        old, new = context.old.types[old_key], context.new.types[new_key]
        if isinstance(old, ir.Enum) and isinstance(new, ir.Enum):
            compare_enums(old, new, context)
        elif isinstance(old, ir.Compound) and isinstance(new, ir.Compound):
            compare_compounds(old, new, context)


def _check_survives(
    old: ir.Declaration, context: Context, files: dict[Path, Path]
) -> None:
    successors = sorted(context.successors.get(key_of(old), ()))
    if not successors and old.file not in context.old.extern:
        rule = "table-removed" if isinstance(old, ir.Table) else "type-removed"
        holder = _new_file(old.file, context, files)
        context.report_removal(rule, old.span, f"'{old.full_name}' is removed", holder)
    was = context.old.python_names[old.file][old.full_name]
    for file, full_name in successors:
        new = context.new.types[file, full_name]
        now = context.new.python_names[file][full_name]
        if now != was:
            message = f"'{now}' stands where '{was}' stood"
            context.report("type-renamed", new.span, message)
        elif files.get(old.file) != file:
            message = f"'{now}' was in {context.old.sources[old.file]}"
            context.report("type-moved", new.span, message)
