"""The handlers of the protocol's messages. None of them reads or writes the connection."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from lsprotocol import types
from pygls.capabilities import (  # type: ignore[attr-defined]
    ServerCapabilitiesBuilder,
    get_capability,
)

from fbsgen.diagnostics import SchemaError
from fbsgen.frontend.paths import absolute
from fbsgen.lsp import navigation, outline, problems, rename
from fbsgen.lsp.completion import completions
from fbsgen.lsp.documents import Document, path_of
from fbsgen.lsp.formatting import formatting_edits
from fbsgen.lsp.hover import hover
from fbsgen.lsp.places import changed_text
from fbsgen.lsp.snapshot import Snapshot, View
from fbsgen.lsp.workspace import Workspace

_AtCursor = (
    types.DefinitionParams
    | types.ReferenceParams
    | types.HoverParams
    | types.CompletionParams
    | types.PrepareRenameParams
    | types.RenameParams
)


class Session:
    """A request is answered at once, but a change only makes diagnostics due.

    The server calls `publish_next` for those when it has nothing else to do.
    """

    def __init__(self, include_dirs: Sequence[Path] = ()) -> None:
        self._capabilities = types.ClientCapabilities()
        self._workspace = Workspace(tuple(include_dirs))
        self._documents = self._workspace.documents
        # The URIs whose diagnostics are out of date, the most urgent last.
        self.due: dict[str, None] = {}
        # For each open schema, the URIs of the faulty configs that it has met.
        self._faulty_configs: dict[str, set[str]] = {}

    def initialize(self, params: types.InitializeParams) -> None:
        self._capabilities = params.capabilities
        encoding = ServerCapabilitiesBuilder.choose_position_encoding(
            self._capabilities
        )
        self._workspace.encoding = types.PositionEncodingKind(encoding).value
        uris = [folder.uri for folder in params.workspace_folders or ()]
        folders = _paths(uris or [params.root_uri or ""])
        if not folders and params.root_path:
            folders = [absolute(params.root_path)]
        self._workspace.folders = folders

    @property
    def can_watch_files(self) -> bool:
        capability = "workspace.did_change_watched_files.dynamic_registration"
        return bool(get_capability(self._capabilities, capability))

    def did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        document = self._documents[item.uri] = self._new_document(item.uri)
        document.update(item.text, item.version)
        self._note_change(document, may_be_new=True)

    def did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        if document := self._documents.pop(params.text_document.uri, None):
            # Putting it back makes it the last, which is the one changed most recently.
            self._documents[document.uri] = document
            for change in params.content_changes:
                text = changed_text(document.text, change, self._workspace.encoding)
                document.update(text, params.text_document.version)
            self._note_change(document)

    def did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        if document := self._documents.pop(params.text_document.uri, None):
            self._workspace.naming.clear()
            # A file that was created in the editor may be missing from the listings. It
            # was found as an open file until now, so the folders must be listed again.
            listings = self._workspace.listings
            if not any(document.path in paths for paths in listings.values()):
                listings.clear()
            self._note_change(document, may_be_new=True)

    def did_save(self, params: types.DidSaveTextDocumentParams) -> None:
        """An editor that does not watch the disk learns of changes there at each save."""
        if not self.can_watch_files:
            self._workspace.listings.clear()
        self._workspace.naming.clear()
        self._make_due(self._documents.values())

    def did_change_files(self, params: types.DidChangeWatchedFilesParams) -> None:
        if any(c.type != types.FileChangeType.Changed for c in params.changes):
            self._workspace.listings.clear()
        self._workspace.naming.clear()
        self._make_due(self._documents.values())

    def did_change_folders(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        removed = _paths(folder.uri for folder in params.event.removed)
        kept = [folder for folder in self._workspace.folders if folder not in removed]
        self._workspace.folders = kept + _paths(f.uri for f in params.event.added)
        self._workspace.forget_searches()
        self._make_due(self._documents.values())

    def _note_change(self, changed: Document, may_be_new: bool = False) -> None:
        """Make diagnostics due for a file, and for the open files that depend on it."""
        # A file that exists only in the editor can change what any include finds.
        affects_all = may_be_new and not os.path.isfile(changed.path)
        self._make_due(
            document
            for document in self._documents.values()
            if affects_all
            or document.dependencies is None
            or changed.real_path in document.dependencies
        )
        self._make_due([changed])

    def _make_due(self, documents: Iterable[Document]) -> None:
        for document in documents:
            self.due.pop(document.uri, None)
            self.due[document.uri] = None

    def publish_next(self) -> list[types.PublishDiagnosticsParams]:
        """The diagnostics of the most urgent file, and of its config if that is faulty."""
        uri, _ = self.due.popitem()
        by_uri: dict[str, list[types.Diagnostic]] = {}
        own, version = [], None
        if uri in self._documents:
            snapshot = self._snapshot(uri)
            places, version = snapshot.places, snapshot.document.version
            own = [problems.as_lsp(p, places) for p in problems.problems_of(snapshot)]
            for fault in snapshot.settings_of(snapshot.document.path).faults:
                faults = by_uri.setdefault(places.uri(Path(fault.file)), [])
                faults.append(problems.as_lsp(fault, places))
        earlier = self._faulty_configs.pop(uri, set())
        self._faulty_configs[uri] = set(by_uri)
        # A config's faults are cleared once no open schema meets them any more.
        for config in earlier.difference(*self._faulty_configs.values()):
            by_uri[config] = []
        return [
            *(types.PublishDiagnosticsParams(*pair) for pair in by_uri.items()),
            types.PublishDiagnosticsParams(uri, own, version),
        ]

    def definition(self, params: types.DefinitionParams) -> types.Location | None:
        at = self._at_cursor(params)
        return navigation.definition(*at) if at else None

    def references(self, params: types.ReferenceParams) -> list[types.Location]:
        at = self._at_cursor(params)
        with_declaration = params.context.include_declaration
        return navigation.references(*at, with_declaration) if at else []

    def hover(self, params: types.HoverParams) -> types.Hover | None:
        formats = get_capability(
            self._capabilities, "text_document.hover.content_format"
        )
        as_markdown = list(formats or ())[:1] == [types.MarkupKind.Markdown]
        at = self._at_cursor(params)
        return hover(*at, as_markdown) if at else None

    def completion(self, params: types.CompletionParams) -> list[types.CompletionItem]:
        at = self._at_cursor(params)
        return completions(*at) if at else []

    def prepare_rename(self, params: types.PrepareRenameParams) -> types.Range | None:
        at = self._at_cursor(params)
        mention = rename.renamable_at(*at) if at else None
        return at[0].places.range(mention.span) if at and mention else None

    def rename(self, params: types.RenameParams) -> types.WorkspaceEdit | None:
        if not (at := self._at_cursor(params)):
            return None
        edits = rename.rename(*at, params.new_name)
        if not get_capability(
            self._capabilities, "workspace.workspace_edit.document_changes"
        ):
            return types.WorkspaceEdit(changes=edits)
        # With versions, the editor refuses edits for a text that has changed since.
        versions = {uri: document.version for uri, document in self._documents.items()}
        identifier = types.OptionalVersionedTextDocumentIdentifier
        return types.WorkspaceEdit(
            document_changes=[
                types.TextDocumentEdit(identifier(uri, versions.get(uri)), in_file)
                for uri, in_file in edits.items()
            ]
        )

    def code_actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        kinds = params.context.only
        if kinds and types.CodeActionKind.QuickFix not in kinds:
            return []
        snapshot = self._snapshot(params.text_document.uri)
        return list(problems.quick_fixes(snapshot, params.range))

    def formatting(
        self, params: types.DocumentFormattingParams
    ) -> list[types.TextEdit]:
        uri = params.text_document.uri
        return formatting_edits(self._snapshot(uri)) if uri in self._documents else []

    def document_symbols(
        self, params: types.DocumentSymbolParams
    ) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
        view = self._view(params.text_document.uri)
        symbols = outline.outline(view.file.tree, view.places) if view else []
        support = "text_document.document_symbol.hierarchical_document_symbol_support"
        if get_capability(self._capabilities, support):
            return symbols
        return outline.flattened(symbols, params.text_document.uri)

    def _new_document(self, uri: str) -> Document:
        return Document.at(uri, self._workspace.folders)

    def _snapshot(self, uri: str) -> Snapshot:
        """A request may be about a file that is not open. Its saved text counts then."""
        document = self._documents.get(uri) or self._new_document(uri)
        return Snapshot(self._workspace, document)

    def _view(self, uri: str) -> View | None:
        """None if the file cannot be read, or is past the size limit."""
        try:
            return self._snapshot(uri).view()
        except SchemaError:
            return None

    def _at_cursor(self, params: _AtCursor) -> tuple[View, int] | None:
        view = self._view(params.text_document.uri)
        if view is None:
            return None
        return view, view.places.offset(view.file.tree.source, params.position)


def _paths(uris: Iterable[str]) -> list[Path]:
    return list(filter(None, map(path_of, uris)))
