"""The view of a reference page. Every string in it is Markdown, ready to be placed."""

import itertools
from dataclasses import dataclass
from pathlib import Path

from fbsgen import ir
from fbsgen.codegen.common.includes import files_of
from fbsgen.codegen.markdown.comments import Paragraph, is_code_block, paragraphs
from fbsgen.codegen.markdown.escaping import code, plain
from fbsgen.codegen.markdown.headings import Heading
from fbsgen.codegen.markdown.index import Index, kind_of
from fbsgen.codegen.markdown.rows import Row, Rows, attributes, quoted

# A longer paragraph is hard to read in a table's cell.
_MOST_LINES_IN_A_CELL = 6


@dataclass(frozen=True)
class LongComment:
    """The comment of a field, member or call, in a section below their table."""

    heading: Heading
    doc: list[Paragraph]


@dataclass(frozen=True)
class Section:
    """One declaration."""

    kind: str
    heading: Heading
    link: str
    doc: list[Paragraph]
    is_deprecated: bool
    is_root: bool
    identifiers: list[str]
    # The file that declares it, if the page covers more than one.
    file: str | None
    attributes: list[str]
    struct: ir.Struct | None
    enum: ir.Enum | None
    columns: list[str]
    rows: list[list[str]]
    users: list[str]
    long_comments: list[LongComment]


@dataclass(frozen=True)
class Namespace:
    # The heading and the link to it are None for what is outside every namespace.
    heading: Heading | None
    link: str | None
    sections_by_kind: dict[str, list[Section]]


@dataclass(frozen=True)
class Page:
    title: str
    root: str | None
    identifier: str | None
    extension: str | None
    includes: list[str]
    namespaces: list[Namespace]


def page_view(schema: ir.Schema, entry: ir.File) -> Page:
    return _Viewer(schema, entry).page()


class _Viewer:
    def __init__(self, schema: ir.Schema, entry: ir.File) -> None:
        self._entry = entry
        self._files = files_of(schema, entry)
        self._index = Index(self._files, entry)
        self._rows = Rows(schema, self._index)
        # For each root type, the identifiers that its files give it.
        self._roots: dict[ir.TableRef, list[bytes]] = {}
        for file in self._files:
            if file.root_type:
                identifiers = self._roots.setdefault(file.root_type, [])
                identifiers += [file.identifier] if file.identifier else []

    def page(self) -> Page:
        entry = self._entry
        groups = itertools.groupby(self._index.declarations, lambda x: x.namespace)
        included = [file.path for file in self._files if file is not entry]
        return Page(
            title=plain(entry.path.name),
            root=self._index.link(entry.root_type) if entry.root_type else None,
            identifier=_identifier(entry.identifier) if entry.identifier else None,
            extension=code(quoted(entry.extension)) if entry.extension else None,
            includes=sorted(map(self._file_name, included)),
            namespaces=[self._namespace(name, list(items)) for name, items in groups],
        )

    def _namespace(self, name: str, items: list[ir.Declaration]) -> Namespace:
        heading = self._index.headings.add("Namespace", name) if name else None
        sections = {
            kind: [self._section(item) for item in group]
            for kind, group in itertools.groupby(items, kind_of)
        }
        return Namespace(
            heading, heading.link(plain(name)) if heading else None, sections
        )

    def _section(self, item: ir.Declaration) -> Section:
        rows, long_comments = self._table(item)
        # A column with nothing in it is left out.
        titles = rows[0] if rows else ()
        columns = [title for title in titles if any(row[title] for row in rows)]
        identifiers = self._root_identifiers(item)
        return Section(
            kind=kind_of(item),
            heading=self._index.heading(item),
            link=self._index.link(item),
            doc=paragraphs(item.doc),
            is_deprecated=_is_deprecated(item),
            is_root=identifiers is not None,
            identifiers=[_identifier(data) for data in identifiers or ()],
            file=self._file_name(item.file) if len(self._files) > 1 else None,
            attributes=attributes(item),
            struct=item if isinstance(item, ir.Struct) else None,
            enum=item if isinstance(item, ir.Enum) else None,
            columns=columns,
            rows=[[row[title] for title in columns] for row in rows],
            users=self._index.users(item),
            long_comments=long_comments,
        )

    def _table(self, item: ir.Declaration) -> tuple[list[Row], list[LongComment]]:
        """A declaration's rows, and the comments that are too long for them."""
        rows, long_comments = [], []
        for node, row in self._rows.of(item):
            doc = paragraphs(node.doc)
            words = ["**Deprecated.**"] if _is_deprecated(node) else []
            in_cell = doc[:1] if doc and _fits_in_a_cell(doc[0]) else []
            words += itertools.chain(*in_cell)
            if in_cell != doc:
                kind, name = type(node).__name__, self._index.name(item)
                heading = self._index.headings.add(kind, f"{name}.{node.name}")
                long_comments.append(LongComment(heading, doc))
                words.append(heading.link("More below." if in_cell else "See below."))
            rows.append(row | {"Description": " ".join(words)})
        return rows, long_comments

    def _root_identifiers(self, item: ir.Declaration) -> list[bytes] | None:
        """The file identifiers of a root type, or None for any other declaration."""
        if not isinstance(item, ir.Table):
            return None
        identifiers = self._roots.get(ir.TableRef(item.file, item.full_name))
        if identifiers:
            return sorted(set(identifiers))
        kept = item.attributes.get(ir.IDENTIFIER_ATTRIBUTE)
        return [kept.encode(errors="replace")] if kept else identifiers

    def _file_name(self, path: Path) -> str:
        """The path from the schema's folder. Any other folder depends on the machine."""
        folder = self._entry.path.parent
        is_inside = path.is_relative_to(folder)
        return code(path.relative_to(folder).as_posix() if is_inside else path.name)


def _fits_in_a_cell(paragraph: Paragraph) -> bool:
    return len(paragraph) <= _MOST_LINES_IN_A_CELL and not is_code_block(paragraph)


def _identifier(data: bytes) -> str:
    return code(quoted(data.decode(errors="surrogateescape")))


def _is_deprecated(node: ir.Node) -> bool:
    if isinstance(node, ir.Field):
        return node.deprecated
    return "deprecated" in node.attributes
