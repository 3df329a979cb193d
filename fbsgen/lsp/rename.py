"""Renames a symbol throughout the project, or refuses with the reason.

There are no rules here for what clashes. The project is analyzed again with the new
name: it must have no new fault, and each name must mean what it meant before.
"""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from fbsgen import ir
from fbsgen.diagnostics import Diagnostic, Span, printable
from fbsgen.frontend import syntax
from fbsgen.frontend.attributes import BUILT_IN_ATTRIBUTES
from fbsgen.frontend.loader import Parsed
from fbsgen.frontend.mentions import Mention, Symbol
from fbsgen.frontend.symbols import BUILT_IN_TYPES
from fbsgen.frontend.tokens import TokenKind
from fbsgen.lsp.documents import path_of
from fbsgen.lsp.navigation import Survey, may_see, mentions_of, survey
from fbsgen.lsp.places import file_of
from fbsgen.lsp.problems import summary
from fbsgen.lsp.snapshot import Snapshot, View, declared_names

_COMMENTS = (TokenKind.COMMENT, TokenKind.DOC_COMMENT)
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


class Refusal(JsonRpcException):
    """The editor shows its message to the user."""

    CODE = types.LSPErrorCodes.RequestFailed.value

    def __init__(self, reason: str) -> None:
        super().__init__(f"cannot rename: {printable(reason)}")


def renamable_at(view: View, offset: int) -> Mention | None:
    """The mention under the cursor, unless the cursor is on its namespace."""
    mention = view.mentions.at(offset)
    if mention is None or not mention.span.start <= offset <= mention.span.end:
        return None
    return mention


def rename(view: View, offset: int, new: str) -> dict[str, list[types.TextEdit]]:
    """The edits for each URI."""
    mention = renamable_at(view, offset)
    if mention is None:
        raise Refusal("this is no type, field, member, call or attribute of a schema")
    snapshot, symbol, old = view.snapshot, mention.symbol, mention.symbol.name.text
    if new == old:
        return {}
    _check_name(new, symbol)
    affected = (
        unit
        for unit in snapshot.units_with(old, new)
        if may_see(unit, symbol, snapshot)
        or any(new in declared_names(file.tree) for file in unit.files)
    )
    before = survey(affected, [old, new])
    _check_sure(symbol, new, before, snapshot)
    _check_not_declared(symbol, new, before, snapshot)

    spans: dict[Path, list[Span]] = defaultdict(list)
    for found in mentions_of(symbol, [Survey.of(view), *before], snapshot):
        _check_editable(found.span, old, snapshot)
        spans[snapshot.key_of(found.span)[0]].append(found.span)
    renamed = snapshot.with_texts({p: _replaced(s, new) for p, s in spans.items()})
    units = (renamed.load(one.analysis.unit.entry) for one in before)
    for earlier, later in zip(before, survey(units, [old, new]), strict=True):
        _check_same(earlier, later)
    return {
        uri: [types.TextEdit(view.places.range(span), new) for span in in_file]
        for in_file in spans.values()
        for uri in _uris(in_file[0], snapshot)
    }


def _check_name(new: str, symbol: Symbol) -> None:
    if not (new.isascii() and new.isidentifier()):
        rule = "use ASCII letters, digits and '_', and do not start with a digit"
        raise Refusal(f"{new[:40]!r} is not a valid name: {rule}")
    # A schema may declare these names, but its uses would mean what is built in.
    built_in = BUILT_IN_TYPES if symbol.owner else BUILT_IN_ATTRIBUTES
    if not symbol.part and new in built_in:
        raise Refusal(f"'{new}' is built in")


def _check_sure(
    symbol: Symbol, new: str, surveys: Sequence[Survey], snapshot: Snapshot
) -> None:
    """Refuse if a fault may hide a use of the old name, or a declaration of the new."""
    config_faults = snapshot.settings_of(snapshot.document.path).faults
    if faults := (*config_faults, *snapshot.unreadable):
        raise Refusal(f"not all of the project is known: {summary(faults[0])}")
    old, (home, _) = symbol.name.text, snapshot.key_of(symbol.span)
    # Nothing in a schema refers to a field or a call, so only their own file matters.
    has_uses = not isinstance(symbol.part, syntax.Field | syntax.Call)
    for one in surveys:
        unit = one.analysis.unit
        sees_symbol = snapshot.find_in(unit, home) is not None
        # With a faulty include, it is not known what a unit is meant to see.
        if not (sees_symbol or unit.incomplete):
            continue
        for file, mentions in one.files:
            if sees_symbol and (brace := _data_object_with(old, file)):
                raise Refusal(f"the JSON object at {brace} may use '{old}'")
            if not has_uses and snapshot.files.real_path(file.path) != home:
                continue
            for word in (old, new) if sees_symbol else (old,):
                if file.diagnostics and _holds_word(file, word):
                    fault_text = summary(file.diagnostics[0])
                    raise Refusal(
                        f"a file that may use '{word}' does not parse: {fault_text}"
                    )
            for name in mentions.unresolved if has_uses else ():
                if _whole_word(old).search(name.text):
                    raise Refusal(f"a fault hides what '{old}' means at {name.span}")


