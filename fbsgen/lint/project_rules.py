"""The rules that compare files with each other."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fbsgen import ir
from fbsgen.lint.files import FileSet, Hazard, LintFile
from fbsgen.lint.include_graph import IncludeGraph


@dataclass(frozen=True)
class Project:
    # One set of files for each target.
    targets: Sequence[FileSet]
    # The files that get findings. The others are only included by these.
    chosen: frozenset[Path]

    def chosen_in(self, target: FileSet) -> list[LintFile]:
        return [file for path, file in target.files.items() if path in self.chosen]

    def precedence(self, file: LintFile) -> tuple[bool, Path]:
        """Of two files that clash, the later one by this key gets the finding."""
        return file.model.path in self.chosen, file.model.path


def duplicate_type(project: Project) -> Iterator[Hazard]:
    """Each target is a package of its own, so two targets may use the same names."""
    for target in project.targets:
        firsts: dict[tuple[bool, str], ir.Declaration] = {}
        for file in sorted(target.files.values(), key=project.precedence):
            for item in file.declarations:
                key = isinstance(item, ir.Service), item.full_name
                first = firsts.setdefault(key, item)
                if first.file != item.file:
                    yield Hazard(
                        item.span,
                        f"'{item.full_name}' is also declared at {first.span}",
                        "declare it once and include that file,"
                        " or give one of the two another name or namespace",
                    )


def duplicate_identifier(project: Project) -> Iterator[Hazard]:
    """A stored buffer does not say which target wrote it, so all are compared."""
    files = (file for target in project.targets for file in target.files.values())
    # For each identifier, the first file that gives it to each root table.
    roots: dict[bytes, dict[str, ir.File]] = defaultdict(dict)
    for file in (file.model for file in sorted(files, key=project.precedence)):
        if not (file.identifier and file.root_type):
            continue
        earlier = roots[file.identifier]
        earlier.setdefault(file.root_type.name, file)
        name, first = next(iter(earlier.items()))
        if name != file.root_type.name:
            yield Hazard(
                file.identifier_span,
                f"'{file.root_type.name}' has the file identifier"
                f" {file.identifier.decode()!r}, as has '{name}' at {first.identifier_span}",
                "give another identifier to the one that has no stored data yet",
            )


def missing_include(project: Project) -> Iterator[Hazard]:
    for target in project.targets:
        graph = IncludeGraph(target)
        for file in project.chosen_in(target):
            # What an include that was not found would bring in is not known.
            if file.tree.arguments_of("include") and not file.includes:
                continue
            # Each name is reported once, at its first use.
            unmet = reversed(graph.unmet_uses(file))
            for use in {(use.kind, use.name): use for use in unmet}.values():
                provider = target.by_identity[use.providers[0]].tree.source.name
                yield Hazard(
                    use.span,
                    f"the {use.kind} '{use.name}' is in {provider},"
                    " which this file does not include",
                    "add an include of that file at the top of this one",
                )


def unused_include(project: Project) -> Iterator[Hazard]:
    for target in project.targets:
        graph = IncludeGraph(target)
        for file in project.chosen_in(target):
            # It is not known what faulty text or a trailing JSON object uses.
            if file.only_gathers or file.has_faults or file.tree.arguments_of("data"):
                continue
            for name in graph.unused_includes(file):
                yield Hazard(
                    name.span,
                    f"nothing in this file needs the include of '{name.text}'",
                    "remove it; if another file relies on it, move it there",
                )


PROJECT_RULES: dict[str, Callable[[Project], Iterator[Hazard]]] = {
    "duplicate-type": duplicate_type,
    "duplicate-identifier": duplicate_identifier,
    "missing-include": missing_include,
    "unused-include": unused_include,
}
