"""A file's declarations, as a tree or as a flat list."""

from collections.abc import Iterator
from itertools import pairwise

from lsprotocol import types

from fbsgen.diagnostics import Span
from fbsgen.frontend import syntax
from fbsgen.lsp.places import Places

# For each keyword, the kind of the declaration and the kind of its parts.
_KINDS = {
    "table": (types.SymbolKind.Class, types.SymbolKind.Field),
    "struct": (types.SymbolKind.Struct, types.SymbolKind.Field),
    "enum": (types.SymbolKind.Enum, types.SymbolKind.EnumMember),
    "union": (types.SymbolKind.Enum, types.SymbolKind.EnumMember),
    "rpc_service": (types.SymbolKind.Interface, types.SymbolKind.Method),
}


def keyword_of(node: syntax.Compound | syntax.Enum | syntax.Service) -> str:
    if isinstance(node, syntax.Compound):
        return "struct" if node.is_struct else "table"
    if isinstance(node, syntax.Enum):
        return "union" if node.is_union else "enum"
    return "rpc_service"


def written(part: syntax.Item) -> str:
    """What follows the name of a field, a member or a call, such as ": [int]"."""
    if isinstance(part, syntax.Call):
        return f"({part.request.text}): {part.response.text}"
    if isinstance(part, syntax.Field | syntax.Member) and part.type:
        return f": {_type_text(part.type)}"
    return ""


def _type_text(type_: syntax.Type) -> str:
    if isinstance(type_, syntax.Name):
        return type_.text
    length = f":{type_.length.text}" if type_.length else ""
    return f"[{_type_text(type_.element)}{length}]"


def outline(tree: syntax.File, places: Places) -> list[types.DocumentSymbol]:
    def symbol(
        item: syntax.Item, kind: types.SymbolKind, detail: str
    ) -> types.DocumentSymbol:
        whole, name = places.range(item.span), places.range(item.name.span)
        return types.DocumentSymbol(item.name.text, kind, whole, name, detail or None)

    symbols = []
    for node in tree.statements:
        if not isinstance(node, syntax.Directive):
            kind, part_kind = _KINDS[keyword_of(node)]
            symbols.append(symbol(node, kind, keyword_of(node)))
            symbols[-1].children = [
                symbol(part, part_kind, written(part).removeprefix(": "))
                for part in syntax.parts_of(node)
            ]
        elif node.keyword == "broken":
            for keyword, item in _unfinished(tree, node.span):
                symbols.append(symbol(item, _KINDS[keyword][0], keyword))
    return symbols


def _unfinished(tree: syntax.File, broken: Span) -> Iterator[tuple[str, syntax.Item]]:
    """The declarations that the parser began and dropped, such as an enum being typed."""
    text = tree.source.text
    lexemes = (
        lexeme for lexeme in tree.lexemes if broken.start <= lexeme[1] < broken.end
    )
    for (terminal, start, end), (following, *name) in pairwise(lexemes):
        if text[start:end] in _KINDS and terminal != "NAME" and following == "NAME":
            span = Span(tree.source, *name)
            whole = Span(tree.source, start, span.end)
            item = syntax.Item(
                syntax.Name(text[span.start : span.end], span), (), (), whole
            )
            yield text[start:end], item


def flattened(
    symbols: list[types.DocumentSymbol], uri: str
) -> list[types.SymbolInformation]:
    """The outline for an editor that takes no tree."""
    return [
        types.SymbolInformation(
            location=types.Location(uri, item.range),
            name=item.name,
            kind=item.kind,
            container_name=None if item is top else top.name,
        )
        for top in symbols
        for item in (top, *(top.children or ()))
    ]