def _whole_word(word: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(word)}(?!\w)")


def _data_object_with(word: str, file: Parsed) -> Span | None:
    """A schema may end in a JSON object. flatc reads that, but the frontend does not."""
    for brace in file.tree.arguments_of("data"):
        if _whole_word(word).search(file.tree.source.text, brace.span.start):
            return brace.span
    return None


def _holds_word(file: Parsed, word: str) -> bool:
    pattern = _whole_word(word)
    return any(
        t.kind not in _COMMENTS and pattern.search(t.text) for t in file.tree.tokens
    )


def _check_not_declared(
    symbol: Symbol, new: str, surveys: Sequence[Survey], snapshot: Snapshot
) -> None:
    """Two files of one package clash even if no file includes them both."""
    if symbol.part or not symbol.owner:
        return
    full_name = ir.qualify(symbol.owner.namespace, new)
    is_service = isinstance(symbol.owner.node, syntax.Service)
    settings = snapshot.settings_of(symbol.owner.file)
    for other in (d for one in surveys for d in one.analysis.symbols.declarations):
        if (
            other.full_name == full_name
            and isinstance(other.node, syntax.Service) == is_service
            and snapshot.settings_of(other.file) == settings
        ):
            raise Refusal(
                f"'{full_name}' is already declared at {other.node.name.span}"
            )


def _check_editable(span: Span, old: str, snapshot: Snapshot) -> None:
    text, (path, _) = span.source.text, snapshot.key_of(span)
    if not _is_in_workspace(path, snapshot):
        raise Refusal(f"it would change {path}, which is outside the workspace")
    if text[span.start : span.end] != old:
        raise Refusal(f"the string at {span} has escapes: write it without them")
    # Each editor counts such bytes in its own way, so the edit could land elsewhere.
    if _UNDECODED_BYTE.search(text, span.start - span.column + 1, span.start):
        raise Refusal(f"the line at {span} is not UTF-8 text")


def _is_in_workspace(real_path: Path, snapshot: Snapshot) -> bool:
    """Without a folder, the workspace is the files that are open.

    A buffer that is no file, such as `untitled:1`, belongs to any workspace.
    """
    folders = snapshot.workspace.folders
    document = snapshot.files.documents.get(real_path)
    if document and (not folders or path_of(document.uri) is None):
        return True
    return any(real_path.is_relative_to(snapshot.files.real_path(f)) for f in folders)


def _uris(span: Span, snapshot: Snapshot) -> list[str]:
    """Through links, an editor can have one file open under several names."""
    real_path, _ = snapshot.key_of(span)
    open_ = [
        d for d in snapshot.workspace.documents.values() if d.real_path == real_path
    ]
    if len({document.text for document in open_}) > 1:
        raise Refusal(f"{real_path} is open twice, with different texts")
    return [document.uri for document in open_] or [file_of(span).as_uri()]


def _replaced(spans: Sequence[Span], new: str) -> str:
    """The text of the spans' file, with `new` in place of each. They come in order."""
    text = spans[0].source.text
    starts = [0, *(span.end for span in spans)]
    ends = [*(span.start for span in spans), len(text)]
    return new.join(text[start:end] for start, end in zip(starts, ends, strict=True))


def _check_same(before: Survey, after: Survey) -> None:
    """Refuse if the rename brings a new fault, or a name leads to another symbol."""
    known = Counter(map(_line_of, before.analysis.diagnostics))
    for fault in after.analysis.diagnostics:
        known[_line_of(fault)] -= 1
        if known[_line_of(fault)] < 0:
            raise Refusal(f"it would cause a fault: {summary(fault)}")
    for old, new in zip_longest(_meanings(before), _meanings(after)):
        if not (old and new) or old[1:] != new[1:]:
            span = min(filter(None, (old, new)), key=lambda meaning: meaning[1])[0]
            raise Refusal(f"it would change what the name at {span} means")


def _line_of(fault: Diagnostic) -> tuple[str, int | None]:
    """What identifies a fault across a rename, which moves text only within lines."""
    return fault.file, fault.line


def _meanings(one: Survey) -> list[tuple[Span, tuple[int, int], tuple[int, int]]]:
    """Each mention's span, its place and the place of its symbol.

    A place is the number of a file and of a token in it, which a rename leaves alone.
    """
    files = {f.tree.source: (n, f.tree) for n, f in enumerate(one.analysis.unit.files)}

    def place(span: Span) -> tuple[int, int]:
        number, tree = files[span.source]
        return number, bisect(tree.lexemes, span.start, key=lambda lexeme: lexeme[1])

    return [(m.span, place(m.span), place(m.symbol.span)) for m in one.mentions()]
