"""The keywords, types, members, attributes and paths that may be typed at the cursor."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lsprotocol import types

from fbsgen import ir
from fbsgen.frontend import syntax
from fbsgen.frontend.scope import Declared, outward
from fbsgen.frontend.symbols import BUILT_IN_TYPES
from fbsgen.frontend.syntax_errors import KEYWORDS
from fbsgen.lsp.cursor import Cursor, cursor_at
from fbsgen.lsp.outline import keyword_of
from fbsgen.lsp.snapshot import View

_Kind = types.CompletionItemKind
_KINDS = {
    "table": _Kind.Class,
    "struct": _Kind.Struct,
    "enum": _Kind.Enum,
    "union": _Kind.Enum,
}
_SCALARS = {n: t for n, t in BUILT_IN_TYPES.items() if isinstance(t, ir.Scalar)}
_INTEGERS = [name for name, scalar in _SCALARS.items() if scalar.is_integer]


class _Choice(NamedTuple):
    text: str
    kind: _Kind
    detail: str | None = None


def completions(view: View, offset: int) -> list[types.CompletionItem]:
    cursor = cursor_at(view.file.tree, offset)
    if cursor is None:
        return []
    range_ = view.places.range(cursor.span)
    # The editor itself filters by what is typed, and forgives slips. So only the
    # namespace or the folder that is typed narrows the choices here.
    separator = "/" if cursor.keyword == "include" else "."
    lead = cursor.typed[: cursor.typed.rfind(separator) + 1]
    choices = {c.text: c for c in _Completer(view, cursor).choices()}
    return [
        types.CompletionItem(
            label=text,
            kind=choice.kind,
            detail=choice.detail,
            text_edit=types.TextEdit(range_, text),
        )
        for text, choice in choices.items()
        if text.startswith(lead)
    ]


def _words(words: Iterable[str]) -> list[_Choice]:
    return [_Choice(word, _Kind.Keyword) for word in words]


class _Completer:
    def __init__(self, view: View, cursor: Cursor) -> None:
        self._view = view
        self._cursor = cursor
        self._declared = {
            declared.full_name: declared
            for declared in view.analysis.symbols.declarations
            if not isinstance(declared.node, syntax.Service)
        }

    def choices(self) -> Iterable[_Choice]:
        cursor = self._cursor
        if cursor.in_parentheses:
            return self._in_parentheses()
        if cursor.keyword == "include":
            return self._paths() if cursor.in_string else ()
        if cursor.in_body and cursor.keyword == "table" and cursor.last == "=":
            return self._defaults()
        if cursor.in_string:
            return ()
        if cursor.in_body:
            return self._in_body()
        if cursor.before == ["root_type"]:
            return self._root_types()
        if cursor.keyword in ("enum", "union") and cursor.last == ":":
            return _words(_INTEGERS)
        return () if cursor.keyword else _words(KEYWORDS)

    def _in_parentheses(self) -> Iterable[_Choice]:
        cursor = self._cursor
        is_request = cursor.keyword == "rpc_service" and cursor.before[1:] == ["("]
        is_root = cursor.in_string and cursor.before[-2:] == ["nested_flatbuffer", ":"]
        if is_request or is_root:
            return self._types("table")
        if cursor.last in ("(", ","):
            attributes = sorted(self._view.analysis.attributes)
            return [_Choice(n, _Kind.Property) for n in attributes if n.isidentifier()]
        return ()

    def _in_body(self) -> Iterable[_Choice]:
        cursor = self._cursor
        keyword, before, last = cursor.keyword, cursor.before, cursor.last
        if keyword == "union" and last in ("", ":"):
            return [
                *self._types("table", "struct"),
                *_words(["string"] if last else []),
            ]
        if keyword == "rpc_service" and last == ":":
            return self._types("table")
        # In `[int:`, the colon comes before an array's length.
        is_type = before[-2:] == [":", "["] or (
            last == ":" and before.count("[") == before.count("]")
        )
        if is_type and keyword == "table":
            return [*self._types(*_KINDS), *_words(BUILT_IN_TYPES)]
        if is_type and keyword == "struct":
            return [*self._types("struct", "enum"), *_words(_SCALARS)]
        return ()

    def _types(self, *keywords: str) -> Iterator[_Choice]:
        """Each type by its shortest name here, or by all names once a dot is typed."""
        for declared in self._declared.values():
            if (keyword := keyword_of(declared.node)) in keywords:
                spellings = self._spellings(declared)
                for text in spellings if "." in self._cursor.typed else spellings[:1]:
                    yield _Choice(
                        text, _KINDS[keyword], f"{keyword} {declared.full_name}"
                    )

    def _root_types(self) -> Iterator[_Choice]:
        """Unlike other uses, `root_type` does not look in the namespaces further out."""
        for full_name, declared in self._declared.items():
            if keyword_of(declared.node) == "table":
                is_near = declared.namespace == self._cursor.namespace
                is_short = is_near and "." not in self._cursor.typed
                text = declared.node.name.text if is_short else full_name
                yield _Choice(text, _Kind.Class, f"table {full_name}")

    def _spellings(self, declared: Declared) -> list[str]:
        parts = declared.full_name.split(".")
        names = (".".join(parts[start:]) for start in reversed(range(len(parts))))
        return [name for name in names if self._meaning(name) is declared]

    def _meaning(self, name: str) -> Declared | None:
        found = map(self._declared.get, outward(self._cursor.namespace, name))
        return next(filter(None, found), None)

    def _defaults(self) -> Iterator[_Choice]:
        before, in_string = self._cursor.before, self._cursor.in_string
        colon = max((n for n, text in enumerate(before) if text == ":"), default=0)
        type_name = "".join(before[colon + 1 : -1])
        scalar = _SCALARS.get(type_name)
        declared = None if scalar else self._meaning(type_name)
        is_enum = declared is not None and keyword_of(declared.node) == "enum"
        if declared and is_enum:
            yield from _members(declared, "")
        elif scalar and scalar.is_integer and in_string:
            for enum in self._declared.values():
                if self._meaning(enum.node.name.text) is enum:
                    yield from _members(enum, f"{enum.node.name.text}.")
        if (scalar or is_enum) and not in_string:
            yield from _words(["true", "false"] if scalar is ir.Scalar.BOOL else [])
            yield from _words(["null"])

    def _paths(self) -> Iterator[_Choice]:
        snapshot, typed = self._view.snapshot, self._cursor.typed
        files, path = snapshot.files, snapshot.document.path
        include_dirs, last_dirs = snapshot.settings_of(path).search_path
        own = files.real_path(path)
        above = typed[: typed.rfind("/") + 1]
        for folder in (path.parent, *include_dirs, *last_dirs):
            for name in filter(_is_offered, files.names_in(folder / above)):
                found = folder / above / name
                if files.is_folder(found):
                    yield _Choice(f"{above}{name}/", _Kind.Folder)
                elif name.endswith(".fbs") and files.real_path(found) != own:
                    yield _Choice(above + name, _Kind.File)


def _members(enum: Declared, prefix: str) -> Iterator[_Choice]:
    for member in enum.node.members if isinstance(enum.node, syntax.Enum) else ():
        name = member.name.text.replace(".", "_")
        yield _Choice(prefix + name, _Kind.EnumMember, enum.full_name)


def _is_offered(name: str) -> bool:
    """Hidden files are left out, and so are names that would need an escape."""
    return name.isprintable() and name[0] != "." and not {*name} & {*"\"'\\"}
