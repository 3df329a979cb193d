"""Where a name is declared, and where the project uses it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types

from fbsgen.frontend.compiler import Analysis, analyze_unit
from fbsgen.frontend.loader import Parsed, Unit
from fbsgen.frontend.mentions import Mention, Mentions, Symbol, mentions_in
from fbsgen.frontend.resolve import Resolver
from fbsgen.lsp.places import FILE_START
from fbsgen.lsp.snapshot import Key, Snapshot, View, may_hold


def definition(view: View, offset: int) -> types.Location | None:
    if path := included_at(view, offset):
        return types.Location(view.places.uri(path), FILE_START)
    mention = view.mentions.at(offset)
    return view.places.location(mention.symbol.span) if mention else None


def included_at(view: View, offset: int) -> Path | None:
    """The file that the include under the cursor names."""
    for name in view.file.tree.arguments_of("include"):
        if name.span.start <= offset <= name.span.end:
            return view.analysis.unit.include_targets.get(name)
    return None


def references(view: View, offset: int, with_declaration: bool) -> list[types.Location]:
    mention = view.mentions.at(offset)
    if mention is None:
        return []
    snapshot, word = view.snapshot, mention.symbol.name.text
    units = snapshot.units_with(word)
    surveys = survey((u for u in units if may_see(u, mention.symbol, snapshot)), [word])
    return [
        view.places.location(found.span)
        for found in mentions_of(mention.symbol, [Survey.of(view), *surveys], snapshot)
        if with_declaration or not found.is_declaration
    ]


def may_see(unit: Unit, symbol: Symbol, snapshot: Snapshot) -> bool:
    """Whether a unit may use a symbol. Others need no analysis, which saves seconds."""
    # Any file may declare the same attribute again, and a faulty include may hide a file.
    if symbol.owner is None or unit.incomplete:
        return True
    home, _ = snapshot.key_of(symbol.span)
    paths = unit.entry, *unit.include_targets.values()
    return home in map(snapshot.files.real_path, paths)


@dataclass(frozen=True)
class Survey:
    """A unit's analysis, and the mentions in those of its files that are of interest."""

    analysis: Analysis
    files: list[tuple[Parsed, Mentions]]

    @classmethod
    def of(cls, view: View) -> "Survey":
        return cls(view.analysis, [(view.file, view.mentions)])

    def mentions(self) -> Iterator[Mention]:
        return (mention for _, mentions in self.files for mention in mentions.found)


def survey(units: Iterable[Unit], words: list[str]) -> list[Survey]:
    """Analyze each unit, and list the mentions in its files that hold one of the words."""
    resolver, surveys = Resolver(), []
    for unit in units:
        analysis = analyze_unit(unit, resolver)
        files = (f for f in unit.files if may_hold(f.tree.source.text, words))
        surveys.append(Survey(analysis, [(f, mentions_in(f, analysis)) for f in files]))
    return surveys


def mentions_of(
    symbol: Symbol, surveys: Iterable[Survey], snapshot: Snapshot
) -> list[Mention]:
    """Each mention of a symbol once, in the order of files and lines."""
    named = [
        (
            snapshot.key_of(mention.span),
            snapshot.key_of(mention.symbol.span),
            mention,
        )
        for one in surveys
        for mention in one.mentions()
        if mention.symbol.name.text == symbol.name.text
    ]
    declarations = {snapshot.key_of(symbol.span)}
    found: dict[Key, Mention] = {}
    while True:
        found |= {
            key: mention for key, target, mention in named if target in declarations
        }
        # An attribute may be declared in several files, and each unit resolves it to
        # the first declaration that it sees. Declarations that meet in some unit are
        # one attribute, so the search goes on until it links no further ones.
        linked = {target for key, target, _ in named if key in found}
        if symbol.owner or linked <= declarations:
            return [found[key] for key in sorted(found)]
        declarations |= linked
